// Reads live ranges, which `facts.py` gives as pairs of points.
import { derived } from "./dom.js";
import { totals } from "./frame.js";

const MOST_LANES = 24;

/** For each block, its `in` and `out` points. */
export const pointsOf = derived(
  ({ blocks }) => new Map(blocks.map(([id, entry, exit]) => [id, { in: entry, out: exit }])),
);

export const valuesOf = derived(({ values }) =>
  values.map(([id, label, width, ranges]) => ({ id, label, width, ranges: totals(ranges) })),
);

export function covers({ ranges }, point) {
  for (let i = 0; i < ranges.length && ranges[i] <= point; i += 2) {
    if (point <= ranges[i + 1]) return true;
  }
  return false;
}

export function liveAt(liveness, point) {
  return valuesOf(liveness).filter((value) => covers(value, point));
}

/** For each point, its place in source order. */
const placesOf = derived(({ blocks }) => {
  const places = new Int32Array(blocks.reduce((count, [, , exit]) => Math.max(count, exit + 1), 0));
  let place = 0;
  for (const [, entry, exit] of blocks) {
    for (let point = entry; point <= exit; point++) places[point] = place++;
  }
  return places;
});

/** The values, each with the `first` and the `last` place at which it is live. */
function spans(liveness) {
  const places = placesOf(liveness);
  const isTurn = (point) => places[point + 1] < places[point] || places[point] < places[point - 1];
  const turns = [...places.keys().filter(isTurn)];
  return valuesOf(liveness).map((value) => {
    const ends = [...value.ranges, ...turns.filter((point) => covers(value, point))];
    const sorted = Int32Array.from(ends, (point) => places[point]).sort();
    return { ...value, first: sorted[0], last: sorted.at(-1) };
  });
}

/** The register pressure at each point: how many components are live. */
export const pressureOf = derived((liveness) => {
  const pressure = new Int32Array(placesOf(liveness).length + 1);
  for (const { ranges, width } of valuesOf(liveness)) {
    ranges.forEach((point, i) => (pressure[point + (i % 2)] += i % 2 ? -width : width));
  }
  for (let point = 1; point < pressure.length; point++) pressure[point] += pressure[point - 1];
  return { pressure, peak: pressure.reduce((a, b) => Math.max(a, b), 0) };
});

/** Gives each value a column, reusing those of values that have died, while there are any left. */
export const lanesOf = derived((liveness) => {
  const lanes = [];
  for (const value of spans(liveness).sort((a, b) => a.first - b.first)) {
    const free = lanes.find((lane) => lane.at(-1).last + 1 < value.first);
    if (free) free.push(value);
    else if (lanes.length < MOST_LANES) lanes.push([value]);
  }
  return lanes;
});

/** For each lane, the value that is live at a point, or null. */
export function barsAt(liveness, point) {
  const place = placesOf(liveness)[point];
  return lanesOf(liveness).map((lane) => {
    let [low, high] = [0, lane.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (lane[middle].first <= place) low = middle;
      else high = middle;
    }
    return covers(lane[low], point) ? lane[low] : null;
  });
}

// Reads live ranges, which `facts.py` gives as pairs of points.
import { totals } from "./frame.js";

const MOST_LANES = 24;

function derived(compute) {
  const results = new WeakMap();
  return (liveness) => {
    if (!results.has(liveness)) results.set(liveness, compute(liveness));
    return results.get(liveness);
  };
}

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

/** The register pressure at each point: how many components are live. */
export const pressureOf = derived((liveness) => {
  const pressure = new Int32Array((liveness.blocks.at(-1)?.[2] ?? 0) + 2);
  for (const { ranges, width } of valuesOf(liveness)) {
    ranges.forEach((point, i) => (pressure[point + (i % 2)] += i % 2 ? -width : width));
  }
  for (let point = 1; point < pressure.length; point++) pressure[point] += pressure[point - 1];
  return { pressure, peak: pressure.reduce((a, b) => Math.max(a, b), 0) };
});

/** Gives each value a column, reusing those of values that have died, while there are any left. */
export const lanesOf = derived((liveness) => {
  const lanes = [];
  for (const value of valuesOf(liveness).toSorted((a, b) => a.ranges[0] - b.ranges[0])) {
    const free = lanes.find((lane) => lane.at(-1).ranges.at(-1) + 1 < value.ranges[0]);
    if (free) free.push(value);
    else if (lanes.length < MOST_LANES) lanes.push([value]);
  }
  return lanes;
});

/** The value in a lane that is live at a point. */
export function inLane(lane, point) {
  let [low, high] = [0, lane.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (lane[middle].ranges[0] <= point) low = middle;
    else high = middle;
  }
  return covers(lane[low], point) ? lane[low] : null;
}

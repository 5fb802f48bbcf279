// Renumbering as a strip: old numbers above, gaps and all, and the new ones below.
import { animate, clamp, h, plural, put, remember, svg } from "./dom.js";
import { showsRenumbering } from "./boxes.js";
import { tint } from "./code.js";

const [CELL, GAP_CELL] = [26, 7];
// A large function gets only a sample.
const [MOST_VALUES, VALUES_OF_MANY] = [120, 40];
const LONGEST_GAP_DRAWN = 6;

export function renumberingView(store) {
  const words = h("div.nl-dim");
  const strip = h("div.nl-strip", { onscroll: drawInView });
  const el = h("div.nl-renumbering", {}, words, strip);
  let undrawn = []; // values, each with its left edge
  new ResizeObserver(drawInView).observe(strip);

  function drawInView() {
    const right = strip.scrollLeft + strip.clientWidth;
    const due = undrawn.filter(({ left }) => left < right);
    undrawn = undrawn.filter(({ left }) => left >= right);
    for (const value of due) strip.firstChild.append(...drawValue(store, value));
  }

  const draw = remember((scene) => {
    const { frame, base, fn } = scene;
    el.hidden = !showsRenumbering(scene);
    if (el.hidden) return;
    const number = (from, id) => Number(/\d+/.exec(from.rows.get(id).label)?.[0]);
    const values = [...frame.places]
      .filter(([id, place]) => place.fn === fn && frame.rows.get(id)?.label)
      .map(([id]) => ({ id, old: number(base, id), now: number(frame, id) }))
      .sort((a, b) => a.old - b.old);
    const gaps = (values.at(-1)?.old ?? -1) + 1 - values.length;
    const shown = values.length > MOST_VALUES ? values.slice(0, VALUES_OF_MANY) : values;
    const places = new Map(
      shown.toSorted((a, b) => a.now - b.now).map(({ id }, i) => [id, i * CELL]),
    );
    let x = 0;
    undrawn = shown.map((value, i) => {
      const missing = clamp(value.old - (shown[i - 1]?.old ?? -1) - 1, 0, LONGEST_GAP_DRAWN);
      const [gap, to] = [missing * GAP_CELL, places.get(value.id)];
      const placed = { ...value, gap, from: x + gap, to, left: Math.min(x, to) };
      x += gap + CELL;
      return placed;
    });
    const rest = values.length > shown.length ? `; the first ${shown.length} values` : "";
    const unused = plural(Math.max(gaps, 0), "unused number");
    put(words, `Old numbers above, new below: ${unused} before${rest}`);
    put(strip, svg("svg", { width: x, height: 51 }));
    queueMicrotask(drawInView);
  });

  return { el, update: () => draw(store.scene) };
}

function drawValue(store, { id, old, now, gap, from, to }) {
  const landed = svg("g", {}, cell(to, 34, now));
  animate(landed, { transform: [`translate(${from - to}px, -34px)`, "none"] }, 700);
  const pair = svg(
    "g.nl-number-pair",
    { "data-id": id, "data-help": `%${old} → %${now}`, class: tint(store, id) },
    svg("path", { d: `M${from + CELL / 2 - 1} 16L${to + CELL / 2 - 1} 34` }),
    cell(from, 0, old),
    landed,
  );
  if (!gap) return [pair];
  return [svg("rect.nl-gap", { x: from - gap, width: gap - 2, height: 16, rx: 3 }), pair];
}

function cell(x, y, number) {
  return [
    svg("rect", { x, y, width: CELL - 2, height: 16, rx: 3 }),
    svg("text", { x: x + CELL / 2 - 1, y: y + 12 }, String(number)),
  ];
}

// Renumbering as a strip: old numbers above, gaps and all, and the new ones below.
import { animate, h, plural, put, remember, svg } from "./dom.js";
import { showsRenumbering } from "./boxes.js";
import { tint } from "./code.js";

const [CELL, GAP_CELL] = [26, 7];
// Each value is drawn and animated, so a large function gets only a sample.
const [MOST_VALUES, VALUES_OF_MANY] = [120, 40];
const LONGEST_GAP_DRAWN = 6;

export function renumberingView(store) {
  const el = h("div.nl-renumbering");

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
    const cell = (x, y, text) => [
      svg("rect", { x, y, width: CELL - 2, height: 16, rx: 3 }),
      svg("text", { x: x + CELL / 2 - 1, y: y + 12 }, String(text)),
    ];
    let x = 0;
    const parts = shown.map(({ id, old, now }, i) => {
      const missing = Math.min(old - (shown[i - 1]?.old ?? -1) - 1, LONGEST_GAP_DRAWN);
      const gap =
        missing > 0 &&
        svg("rect.nl-gap", { x, y: 0, width: missing * GAP_CELL - 2, height: 16, rx: 3 });
      const [from, to] = [(x += Math.max(missing, 0) * GAP_CELL), places.get(id)];
      const landed = svg("g", {}, cell(to, 34, now));
      animate(landed, { transform: [`translate(${from - to}px, -34px)`, "none"] }, 700);
      x += CELL;
      const line = svg("path", { d: `M${from + CELL / 2 - 1} 16L${to + CELL / 2 - 1} 34` });
      return [
        gap,
        svg(
          "g.nl-number-pair",
          { "data-id": id, "data-help": `%${old} → %${now}`, class: tint(store, id) },
          line,
          cell(from, 0, old),
          landed,
        ),
      ];
    });
    const rest = values.length > shown.length ? `; the first ${shown.length} values` : "";
    const words = `Old numbers above, new below: ${plural(Math.max(gaps, 0), "unused number")} before${rest}`;
    put(
      el,
      h("div.nl-dim", {}, words),
      h("div.nl-strip", {}, svg("svg", { width: x, height: 51 }, parts)),
    );
  });

  return { el, update: () => draw(store.scene) };
}

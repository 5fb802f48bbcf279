// Renumbering as a strip: old numbers above, gaps and all, and the new ones below.
import { clamp, plural, remember } from "./dom.js";
import { element, h, patch, put, svg } from "./sketches.js";
import { showsRenumbering } from "./boxes.js";
import { tint } from "./code.js";

const [CELL, GAP_CELL] = [26, 7];
// A large function gets only a sample.
const [MOST_VALUES, VALUES_OF_MANY] = [120, 40];
const LONGEST_GAP_DRAWN = 6;

export function renumberingView(store) {
  const words = element("div.nl-dim");
  const strip = element("div.nl-strip", { onscroll: drawInView });
  const el = element("div.nl-renumbering", {}, words, strip);
  let [placed, width, reach] = [[], 0, 0]; // `reach` is how far to the right it has been seen
  new ResizeObserver(drawInView).observe(strip);

  function drawInView() {
    if (el.hidden) return;
    reach = Math.max(reach, strip.scrollLeft + strip.clientWidth);
    const seen = placed.filter(({ from, to, gap }) => Math.min(from - gap, to) < reach);
    patch(
      strip,
      drawLines(seen, width),
      seen.map((value) => drawValue(store, value)),
    );
  }

  const arrange = remember((scene) => {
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
    [width, reach] = [0, 0];
    placed = shown.map((value, i) => {
      const missing = clamp(value.old - (shown[i - 1]?.old ?? -1) - 1, 0, LONGEST_GAP_DRAWN);
      const gap = missing * GAP_CELL;
      width += gap + CELL;
      return { ...value, gap, from: width - CELL, to: places.get(value.id) };
    });
    const rest = values.length > shown.length ? `; the first ${shown.length} values` : "";
    const unused = plural(Math.max(gaps, 0), "unused number");
    put(words, `Old numbers above, new below: ${unused} before${rest}`);
    put(strip); // New numbers fly to their places.
  });
  const draw = remember(() => queueMicrotask(drawInView));

  function update() {
    arrange(store.scene);
    draw(store.scene, store.at.selection, store.ui.pins);
  }

  return { el, update };
}

function drawLines(values, width) {
  const link = ({ from, to }) => `M${from + CELL / 2 - 1} 16L${to + CELL / 2 - 1} 34`;
  const hole = ({ from, gap }) => (gap ? `M${from - gap + 0.5} 0.5h${gap - 3}v15h${3 - gap}z` : "");
  return svg(
    "svg",
    { width, height: 51 },
    svg("path", { d: values.map(link).join("") }),
    svg("path.nl-gaps", { d: values.map(hole).join("") }),
  );
}

function drawValue(store, { id, old, now, from, to }) {
  const about = { "data-id": id, "data-help": `%${old} → %${now}`, class: tint(store, id) };
  return h(
    "div.nl-number-pair",
    { ...about, style: { left: `${from}px` } },
    String(old),
    h("div", { style: { left: `${to - from}px` } }, String(now)),
  );
}

// The pipeline from left to right: the shader's size, and what became of each analysis.
import { derived, plural, remember, scrollWithin } from "./dom.js";
import { classes, element, h, patch } from "./sketches.js";
import { isSkipping, matters } from "./moves.js";
import { bareName } from "./passes.js";
import { validityOf } from "./validity.js";

export const STATES = {
  computed: ["●", "computed"],
  preserved: ["─", "preserved"],
  invalidated: ["✕", "invalidated"],
  invalid: ["·", "not valid"],
  wrong: ["!", "wrongly preserved"],
};
const MOST_COLUMNS = 240; // In a longer trace, those round the current step are shown.
const SHORT_WINDOW = 800;
const ALWAYS_SHOWN = ["dominance", "live_defs"];
const [MOST_NAMED, MOST_ROOMY] = [8, 20];

export function timelineView(store) {
  const names = element("div.nl-analyses");
  const grid = element("div.nl-columns");
  const legend = element("div.nl-legend");
  const el = element("div.nl-view.nl-timeline", {}, h("div.nl-track", {}, names, grid), legend);
  const sizeOf = (step) => store.changes(step.shown)?.size;

  function drawCell(step, name, cell) {
    if (!cell) return h("div.nl-cell");
    const wasComputed = cell.state === "invalidated" && cell.turns.some(([, isValid]) => isValid);
    const [sign, words] = STATES[cell.state];
    const cause = cell.state === "invalidated" ? ` by ${cell.turns.at(-1)[2]}` : "";
    const help = `${step.index} ${step.name}\n${name}: ${wasComputed ? "computed, then " : ""}${words}${cause}`;
    const onclick = (event) => {
      event.stopPropagation();
      store.go({ step: step.index, edit: cell.edit >= 0 ? cell.edit : null });
    };
    const attributes = {
      "data-state": cell.state,
      "data-analysis": name,
      "data-help": help,
      onclick,
    };
    return h(
      "div.nl-cell",
      { ...attributes, class: wasComputed && "was-computed" },
      wasComputed && h("b", {}, "●"),
      sign,
    );
  }

  function drawSize(step, most) {
    const size = sizeOf(step);
    if (!size) return h("div.nl-size");
    const [instrs, blocks] = size.map((count, i) => `${(92 * count) / most[i]}%`);
    const help = `${step.index} ${step.name}\n${plural(size[0], "instruction")}, ${plural(size[1], "block")}`;
    const bar = h("div.nl-bar", { style: { height: instrs } });
    return h(
      "div.nl-size",
      { "data-help": help },
      bar,
      h("div.nl-level", { style: { height: blocks } }),
    );
  }

  // A pass without progress may still compute an analysis.
  const isEventful = (step, fn) =>
    matters(step) || Object.values(step.metadata?.[fn] ?? {}).some((cell) => cell.turns);
  const withColumns = remember((steps, fn, skips, guest) =>
    steps.filter((step) => !skips || step === guest || isEventful(step, fn)),
  );

  const pageOf = remember((steps, page) => {
    const start = Math.max(0, ((page - 0.5) * MOST_COLUMNS) / 2);
    return steps.slice(start, start + MOST_COLUMNS);
  });

  // Steps and sizes come one by one, and the cells of those before them are not sketched again.
  const cellsOf = remember((fn, ...analyses) =>
    derived((step) => analyses.map((name) => drawCell(step, name, step.metadata?.[fn]?.[name]))),
  );

  const drawGrid = remember((shown, cells) => {
    const most = [0, 1].map((i) =>
      shown.reduce((top, step) => Math.max(top, sizeOf(step)?.[i] ?? 0), 1),
    );
    const label = (step, position) => {
      if (shown.length <= MOST_NAMED) return `${step.index} ${bareName(step.name)}`;
      const isCrowded = step.index >= 100 && shown.length > MOST_ROOMY && position % 2;
      return !isCrowded && String(step.index);
    };
    const column = (step, position) =>
      h(
        "div.nl-column",
        {
          "data-step": step.index,
          "data-key": step.index,
          class: !matters(step) && "is-idle",
          onclick: () => store.go({ step: step.index }),
        },
        drawSize(step, most),
        cells(step),
        h("div.nl-step-label", {}, label(step, position)),
      );
    patch(grid, shown.map(column)).classList.toggle("is-named", shown.length <= MOST_NAMED);
  });

  const showCurrent = () => scrollWithin(grid, grid.querySelector("[aria-current]"), 0);
  new ResizeObserver(showCurrent).observe(grid);

  const mark = remember((_, step) => {
    grid.querySelector("[aria-current]")?.removeAttribute("aria-current");
    grid.querySelector(`[data-step="${step}"]`)?.setAttribute("aria-current", "step");
    showCurrent();
  });

  const drawNames = remember((scene, analyses, size) => {
    const counts = size
      ? [plural(size[0], "instr"), plural(size[1], "block")]
      : ["instrs", "blocks"];
    const rows = analyses.map((name) => {
      const state = validityOf(scene, name);
      const kind = !state
        ? "unknown"
        : state.isWrong
          ? "wrong"
          : state.isValid
            ? "valid"
            : "invalid";
      const sign = { unknown: "?", wrong: "!", valid: "●", invalid: "○" }[kind];
      return h(
        "div.nl-analysis",
        { "data-word": name, "data-state": kind },
        h("i", { "aria-label": kind }, sign),
        name,
      );
    });
    patch(
      names,
      h(
        "div.nl-size",
        {},
        counts.map((text, i) =>
          h("div", { class: classes(i ? "nl-of-blocks" : "nl-of-instrs") }, text),
        ),
      ),
      rows,
    );
    const keys = Object.entries(STATES).map(([state, [sign, words]]) =>
      h("span", {}, h("span.nl-cell", { "data-state": state }, sign), words),
    );
    patch(
      legend,
      analyses.length
        ? keys
        : scene.steps.at(-1).inferred && "A log does not record which metadata was valid.",
    );
  });

  // Where room is short, an analysis that no pass ever computes is left out.
  const isShort = store.model.get("kind") === "explorer" && innerHeight < SHORT_WINDOW;
  const isUsed = (steps, name) =>
    steps.some((step) => Object.values(step.metadata ?? {}).some((cells) => cells[name].turns));
  el.classList.toggle("is-short", isShort);

  const analysesOf = remember((steps) => {
    const known = steps.map((step) => Object.values(step.metadata ?? {})[0]).find(Boolean);
    const all = Object.keys(known ?? {});
    return all.filter(
      (name) => !isShort || steps.length < 2 || ALWAYS_SHOWN.includes(name) || isUsed(steps, name),
    );
  });

  function update() {
    const { scene } = store;
    const { steps, step, fn } = scene;
    const analyses = analysesOf(steps);
    const skips = isSkipping(store);
    const guest = skips && !isEventful(steps[step], fn?.id) && steps[step];
    const columns = withColumns(steps, fn?.id, skips, guest);
    const page = Math.floor(columns.indexOf(steps[step]) / (MOST_COLUMNS / 2));
    const shown = pageOf(columns, page);
    drawGrid(shown, cellsOf(fn?.id, ...analyses), store.link.changesKnown);
    mark(shown, step);
    drawNames(scene, analyses, scene.edit === null ? sizeOf(steps[step]) : undefined);
  }

  return { el, update };
}

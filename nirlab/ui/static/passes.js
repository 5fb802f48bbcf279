// The list of passes; inside a pass, the list of its edits.
import { button, remember, scrollWithin, toggle } from "./dom.js";
import { classes, element, h, patch, put } from "./sketches.js";
import { prose } from "./code.js";
import { isSkipping, matters, shownEdits, stepOut } from "./moves.js";
import { RowList } from "./rows.js";
import { readEdit } from "./store.js";

const PASS_HEIGHT = 24;
const EDITS_AROUND = 40;
const NAMES_IN_TOOLTIP = 20;

export function bareName(name) {
  return name.replace(/^nir_/, "");
}

export function passView(store) {
  const head = element("div.nl-options");
  const list = new RowList("nl-steps", PASS_HEIGHT);
  const edits = element("div.nl-scroll.nl-edits");
  const foot = element("div.nl-options.nl-foot");
  const el = element("div.nl-view.nl-passes", {}, head, list.el, edits, foot);
  let revealed = null;

  function drawStep(step, parting) {
    const { index, name, error, help } = step;
    const size = (at) => store.changes(store.scene.steps[at]?.shown)?.size[0];
    const growth = step.repeats ? 0 : size(index) - size(index - 1);
    const change = growth
      ? `${growth > 0 ? "+" : "−"}${Math.abs(growth)}`
      : growth === 0
        ? "~"
        : "…";
    const outcome = error ? "⚠" : index > 0 && step.progress && change;
    const about = [
      name,
      help ?? store.glossary.get(bareName(name)),
      !matters(step) && "No progress.",
      index === parting && "The pipelines part here.",
    ];
    return h(
      "div.nl-step",
      {
        class: classes(
          !matters(step) && "is-idle",
          error && "is-failed",
          index === parting && "is-parting",
        ),
        "aria-current": index === store.at.step ? "step" : null,
        "data-help": about.filter(Boolean).join("\n"),
        "data-step": index,
        "data-key": index,
        onclick: () => store.go({ step: index }),
      },
      h("span.nl-index", {}, String(index)),
      h("span.nl-step-name", {}, bareName(name)),
      h("span.nl-growth", {}, outcome),
    );
  }

  function drawIdle(steps) {
    if (steps.length === 1) return drawStep(steps[0]);
    const names = steps.slice(0, NAMES_IN_TOOLTIP).map((step) => bareName(step.name));
    const help = `No progress: ${names.join(", ")}${steps.length > names.length ? ", …" : ""}`;
    const attributes = { "data-help": help, onclick: () => store.set({ skipping: false }) };
    return h(
      "div.nl-step.is-idle.is-skipped",
      attributes,
      h("span.nl-index"),
      `⋯ ${steps.length} idle passes`,
    );
  }

  const drawSteps = remember((steps, current, skips, finished, parting) => {
    const shown = []; // steps, and lists of the idle ones that are skipped
    for (const step of steps) {
      if (!skips || matters(step) || step.index === current) shown.push(step);
      else if (Array.isArray(shown.at(-1))) shown.at(-1).push(step);
      else shown.push([step]);
    }
    const drawRow = (row) => (Array.isArray(row) ? drawIdle(row) : drawStep(row, parting));
    const running = () => h("div.nl-step.is-idle", {}, "running…");
    list.show(shown.length + (finished ? 0 : 1), (i) => (shown[i] ? drawRow(shown[i]) : running()));
    if (revealed !== `${current} ${skips}`)
      list.reveal(shown.findIndex((step) => step.index === current));
    revealed = `${current} ${skips}`;
  });

  const drawEdits = remember((all, current) => {
    const positions = shownEdits(store);
    const middle = Math.max(
      0,
      positions.findLastIndex((position) => position <= current),
    );
    const near = positions.slice(Math.max(0, middle - EDITS_AROUND), middle + EDITS_AROUND);
    const groups = Map.groupBy(near, (position) => readEdit(all[position]).action);
    const drawEdit = (position) => {
      const { kind, text } = readEdit(all[position]);
      const attributes = {
        "aria-current": position === current ? "step" : null,
        "data-kind": kind,
        "data-key": position,
      };
      return h(
        "div.nl-edit",
        { ...attributes, onclick: () => store.go({ edit: position }) },
        prose(text),
      );
    };
    const more = (position, text) =>
      position !== undefined && button(text, null, () => store.go({ edit: position }));
    patch(
      edits,
      more(positions[middle - EDITS_AROUND - 1], "Earlier edits"),
      [...groups.values()].map((group) => {
        const { reason, action } = readEdit(all[group[0]]);
        const title = h(
          "div.nl-reason",
          { onclick: () => store.go({ edit: group.at(-1) }) },
          prose(reason),
        );
        return h(
          "div.nl-action",
          { class: reason && "has-reason", "data-key": action },
          reason && title,
          group.map(drawEdit),
        );
      }),
      more(positions[middle + EDITS_AROUND], "Later edits"),
      !near.length && h("div.nl-remark", {}, "No edit of this pass touches the selection."),
    );
    scrollWithin(edits, edits.querySelector("[aria-current]"), 60);
  });

  const drawHead = remember((isInside, skips, only, selection) => {
    const flipSkip = () => store.set({ skipping: !skips });
    const flipOnly = () => store.set({ onlySelected: !only });
    const name =
      selection !== null && store.scene.frame.name(selection).replace(/^\?$/, "selected");
    const inside = [
      button("‹ Passes", "Leave the pass (↑)", () => stepOut(store)),
      name && toggle(`Only ${name}`, "Only the edits that touch the selection", only, flipOnly),
    ];
    const outside = [
      h("span.nl-heading", {}, "Passes"),
      toggle("Skip idle", "Skip the passes that made no progress (i)", skips, flipSkip),
    ];
    put(head, isInside ? inside : outside);
  });

  const drawFoot = remember((names) => {
    const apply = async ({ target }) => {
      const name = target.value;
      target.value = "";
      el.closest(".nl").focus({ preventScroll: true });
      store.set({ message: await store.command("apply", store.at.track, store.at.step, name) });
    };
    const options = [
      h("option", { value: "" }, "Apply a pass here…"),
      names.map((name) => h("option", {}, name)),
    ];
    put(
      foot,
      h("select.nl-apply", { onchange: apply, "aria-label": "Apply a pass here" }, options),
    );
  });

  function update() {
    const { scene, ui, at } = store;
    const isInside = Boolean(scene.edits);
    list.el.hidden = isInside;
    edits.hidden = !isInside;
    foot.hidden = isInside || store.offline;
    drawHead(isInside, isSkipping(store), ui.onlySelected, at.selection);
    drawFoot(store.catalog.passes);
    if (isInside) return drawEdits(scene.edits, scene.edit, ui.onlySelected && at.selection);
    const { steps, finished } = store.outline();
    const { parting } = store.catalog.tracks[scene.track];
    drawSteps(
      steps,
      at.step,
      isSkipping(store),
      finished,
      parting,
      store.link.changesKnown,
      store.glossary,
    );
  }

  return { el, update };
}

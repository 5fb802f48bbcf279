// The sentence that says what is shown, and whatever went wrong or was assumed there.
import { button, formatCount, plural, remember } from "./dom.js";
import { element, h, patch, put } from "./sketches.js";
import { SIGNS } from "./compare.js";
import { chip, prose } from "./code.js";
import { nextChange, stepInside, stepOut } from "./moves.js";
import { bareName } from "./passes.js";

const MOST_FAULTS = 50;

export function captionView(store) {
  const sentence = element("div.nl-sentence", { "aria-live": "polite" });
  const notes = element("div.nl-notes");
  const el = element("div.nl-caption", {}, sentence, notes);

  function tally({ counts, renumbered, frame, base }) {
    const parts = Object.entries(SIGNS).map(
      ([mark, sign]) =>
        counts[mark] &&
        h("span.nl-count", { class: `is-${mark}` }, `${sign}${formatCount(counts[mark])} ${mark}`),
    );
    const blocks = [
      ["added", counts.blocksAdded],
      ["removed", counts.blocksRemoved],
    ].map(
      ([mark, count]) =>
        count &&
        h("span.nl-count", { class: `is-${mark}` }, `${SIGNS[mark]}${plural(count, "block")}`),
    );
    const all = [...parts, ...blocks].filter(Boolean);
    if (all.length)
      return h(
        "button.nl-tally",
        { "data-help": "Go to the next change (n)", onclick: () => nextChange(store, 1) },
        all,
      );
    const declared = ({ head, functions }) => String([head, functions.map((fn) => fn.locals)]);
    if (declared(frame) !== declared(base)) {
      const onclick = () => store.set({ main: "listing" });
      return h("button.nl-tally.nl-link", { onclick }, "declarations changed");
    }
    const words = renumbered.size && `${plural(renumbered.size, "value")} renumbered`;
    return h("span.nl-tally.nl-dim", {}, words || "no instruction changed");
  }

  const drawSentence = remember((scene, step, help) => {
    const { edit, current } = scene;
    const name = h(
      "strong.nl-pass-name",
      { "data-help": help },
      step.index || !step.inferred || step.name === "input"
        ? bareName(step.name)
        : `first dump (${bareName(step.name)})`,
    );
    if (current) {
      const reason = current.reason && h("span.nl-why", {}, prose(current.reason), ": ");
      const text = h(
        "span.nl-words",
        { "data-help": `${current.reason}\n${current.text}`.trim() },
        reason,
        h("span.nl-what", {}, prose(current.text)),
      );
      const leave = button("Step out", "Show the end of the pass (↑)", () => stepOut(store));
      return void patch(
        sentence,
        name,
        h("span.nl-dim.nl-position", {}, `edit ${edit + 1} of ${step.edits}`),
        text,
        leave,
      );
    }
    const outcome =
      step.progress || scene.marks.size
        ? tally(scene)
        : h("span.nl-tally.nl-dim", {}, step.error ? "" : "no progress");
    const more =
      step.index === 0 && scene.steps.length > 1 && "Press → or click a pass to see what it does.";
    const inferred =
      "The log holds only dumps. Blocks and values are matched from one to the next by structure.";
    patch(
      sentence,
      name,
      step.index > 0 && outcome,
      step.index > 0 && step.inferred && h("span.nl-tag", { "data-help": inferred }, "inferred"),
      h("span.nl-words.nl-dim", {}, more || help),
      step.edits > 0 &&
        button(
          `Step inside: ${plural(step.edits, "edit")}`,
          "Watch the pass edit by edit (↓)",
          () => stepInside(store),
          { class: step.progress && "is-primary" },
        ),
    );
  });

  function fold(kind, title, contents, open = false) {
    return h(
      "details.nl-note",
      { class: kind, open },
      h("summary", {}, title),
      h("div.nl-scroll", {}, contents),
    );
  }

  const drawNotes = remember((frame, notices, error, traceback, message, blame, parting) => {
    const faults = frame.faults
      .slice(0, MOST_FAULTS)
      .map(([id, text]) => h("div", {}, frame.has(id) && chip(store, id), " ", text));
    const [headline, ...details] = (
      error || (faults.length ? "The shader is not valid:" : "")
    ).split("\n");
    const about = [
      faults.length ? faults : details.length > 0 && h("pre", {}, details.join("\n")),
      traceback && h("pre.nl-traceback", {}, traceback),
    ];
    const [verdict, ...report] = blame?.text.split("\n") ?? [];
    put(
      notes,
      message && h("div.nl-note.is-error", { role: "alert" }, message),
      headline &&
        (about.some(Boolean)
          ? fold("is-error", `⚠ ${headline}`, about, true)
          : h("div.nl-note.is-error", {}, `⚠ ${headline}`)),
      blame?.isRunning &&
        h(
          "div.nl-note",
          {},
          verdict,
          h("progress", { value: blame.reached, max: store.outline().steps.length }),
          button("Stop", null, () => store.set({ blame: null })),
        ),
      verdict &&
        !blame.isRunning &&
        fold(
          blame.step === null ? "nl-blame" : "nl-blame is-error",
          verdict,
          h("pre", {}, report.join("\n")),
          blame.step !== null,
        ),
      parting && h("div.nl-note.nl-parting", {}, parting),
      notices?.length > 0 &&
        fold(
          "nl-notices",
          `${plural(notices.length, "note")} from reading the text`,
          notices.map((text) => h("div", {}, text)),
        ),
    );
  });

  const partingOf = remember(({ rival, parting }, tracks) => {
    if (rival === null) return null;
    const other = tracks[rival].title;
    const compare = (step) => () => {
      store.go({ step });
      store.set({ main: "listing", against: "rival", isSplit: true });
    };
    const { steps } = store.outline();
    return [
      parting === null
        ? `The same shaders as ${other}, step for step. `
        : [
            `Parts from ${other} at `,
            h(
              "button.nl-link",
              { onclick: compare(parting) },
              `step ${parting}, ${steps[parting].name}`,
            ),
            ". ",
          ],
      h("button.nl-link", { onclick: compare(steps.length - 1) }, "Compare the results"),
    ];
  });

  function update() {
    const { scene, ui, catalog } = store;
    const step = scene.steps[scene.step];
    drawSentence(
      scene,
      step,
      step.help ?? store.glossary.get(bareName(step.name)),
      scene.steps.length > 1,
    );
    const traceback = step.error && store.outline(scene.track).traceback;
    const parting = partingOf(catalog.tracks[scene.track], catalog.tracks);
    drawNotes(scene.frame, scene.notices, step.error, traceback, ui.message, ui.blame, parting);
  }

  return { el, update };
}

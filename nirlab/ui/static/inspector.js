// What there is to say about the selection: its definition, uses and history, or its dominance.
import { button, icon, remember } from "./dom.js";
import { element, h, patch, put } from "./sketches.js";
import { chip, faultsOf, pieces, prose, spans } from "./code.js";
import { treeOf } from "./dominance.js";
import { bareName } from "./passes.js";
import { whyNotDominate } from "./questions.js";
import { runOf } from "./run.js";

const MOST_CHIPS = 30;
const MOST_OPTIONS_AT_ONCE = 100;
const VERBS = {
  added: "made by",
  changed: "rewritten by",
  moved: "moved by",
  removed: "removed by",
};

export function inspectorView(store) {
  const el = element("div.nl-inspector");
  const field = (name, ...contents) =>
    h("div.nl-field", { "data-field": name }, h("span.nl-dim", {}, name), contents);

  function chips(ids) {
    const more =
      ids.length > MOST_CHIPS && h("span.nl-dim", {}, `and ${ids.length - MOST_CHIPS} more`);
    return ids.length ? [ids.slice(0, MOST_CHIPS).map((id) => chip(store, id)), more] : "none";
  }

  function history({ steps }, id) {
    const entries = [];
    let isWhole = store.outline().finished;
    for (const { index, name, repeats } of steps.slice(1)) {
      const changes = repeats ? null : store.changes(index);
      isWhole &&= changes !== undefined;
      const [, heir, number] = changes?.replaced.find(([old]) => old === id) ?? [];
      for (const [kind, verb] of Object.entries(VERBS)) {
        if (!changes?.[kind].includes(id) || entries.at(-1)?.index === index) continue;
        const words = heir ? `replaced by ${number === null ? "another" : `%${number}`} in` : verb;
        const onclick = () => store.go({ step: index });
        entries.push({
          kind,
          index,
          el: h("button.nl-link", { onclick }, `${words} ${bareName(name)} (${index})`),
        });
      }
    }
    const start =
      isWhole &&
      entries[0]?.kind !== "added" &&
      `in the ${steps[1]?.inferred ? "first dump" : "input"}`;
    const all = [start, ...entries.map((entry) => entry.el), !isWhole && "…"].filter(Boolean);
    const inferred = steps[1]?.inferred && h("span.nl-dim", {}, "(inferred)");
    return field(
      "history",
      all.map((part, i) => [i > 0 && h("span.nl-dim", {}, "›"), h("span", {}, part)]),
      inferred,
    );
  }

  function aboutRow({ frame }, row, run) {
    const parts = pieces(row, frame);
    const name = [
      { text: `${row.shape} `, class: "nl-dim" },
      { text: row.label, class: "nl-value", id: row.id },
      { text: " = " },
    ];
    const home = frame.places.get(row.id)?.block;
    const results = run?.values[row.id];
    return [
      h(
        "div.nl-field",
        {},
        h("code.nl-definition", {}, spans(store, [...(row.label ? name : []), ...parts])),
        h("span.nl-dim", {}, store.glossary.get(parts[0]?.word)),
      ),
      h(
        "div.nl-fields",
        {},
        field("in", home ? chip(store, home.id) : "no block yet"),
        row.label && field("uses", chips(frame.usersOf(row.id).map((user) => user.id))),
        row.origin && frame.has(row.origin) && field("copied from", chip(store, row.origin)),
        results && field("values", h("code", {}, results.join(", "))),
      ),
    ];
  }

  function aboutBlock(scene, block, dominance) {
    const node = treeOf(dominance).get(block.id);
    const ask = ({ target }) =>
      store.set({
        question: target.value ? whyNotDominate(scene, block.id, Number(target.value)) : null,
      });
    const others = scene.frame.blocksOf(scene.fn).filter((other) => other !== block);
    const prompt = h("option", { value: "" }, `Does ${block.label} dominate…`);
    const option = ({ id, label }) =>
      h("option", { value: id }, `Does ${block.label} dominate ${label}?`);
    const picker = element(
      "select.nl-ask",
      { onchange: ask, "aria-label": "Ask about dominance" },
      prompt,
    );
    const fill = () => put(picker, prompt, others.map(option));
    if (others.length > MOST_OPTIONS_AT_ONCE)
      picker.addEventListener("focus", fill, { once: true });
    else fill();
    return h(
      "div.nl-fields",
      {},
      h("code.nl-definition", {}, block.label),
      node && [
        field("immediate dominator", chips(node.idom ? [node.idom] : [])),
        field("frontier", chips(node.frontier)),
      ],
      picker,
    );
  }

  const answer = element("div.nl-answer", { role: "status" });
  const drawAnswer = remember((question) => put(answer, question && prose(question.text)));

  const draw = remember((scene, id, dominance, run) => {
    el.hidden = id === null;
    if (el.hidden) return;
    const { frame } = scene;
    const [row, block] = frame.has(id) ? [frame.rows.get(id), frame.blocks.get(id)] : [];
    patch(
      el,
      button(icon("close"), "Clear the selection (Esc)", () => store.select(null), {
        class: "nl-close",
      }),
      answer,
      row
        ? aboutRow(scene, row, run)
        : block
          ? aboutBlock(scene, block, dominance)
          : h("div.nl-dim", {}, "The selection is not in the shader at this point."),
      faultsOf(frame, id).map((fault) => h("div.nl-fault", {}, `⚠ ${fault}`)),
      history(scene, id),
    );
  });

  function update() {
    const { scene, at, ui } = store;
    const dominance = scene.frame.blocks.has(at.selection) ? store.analysis("dominance") : null;
    draw(
      scene,
      at.selection,
      dominance,
      runOf(store),
      store.link.changesKnown,
      store.glossary,
      ui.pins,
    );
    drawAnswer(ui.question);
  }

  return { el, update };
}

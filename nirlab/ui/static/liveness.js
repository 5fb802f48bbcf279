// The values that are live into and out of each block. `facts.py` explains points and ranges.
import { clamp, remember, scrollWithin } from "./dom.js";
import { classes, element, h, patch } from "./sketches.js";
import { chip } from "./code.js";
import { whyLive } from "./questions.js";
import { validityNote } from "./validity.js";
import { liveAt, pointsOf, valuesOf } from "./ranges.js";

// In a larger function, the table shows a few blocks, from the one that is looked at.
// It shows fewer where the sets are large: the rest would be below the edge, and delay each step.
const [MOST_BLOCKS, BLOCKS_OF_MANY, BLOCKS_OF_CROWDED] = [40, 6, 3];
const MOST_VALUES = 24; // in a set, unless its block is selected

export function livenessView(store) {
  const note = validityNote(store, "live_defs", "staleSets");
  const table = element("div.nl-scroll.nl-sets");
  const el = element("div.nl-view.nl-liveness", {}, note.el, table);
  store.readers.liveness = valuesOf;

  function drawSet(liveness, stale, block, side, isChosen) {
    const at = (answer) => liveAt(answer, pointsOf(answer).get(block.id)?.[side]);
    const values = at(liveness);
    const old = stale?.values ? at(stale) : values;
    const [ids, oldIds] = [values, old].map((list) => new Set(list.map((value) => value.id)));
    const all = [...values, ...old.filter(({ id }) => !ids.has(id))];
    const chips = all.slice(0, isChosen ? undefined : MOST_VALUES).map(({ id, label }) => {
      if (!ids.has(id)) {
        return h("del.nl-chip.is-stale", { "data-help": "In the stale set, but not live" }, label);
      }
      const onclick = (event) => {
        event.stopPropagation();
        if (el.matches(".is-loading") || !store.scene.frame.has(id)) return;
        store.select(id, { reveal: false });
        store.set({ question: whyLive(store.scene, liveness, id, block.id, side) });
      };
      const isMissing = !oldIds.has(id);
      const help = isMissing ? "Live, but missing from the stale set" : "Why is this live here?";
      const attributes = { onclick, class: isMissing && "is-missing", "data-help": help };
      return chip(store, id, isMissing ? `+${label}` : label, attributes);
    });
    const rest = all.length - chips.length;
    const more = rest > 0 && chip(store, block.id, `${rest} more`, { class: "nl-dim" });
    return h(
      "td",
      { class: `nl-live-${side}` },
      all.length ? chips : h("span.nl-dim", {}, "–"),
      more,
    );
  }

  const draw = remember((scene, liveness, stale, selection, home) => {
    el.classList.toggle("is-loading", !liveness);
    if (!liveness) return;
    if (liveness.failure) return void patch(table, h("div.nl-remark", {}, liveness.failure));
    const all = scene.frame.blocksOf(scene.fn).slice(0, -1);
    const shown = all.length > MOST_BLOCKS ? blocksFrom(home, all, liveness) : all;
    const rows = shown.map((block) =>
      h(
        "tr",
        {
          class: classes(block === home && "is-home"),
          "data-block": block.label,
          // Other blocks hold mostly the same values, so their rows are worth reusing.
          "data-key": shown === all && block.id,
        },
        h("th", {}, chip(store, block.id)),
        ["in", "out"].map((side) => drawSet(liveness, stale, block, side, block.id === selection)),
      ),
    );
    const longest = Math.max(...shown.map((block) => block.label.length));
    const head = h(
      "tr",
      {},
      h("th", { style: { width: `${Math.max(46, longest * 9 + 10)}px` } }),
      ["live in", "live out"].map((text) => h("th", {}, text)),
    );
    const hint = `${shown.length} of ${all.length} blocks. Select another to see its sets.`;
    const remark = stale?.failure ?? (shown.length < all.length && hint);
    patch(table, h("table", {}, head, rows), remark && h("div.nl-remark", {}, remark));
    if (!store.ui.question) scrollToHome(table);
  });

  function update() {
    note.update();
    draw(
      store.scene,
      store.analysis("liveness"),
      note.stale("liveness"),
      store.at.selection,
      store.focusBlock,
      store.ui.pins,
    );
  }

  return { el, update };
}

/** Goes on past a row above it that the heading would cut through. */
async function scrollToHome(table) {
  const home = table.querySelector(".is-home");
  await scrollWithin(table, home?.firstChild);
  if (!home?.isConnected || !table.scrollTop) return;
  const edge = table.querySelector("th").getBoundingClientRect().bottom;
  for (let row = home.previousSibling; row.previousSibling; row = row.previousSibling) {
    const { top, bottom } = row.getBoundingClientRect();
    if (top < edge - 1 && bottom > edge) table.scrollTop += bottom - edge;
  }
}

function blocksFrom(home, all, liveness) {
  const entry = pointsOf(liveness).get((home ?? all[0]).id)?.in;
  const isCrowded = liveAt(liveness, entry).length > MOST_VALUES / 2;
  const count = isCrowded ? BLOCKS_OF_CROWDED : BLOCKS_OF_MANY;
  const start = clamp(all.indexOf(home), 0, all.length - count);
  return all.slice(start, start + count);
}

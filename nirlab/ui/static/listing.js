// The shader as text: its differences from any other step, and live ranges beside it.
import { plural, remember, toggle } from "./dom.js";
import { classes, element, h, put } from "./sketches.js";
import { SIGNS, align, compare } from "./compare.js";
import { faultsOf, pieces, rowClasses, spans, tint } from "./code.js";
import { barsAt, lanesOf, pointsOf, pressureOf } from "./ranges.js";
import { RowList } from "./rows.js";
import { matters } from "./moves.js";
import { runOf } from "./run.js";
import { showsRenumbering } from "./boxes.js";

const ROW_HEIGHT = 18;
const LANE_WIDTH = 7;
const DEEPEST_INDENT = 24;
const MARKS = { else: "} else {", continue: "} continue {", end: "}" };

/**
 * A line shows a `block`'s title, a `row` (the `offset`th of its `home`), or plain `text`. Its
 * `key` is the same in every frame that has the line.
 * @typedef {{key: any, depth: number, block?: any, row?: any, home?: number, offset?: number,
 *   opens?: boolean, text?: string, isHead?: boolean}} Line
 */

function linesOf(frame, fnId) {
  const fn = frame.functions.find((each) => each.id === fnId);
  if (!fn) return [];
  return frame.lazy(`lines of ${fnId}`, () => {
    const seen = new Map();
    const plain = (text, depth) => {
      seen.set(text, (seen.get(text) ?? 0) + 1);
      return { key: `${text} ${seen.get(text)}`, text, depth, isHead: true };
    };
    /** @type {Line[]} */
    const lines = [...frame.head, `impl ${fn.name} {`].map((text) => plain(text, 0));
    for (const text of fn.locals) lines.push(plain(text, 1));
    const open = [];
    for (const item of [...fn.tree, fn.end]) {
      const block = frame.blocks.get(item);
      const depth = open.length + 1;
      if (block) {
        lines.push({ key: item, block, depth });
        block.rows.forEach((id, i) =>
          lines.push({ key: id, row: frame.rows.get(id), depth, home: item, offset: i + 1 }),
        );
      } else if (typeof item === "number") {
        lines.push({ key: item, row: frame.rows.get(item), depth, opens: true });
        open.push(item);
      } else {
        lines.push({ key: `${item} ${open.at(-1)}`, text: MARKS[item], depth: depth - 1 });
        if (item === "end") open.pop();
      }
    }
    return [...lines, plain("}", 0)];
  });
}

/** Pairs the lines of two frames. Unified, a changed line takes two rows. */
function pairLines(base, frame, fn, marks, isSplit) {
  const [old, lines] = [linesOf(base, fn.id), linesOf(frame, fn.id)];
  const [oldKeys, keys] = [old, lines].map((list) => list.map((line) => line.key));
  return align(oldKeys, keys).flatMap(([i, j]) => {
    const [before, after] = [old[i], lines[j]];
    if (!before || !after) {
      const stays = (before ? frame : base).places.has((before ?? after).key);
      return [{ before, after, mark: stays ? "moved" : before ? "removed" : "added" }];
    }
    const mark = marks.get(after.key);
    if (isSplit || mark !== "changed") return [{ before, after, mark }];
    return [
      { before, after: null, mark },
      { before: null, after, mark },
    ];
  });
}

export function listingView(store) {
  const list = new RowList("nl-lines", ROW_HEIGHT);
  const bar = element("div.nl-options");
  const el = element("div.nl-view.nl-listing", {}, bar, list.el);
  let [shown, revealed] = [[], null];

  const arrange = remember((base, frame, fn, isSplit) => {
    const difference = compare(base, frame);
    return { base, difference, pairs: pairLines(base, frame, fn, difference.marks, isSplit) };
  });

  function drawSide(line, from, mark, isOld, { difference }, run) {
    if (!line) return h("div.nl-side.is-blank");
    const { row, block, depth } = line;
    const was = !isOld && showsRenumbering(difference) && difference.renumbered.get(line.key);
    const faults = isOld ? [] : faultsOf(from, line.key);
    /** @type {import("./code.js").Piece[]} */
    let text = [{ text: line.text, class: line.isHead && "nl-dim" }];
    if (block) {
      const succs = block.succs.map((id) => from.name(id)).join(" ");
      const title = { text: block.label, class: "nl-ref nl-def", id: block.id };
      text = [
        { text: "block " },
        title,
        { text: ":" },
        { text: succs && `  // succs: ${succs}`, class: "nl-comment" },
      ];
    } else if (line.opens) text = [...pieces(row, from, row.text.replace(/( {2}\/\/|$)/, " {$1"))];
    else if (row) {
      const label = { text: row.label, class: "nl-value nl-def", id: row.id };
      const lead = `${row.shape.padEnd(4)} ${" ".repeat(Math.max(0, 4 - row.label.length))}`;
      const name = [
        { text: lead, class: "nl-dim" },
        { text: was ? `${was}→` : "", class: "nl-old" },
        label,
        { text: " = " },
      ];
      text = [
        { text: " " },
        ...(row.label ? name : [{ text: " ".repeat(12) }]),
        ...pieces(row, from),
      ];
    }
    const look = isOld && mark === "changed" ? "replaced" : mark;
    const names = row
      ? rowClasses(store, row, look)
      : classes(look && `is-${look}`, block?.id === store.at.selection && "is-chosen");
    const value = !isOld && run?.values[line.key];
    return h(
      "div.nl-side.nl-row",
      { class: classes(names, isOld && "is-old"), "data-id": (row ?? block)?.id },
      h("span.nl-sign", {}, faults.length ? "!" : look === "replaced" ? "−" : SIGNS[mark]),
      "  ".repeat(Math.min(depth, DEEPEST_INDENT)),
      spans(store, text),
      value && h("span.nl-result", {}, `= ${value.at(-1)}`),
      faults.map((fault) => h("span.nl-fault", {}, fault)),
    );
  }

  function drawRanges(liveness, line, previousPoint) {
    const { pressure, peak } = pressureOf(liveness);
    const point = pointOf(liveness, line) ?? previousPoint;
    const bars = barsAt(liveness, point).map((value) => {
      const attributes = value && {
        "data-id": value.id,
        "data-help": value.label,
        class: classes("is-live", tint(store, value.id)),
      };
      return h("i", attributes ?? {});
    });
    const count = line?.row || line?.block ? pressure[point] : undefined;
    const help = `Components live here. The peak is ${peak}.`;
    const gauge = {
      "data-help": help,
      class: count === peak && "is-peak",
      style: { backgroundSize: `${(100 * (count ?? 0)) / peak}% 100%` },
    };
    const style = { width: `${bars.length * LANE_WIDTH}px` };
    return h(
      "div.nl-ranges",
      {},
      h("span.nl-pressure", gauge, String(count ?? "")),
      h("span.nl-lanes", { style }, bars),
    );
  }

  const draw = remember((scene, plan, isSplit, liveness, run, selection, reveal) => {
    const { pairs, base } = plan;
    const keyOf = (pair) => (pair?.after ?? pair?.before)?.key;
    const indexOf = (all, key) => all.findLastIndex((pair) => keyOf(pair) === key);
    const drawRow = (index) => {
      const { before, after, mark } = pairs[index];
      const side = (line, isOld) =>
        drawSide(line, isOld ? base : scene.frame, mark, isOld, plan, run);
      const ranges =
        liveness?.values && drawRanges(liveness, after, exitBefore(liveness, pairs, index));
      return h(
        "div.nl-line",
        { "data-key": keyOf(pairs[index]) },
        ranges,
        isSplit ? [side(before, true), side(after, false)] : side(after ?? before, !after),
      );
    };
    // Hold the selected line, or else the top one, where it is.
    const was = indexOf(shown, selection);
    const isHeld = was >= 0 && list.isInView(was);
    const held = isHeld ? was : Math.floor(list.top);
    const now = indexOf(pairs, keyOf(shown[held]));
    list.el.classList.toggle("is-split", isSplit);
    list.show(pairs.length, drawRow, now < 0 ? undefined : list.top + now - held);
    const marked = pairs.flatMap((pair, i) => (pair.mark ? [i] : []));
    const subject = indexOf(pairs, scene.current?.touches[0] ?? scene.frame.faults[0]?.[0]);
    if (reveal !== revealed && indexOf(pairs, selection) >= 0)
      list.reveal(indexOf(pairs, selection));
    else if (pairs !== shown && !isHeld && subject >= 0) list.reveal(subject);
    else if (pairs !== shown && !isHeld && !marked.some((i) => list.isInView(i)))
      list.reveal(marked[0] ?? -1);
    [shown, revealed] = [pairs, reveal];
  });

  const drawBar = remember((steps, unit, against, isSplit, hasRanges, liveness, rival, remark) => {
    const option = (value, text) =>
      h("option", { value, selected: String(against ?? "") === String(value) }, text);
    const choose = ({ target }) =>
      store.set({ against: target.value === "" ? null : target.value });
    put(
      bar,
      h(
        "select",
        { onchange: choose, "aria-label": "Compare with" },
        option("", `Against the ${unit} before`),
        rival !== null && option("rival", "Against the other pipeline"),
        steps.filter(matters).map(({ index, name }) => option(index, `Against ${index} ${name}`)),
      ),
      toggle("Side by side", "Show the two steps side by side (x)", isSplit, () =>
        store.set({ isSplit: !isSplit }),
      ),
      toggle("Live ranges", "Bars for live values, and register pressure (r)", hasRanges, () =>
        store.set({ hasRanges: !hasRanges }),
      ),
      liveness?.values && peakNote(liveness),
      h("span.nl-dim", {}, remark || liveness?.failure),
    );
  });

  function otherFrame() {
    const { scene, link, ui } = store;
    if (ui.against === "rival") {
      const answer = link.peek("rival", scene.track, scene.step);
      return [answer?.frame, answer?.failure ?? answer?.title];
    }
    const step = scene.steps[ui.against];
    const frame = step ? link.peek("frame", scene.track, step.shown) : scene.base;
    return frame?.failure ? [undefined, frame.failure] : [frame, ""];
  }

  function update() {
    const { scene, ui, at } = store;
    if (!scene.fn) return;
    const liveness = ui.hasRanges ? store.analysis("liveness") : undefined;
    const [base, remark] = otherFrame();
    const { rival } = store.catalog.tracks[scene.track];
    const unit = scene.edit === null ? "step" : "edit";
    drawBar(scene.steps, unit, ui.against, ui.isSplit, ui.hasRanges, liveness, rival, remark);
    list.el.classList.toggle("is-loading", !base);
    const plan = arrange(base ?? scene.frame, scene.frame, scene.fn, Boolean(ui.isSplit));
    draw(
      scene,
      plan,
      Boolean(ui.isSplit),
      liveness,
      runOf(store),
      at.selection,
      ui.reveal,
      ui.pins,
    );
  }

  return { el, update };
}

function peakNote(liveness) {
  const unshown = liveness.values.length - lanesOf(liveness).flat().length;
  const crowding = unshown ? `; no room for ${plural(unshown, "bar")}` : "";
  const text = `peak ${pressureOf(liveness).peak}${crowding}`;
  return h("span.nl-dim", { "data-help": text }, text); // A narrow view cuts it short.
}

function pointOf(liveness, line) {
  const entry = pointsOf(liveness).get(line?.block?.id ?? line?.home)?.in;
  return entry === undefined ? undefined : entry + (line.offset ?? 0);
}

/** A brace or a removed line carries on the bars from above: at a brace, the block's live-out. */
function exitBefore(liveness, pairs, index) {
  const isBrace = Boolean(pairs[index].after);
  for (let i = index - 1; i >= Math.max(0, index - 200); i--) {
    const point = pointOf(liveness, pairs[i].after);
    if (point !== undefined) return isBrace ? point + 1 : point;
  }
  return -1;
}

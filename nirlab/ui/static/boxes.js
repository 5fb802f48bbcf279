// What is in a block's box, and in the box of a folded if or loop.
import { derived, plural } from "./dom.js";
import { classes, svg } from "./sketches.js";
import { SIGNS, align } from "./compare.js";
import { isIf } from "./frame.js";
import { brief, faultsOf, fullText, pieces, rowClasses, spans, truncate } from "./code.js";

// graphs.py sizes the boxes that Graphviz places by the same figures.
const [CHAR, ROW, MARGIN, TITLE] = [7.2, 16, 30, 26];
const [FEWEST_CHARS, MOST_CHARS] = [10, 44];
const RESULT_CHARS = 10;
// A longer block shows its ends and what changed, and the rest on a click.
const [LONGEST_WHOLE, ENDS_KEPT, SHORTEST_CUT] = [14, 3, 4];
const CHANGES_SHOWN = 14; // lines from the first change that the camera shows
const GUTTER = 18;
const briefOf = derived((row) => brief(row.text));

/** Whether to show old numbers: when renumbering is all that happened. */
export function showsRenumbering({ marks, renumbered }) {
  return renumbered.size > 0 && marks.size === 0;
}

/**
 * A block's lines, and the size that they need. `branch` is the if that follows it. `withGhosts`
 * keeps the lines that were just removed, and `hasResults` leaves room for a run's values.
 */
export function contentsOf(
  scene,
  block,
  branch,
  { withGhosts = false, isWhole = false, hasResults = false },
) {
  const { frame, base, marks, renumbered } = scene;
  const old = withGhosts ? (base.blocks.get(block.id)?.rows ?? []) : [];
  const ids = old.some((id) => marks.get(id) === "removed")
    ? align(old, block.rows)
        .map(([i, j]) => (j < 0 ? marks.get(old[i]) === "removed" && old[i] : block.rows[j]))
        .filter(Boolean)
    : block.rows;
  let lines = [];
  for (const id of branch ? [...ids, branch] : ids) {
    const mark = marks.get(id);
    const from = mark === "removed" ? base : frame;
    const row = from.rows.get(id);
    const was = showsRenumbering(scene) && renumbered.get(id);
    const line = { row, from, mark, was: was ? `${was}→` : "" };
    if (!fuse(lines.at(-1), line)) lines.push(line);
  }
  const isLong = lines.length > LONGEST_WHOLE;
  if (isLong && !isWhole) lines = abridge(scene, lines);
  const written = lines.filter((line) => line.row);
  for (const line of written) line.text ??= briefOf(line.row);
  let [lead, longest] = [0, FEWEST_CHARS];
  for (const { row, was } of written)
    lead = Math.max(lead, row.label && was.length + row.label.length + 3);
  lead = Math.min(lead, 14);
  for (const { row, text } of written) {
    longest = Math.max(
      longest,
      (row.label ? Math.max(lead, row.label.length + 3) : 0) + text.length,
    );
  }
  const chars =
    Math.min(longest + (branch ? 2 : 0), MOST_CHARS) + (hasResults && lead ? RESULT_CHARS : 0);
  const canShorten = isLong && isWhole && withGhosts;
  return { lines, lead, canShorten, w: chars * CHAR + MARGIN, h: lines.length * ROW + TITLE };
}

/** Inside a pass, all that the pass touches is kept, so that the lines hold still. */
function abridge({ frame, touched }, lines) {
  const kept = [];
  let run = [];
  lines.forEach((line, i) => {
    const { id } = line.row;
    const isEnd = i < ENDS_KEPT || i >= lines.length - ENDS_KEPT;
    if (!(isEnd || line.mark || line.row.from || touched.has(id) || faultsOf(frame, id).length))
      return run.push(line);
    kept.push(...(run.length < SHORTEST_CUT ? run : [{ cut: run.map(({ row }) => row) }]), line);
    run = [];
  });
  return kept;
}

/** A value that is only stored to a register shares its line: `r0.xy = mov %3.zw`. */
function fuse(previous, { row, from, mark }) {
  const value = previous?.row;
  if (!row.writes || value?.id !== row.srcs[0] || previous.from !== from) return false;
  if (from.usersOf(value.id).length !== 1 || previous.mark !== mark) return false;
  previous.row = { ...row, srcs: [...value.srcs, ...row.srcs] };
  previous.text = `${briefOf(row).split(" = ")[0]} = ${previous.text ?? briefOf(value)}`;
  previous.help = `${fullText(value)}\n${row.text}`;
  return true;
}

/** `badges` are the words at the right of the title. */
export function drawBlock(
  store,
  block,
  { lines, lead, canShorten },
  { w, h },
  { badges, run },
  band,
) {
  const { frame } = store.scene;
  const fault = faultsOf(frame, block.id).join("\n");
  const card = svg("rect.nl-card", { width: w, height: h, rx: 6, "data-id": block.id });
  if (!band) return [card, farName(block.label, w, h)];
  const first = Math.max(0, Math.floor((band[0] - TITLE + 4) / ROW));
  const room = Math.floor((w - MARGIN) / CHAR + 0.01);
  const title = { x: 9, y: 16, "data-id": block.id, "data-help": fault || null };
  const fits = (block.label.length + badges.join(" · ").length) * 6 + 24 < w;
  const words = fits ? badges.join(" · ") : badges.at(-1);
  const badge = { x: w - (canShorten ? 22 : 8), y: 15.5, "text-anchor": "end" };
  const draw = (line, y) =>
    line.cut
      ? drawCut(store, block, line.cut, w, y)
      : drawLine(store, line, { lead, room, w, y }, run);
  return [
    card,
    svg("text.nl-title", title, fault && "⚠ ", block.label),
    words && svg("text.nl-badge", badge, words),
    lines
      .slice(first, Math.ceil((band[1] - TITLE + 4) / ROW))
      .map((line, i) => draw(line, TITLE - 4 + (first + i) * ROW)),
    canShorten && foldButton(block.id, w - 18, 4, false),
  ];
}

/** From afar, a box shows only its name, as large as fits. */
function farName(name, w, h) {
  const size = Math.min(h, (1.4 * w) / name.length, 56);
  return svg(
    "text.nl-name",
    { x: w / 2, y: h / 2 + size * 0.35, style: { fontSize: `${size}px` } },
    name,
  );
}

function drawCut(store, block, rows, w, y) {
  const { selection } = store.at;
  const uses = rows.filter((row) => row.srcs.includes(selection)).length;
  return svg(
    "g.nl-row.nl-cut",
    { "data-fold": block.id, "data-help": "Show the whole block", class: uses && "is-user" },
    svg("rect", { x: 1, y, width: w - 2, height: ROW }),
    svg(
      "text.nl-dim",
      { x: w / 2, y: y + 12 },
      `⋯ ${rows.length} more${uses ? `, with ${plural(uses, "use")}` : ""} ⋯`,
    ),
  );
}

function drawLine(store, { row, from, mark, text, was, help }, { lead, room, w, y }, run) {
  const result = mark !== "removed" && run?.values[row.id]?.at(-1);
  if (result) room -= RESULT_CHARS;
  const padding = " ".repeat(Math.max(0, lead - was.length - row.label.length - 3));
  const name = [
    { text: padding },
    { text: was, class: "nl-old" },
    { text: row.label, class: "nl-value nl-def", id: row.id },
    { text: " = " },
  ];
  const all = truncate([...(row.label ? name : []), ...pieces(row, from, text)], room);
  const faults = faultsOf(from, row.id);
  const isWhole = all.at(-1)?.text !== "…" && text === row.text && !faults.length;
  const about = isWhole ? null : [help ?? fullText(row), ...faults].join("\n");
  const transform = `translate(0 ${y})`; // Its text then needs no new layout when it moves.
  const isBranch = isIf(row) && from === store.scene.frame && store.scene.fn.structured;
  return svg(
    "g.nl-row",
    { class: rowClasses(store, row, mark), "data-id": row.id, "data-help": about, transform },
    svg("rect", { x: 1, width: w - 2, height: ROW }),
    (mark || faults.length) &&
      svg("text.nl-sign", { x: 6, y: 12 }, faults.length ? "!" : SIGNS[mark]),
    svg("text.nl-code", { x: GUTTER, y: 12 }, spans(store, all, svg, "tspan")),
    result &&
      svg(
        "text.nl-code.nl-result",
        { x: w - 8, y: 12, "data-help": run.values[row.id].join(", ") },
        truncate([{ text: result }], RESULT_CHARS - 1).map((piece) => piece.text),
      ),
    isBranch && foldButton(row.id, w - 18, 1, false),
  );
}

export function foldButton(id, x, y, isFolded) {
  return svg(
    "g.nl-fold",
    {
      "data-fold": id,
      "data-help": isFolded ? "Unfold (z)" : "Fold (z)",
      transform: `translate(${x} ${y})`,
    },
    svg("rect", { width: 14, height: 14, rx: 3 }),
    svg("path", { d: isFolded ? "M5.5 3.5 9 7l-3.5 3.5" : "M3.5 5.5 7 9l3.5-3.5" }),
  );
}

export const FOLD_SIZE = { w: 216, h: 44 };

/** `counts` tells how many changes of each kind are hidden in it. */
export function drawFold({ frame }, leaf, counts, band) {
  const card = svg("rect.nl-card", { width: leaf.w, height: leaf.h, rx: 6, "data-fold": leaf.id });
  if (!band) return [card, farName("⋯", leaf.w, leaf.h)];
  const blocks = leaf.holds.map((id) => frame.blocks.get(id));
  const size = blocks.reduce((sum, block) => sum + block.rows.length, 0);
  const title = `${frame.name(leaf.id)}  ${blocks[0]?.label}–${blocks.at(-1)?.label}`;
  const changes = Object.entries(counts).map(([mark, count]) =>
    svg(
      "tspan",
      { class: classes("nl-count", `is-${mark}`), dx: 6 },
      `${SIGNS[mark] ?? "!"}${count}`,
    ),
  );
  return [
    svg("rect.nl-card", { x: 3, y: 3, width: leaf.w, height: leaf.h, rx: 6 }),
    card,
    foldButton(leaf.id, 6, 6, true),
    svg("text.nl-title", { x: 25, y: 17, "data-fold": leaf.id }, title),
    svg(
      "text.nl-badge",
      { x: 25, y: 34 },
      changes.length < 3 && plural(size, "instruction"),
      changes,
    ),
  ];
}

export function hides({ cut }, id) {
  return cut?.some((row) => row.id === id);
}

/** Where a row is, given its block's box and lines. */
export function rowRect(box, lines, id) {
  const index = lines.findIndex((line) => line.row?.id === id || hides(line, id));
  if (index < 0) return { ...box, h: Math.min(box.h, 6 * ROW) };
  return lineRect(box, index);
}

/** The marked lines in stretches, each with a line or two round it. */
export function changeRects(box, lines) {
  const marked = [...lines.keys()].filter((i) => lines[i].mark);
  if (!marked.length) return [rowRect(box, lines, null)];
  const rects = [];
  for (let first = 0, last = 0; last < marked.length; first = ++last) {
    while (marked[last + 1] - marked[first] < CHANGES_SHOWN) last++;
    const rect = lineRect(box, marked[first]);
    rects.push({ ...rect, h: rect.h + (marked[last] - marked[first]) * ROW });
  }
  return rects;
}

function lineRect({ x, y, w }, index) {
  return { x, w, y: y + Math.max(0, TITLE + (index - 2) * ROW - 4), h: 4 * ROW };
}

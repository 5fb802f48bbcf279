// Lays out structured control flow from its tree: a list is a column, an if is two columns with
// then on the left, and a loop is a frame. Jumps run in lanes beside the columns, so no edge
// crosses a box. It takes linear time, and an edit moves only what is around or below it.
import { isIf } from "./frame.js";

export const MOST_BLOCKS_UNFOLDED = 48;
const GAP = { down: 24, fork: 38, join: 36, across: 20, lane: 10, frame: 12, title: 30 };
// How far below the bottom of an if each kind of jump turns aside.
const TURN = { continue: 8, break: 8, return: 15 };
// How much more room than it needs a box, or an if's columns, may keep from the last layout.
const SLACK = { down: 48, across: 40 };

/**
 * `sizeOf(id)` measures a block, or an if or a loop for which `isFolded(id)` holds.
 * The result's `leaves` are those, each with the blocks that it `holds`.
 * Given the `rooms` of the last result, what shrinks a little leaves its neighbours where they are.
 */
export function layOut(frame, fn, isFolded, sizeOf, lastRooms = new Map()) {
  const { root, lists, leaves, loops } = parse(frame, fn, isFolded);
  const leafOf = new Map(leaves.flatMap((leaf) => leaf.holds.map((id) => [id, leaf])));
  const links = leaves.flatMap((leaf) => linksOf(leaf, frame, leafOf));
  for (const link of links) reserveLanes(link);
  for (const leaf of leaves) Object.assign(leaf, sizeOf(leaf.id));
  const rooms = new Map();
  const roomFor = (id, needed, slack) => {
    const last = lastRooms.get(id);
    return rooms.set(id, last > needed && last <= needed + slack ? last : needed).get(id);
  };
  for (const list of lists.toReversed()) measure(list, roomFor);
  Object.assign(root, { axis: root.left, y: 0 });
  for (const list of lists) place(list);
  const edges = links.map((link) => ({ ...link, points: tidy(route(link)) }));
  return { leaves, loops, edges, rooms, width: root.left + root.right, height: root.h };
}

function parse(frame, fn, isFolded) {
  const [lists, leaves, loops] = [[], [], []];
  const open = (owner) => {
    const loopDepth = (owner?.list.loopDepth ?? 0) + Number(owner?.kind === "loop");
    lists.push({ owner, loopDepth, items: [], lanes: {} });
    owner?.lists.push(lists.at(-1));
    return lists.at(-1);
  };
  const root = open(null);
  let [list, fold, depth] = [root, null, 0];
  for (const id of [...fn.tree, fn.end]) {
    const isBlock = frame.blocks.has(id);
    if (fold) {
      if (isBlock) fold.holds.push(id);
      else depth += typeof id === "number" ? 1 : id === "end" ? -1 : 0;
      if (depth === 0) fold = null;
    } else if (id === "end") list = list.owner.list;
    else if (typeof id === "string") list = open(list.owner);
    else {
      const item = { id, list, place: list.items.length, kind: "leaf", holds: [], lists: [] };
      list.items.push(item);
      if (isBlock) item.holds.push(id);
      else if (isFolded(id)) [fold, depth] = [item, 1];
      else item.kind = isIf(frame.rows.get(id)) ? "if" : "loop";
      if (item.kind === "leaf") leaves.push(item);
      else list = open(item);
      if (item.kind === "loop") loops.push(item);
    }
  }
  leaves.forEach((leaf, order) => (leaf.order = order));
  return { root, lists, leaves, loops };
}

/** The edges that leave a leaf, each with the `pairs` of blocks that it stands for. */
function linksOf(from, frame, leafOf) {
  const links = new Map();
  for (const id of from.holds) {
    const { succs, rows } = frame.blocks.get(id);
    const jump = /^(break|continue|return|halt)\b/.exec(frame.rows.get(rows.at(-1))?.text)?.[1];
    for (const succ of succs) {
      const to = leafOf.get(succ);
      if (!to || (to === from && from.id !== id)) continue;
      if (!links.has(to)) links.set(to, { from, to, kind: kindOf(from, to, jump), pairs: [] });
      links.get(to).pairs.push([id, succ]);
    }
  }
  return [...links.values()];
}

function kindOf(from, to, jump) {
  if (to.order <= from.order) return "continue";
  if (to.list === from.list && to.place === from.place + 1) return "next";
  if (jump) return jump === "halt" ? "return" : jump;
  const isBranch = to.list.owner?.kind === "if" && to.place === 0;
  if (isBranch) return to.list === to.list.owner.lists[0] ? "then" : "else";
  return from.list.owner?.kind === "if" && to.list === from.list.owner.list ? "join" : "next";
}

/** Notes the lists that a jump leaves, from the inside out. */
function reserveLanes(link) {
  if (!(link.kind in TURN)) return;
  link.lists = [];
  for (let list = link.from.list; list; list = list.owner?.list) {
    link.lists.push(list);
    if (link.kind !== "return" && list.owner?.kind === "loop") break;
  }
  const isLast = link.from.place === link.from.list.items.length - 1;
  link.lanes = link.lists.slice(
    isLast && link.lists.length > 1 && link.from.list.owner.kind === "if" ? 1 : 0,
  );
  for (const list of link.lanes) list.lanes[link.kind] = true;
}

function gapBefore(item, previous) {
  if (!previous) return 0;
  if (previous.kind === "if") return GAP.join;
  return item.kind === "if" ? GAP.fork : GAP.down;
}

/** Gives a list and its items their height, and their reach to the left and right of the axis. */
function measure(list, roomFor) {
  Object.assign(list, { left: 0, right: 0, h: 0 });
  list.items.forEach((item, i) => {
    const [first, second = first] = item.lists;
    if (item.kind === "leaf") {
      item.left = item.right = item.w / 2;
      item.room = roomFor(item.id, item.h, SLACK.down);
    } else if (item.kind === "if") {
      item.spread = roomFor(item.id, (first.right + GAP.across + second.left) / 2, SLACK.across);
      item.left = item.spread + first.left;
      item.right = item.spread + second.right;
      item.h = Math.max(first.h, second.h);
    } else {
      item.left = Math.max(first.left, second.left, 64) + GAP.frame;
      item.right = Math.max(first.right, second.right) + GAP.frame;
      item.h = item.lists.reduce((sum, each) => sum + each.h + GAP.down, GAP.title);
    }
    list.left = Math.max(list.left, item.left);
    list.right = Math.max(list.right, item.right);
    list.h += gapBefore(item, list.items[i - 1]) + (item.room ?? item.h);
  });
  const { lanes } = list;
  if (lanes.continue) lanes.continue = -(list.left += GAP.lane);
  if (lanes.break) lanes.break = list.right += GAP.lane;
  if (lanes.return) lanes.return = list.right += GAP.lane;
}

function place(list) {
  let y = list.y;
  list.items.forEach((item, i) => {
    y += gapBefore(item, list.items[i - 1]);
    Object.assign(item, {
      axis: list.axis,
      x: list.axis - item.left,
      y,
      w: item.left + item.right,
    });
    let below = y + GAP.title;
    item.lists.forEach((inner, side) => {
      const column = { axis: list.axis + (side ? item.spread : -item.spread), y };
      Object.assign(inner, item.kind === "if" ? column : { axis: list.axis, y: below });
      below += inner.h + GAP.down;
    });
    y += item.room ?? item.h;
  });
}

function route({ from, to, kind, lists, lanes }) {
  const points = [[from.axis, from.y + from.h]];
  const turn = (y, x) => points.push([points.at(-1)[0], y], [x, y]);
  for (const [i, list] of lanes?.entries() ?? []) {
    const left = (lanes[i - 1] ?? (lanes[0] === lists[0] ? null : lists[0]))?.owner ?? from;
    turn(left.y + left.h + TURN[kind], list.axis + list.lanes[kind]);
  }
  if (to.order <= from.order) {
    // From a continue list, the lane has to clear the body too.
    const body = to.list;
    const lane = Math.min(points.at(-1)[0], body.axis - body.left);
    points.at(-1)[0] = lane;
    return [...points, [lane, to.y + 12], [to.x, to.y + 12]];
  }
  turn(to.y - (kind === "then" || kind === "else" ? GAP.fork - 12 : 14), to.axis);
  return [...points, [to.axis, to.y]];
}

/** Drops the points at which a line does not turn. */
function tidy(points) {
  const distinct = points.filter(
    ([x, y], i) => !i || x !== points[i - 1][0] || y !== points[i - 1][1],
  );
  return distinct.filter(([x, y], i) => {
    const [before, after] = [distinct[i - 1], distinct[i + 1]];
    return (
      !before ||
      !after ||
      !((before[0] === x && x === after[0]) || (before[1] === y && y === after[1]))
    );
  });
}

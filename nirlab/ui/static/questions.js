// "Why?" Each answer is a sentence, and a path of blocks to show on the graph.
import { covers, pointsOf, valuesOf } from "./ranges.js";

/** A shortest path from `start` to a block that `isGoal`, through blocks that `mayEnter`. */
function findPath(frame, start, isGoal, mayEnter) {
  const queue = [{ id: start, previous: null }];
  const seen = new Set();
  for (const visit of queue) {
    if (isGoal(visit.id, !visit.previous)) {
      const path = [];
      for (let at = visit; at; at = at.previous) path.push(at.id);
      return path.reverse();
    }
    for (const id of frame.blocks.get(visit.id).succs) {
      if (!seen.has(id) && mayEnter(id)) queue.push({ id, previous: visit });
      seen.add(id);
    }
  }
  return null;
}

function spell(frame, path) {
  const names = path.map((id) => frame.name(id));
  return (names.length > 12 ? [...names.slice(0, 6), "…", ...names.slice(-5)] : names).join(" → ");
}

/** `side` is "in" or "out". */
export function whyLive({ frame }, liveness, id, start, side) {
  const value = valuesOf(liveness).find((each) => each.id === id);
  const [inside, onExit] = [new Map(), new Map()]; // a use, by block
  for (const user of frame.usersOf(id).toReversed()) {
    if (user.from) user.srcs.forEach((src, i) => src === id && onExit.set(user.from[i], user));
    else if (user.writes !== id) inside.set(frame.places.get(user.id).block.id, user);
  }
  const useIn = (block, isStart) =>
    (!(isStart && side === "out") && inside.get(block)) || onExit.get(block);
  const home = frame.rows.get(id).from && frame.places.get(id).block.id;
  const isLiveIn = (block) => block !== home && covers(value, pointsOf(liveness).get(block)?.in);
  const path = findPath(frame, start, useIn, isLiveIn);
  const claim = `${value.label} is live ${side === "in" ? "into" : "out of"} ${frame.name(start)}`;
  if (!path) return { path: [start], text: `${claim}: a phi's result is live into its own block.` };
  const user = useIn(path.at(-1), path.length === 1);
  const code = `\`${user.label ? `${user.label} = ` : ""}${user.text.split("  //")[0]}\``;
  if (user.from) path.push(frame.places.get(user.id).block.id);
  const reason = path.length > 1 ? `the path ${spell(frame, path)} leads to` : "the block holds";
  return { path, text: `${claim}: ${reason} its use in ${code}.` };
}

export function whyNotDominate({ frame, fn }, a, b) {
  const [entry] = fn.tree;
  const [nameA, nameB] = [a, b].map((id) => frame.name(id));
  const isB = (id) => id === b;
  const path = a !== entry && findPath(frame, entry, isB, (id) => id !== a);
  if (path) {
    return {
      path,
      text: `${nameA} does not dominate ${nameB}: the path ${spell(frame, path)} goes round it.`,
    };
  }
  const any = findPath(frame, entry, isB, () => true);
  const why = any
    ? `every path from ${frame.name(entry)} to ${nameB} passes through it`
    : `no path reaches ${nameB} at all`;
  return { path: [], text: `${nameA} dominates ${nameB}: ${why}.` };
}

// What differs between two frames. Python says what each row means; renumbering is no change.
import { isIf, isLoop } from "./frame.js";

export const SIGNS = { added: "+", removed: "−", changed: "~", moved: "↷" };

/**
 * `marks` tells what became of each node, in source order. `renumbered` holds old labels.
 * `blockOf` gives a node's block; for one that is gone, the nearest before it that is still there.
 * @param {import("./frame.js").Frame} before
 * @param {import("./frame.js").Frame} after
 */
export function compare(before, after) {
  const marks = new Map();
  const renumbered = new Map();
  const counts = { added: 0, removed: 0, changed: 0, moved: 0, blocksAdded: 0, blocksRemoved: 0 };
  const graves = new Map();
  const blockOf = (id) => after.places.get(id)?.block ?? graves.get(id);
  if (before === after) return { marks, renumbered, counts, blockOf };
  const mark = (id, how, frame) => {
    if (id === frame.places.get(id).fn.end) return;
    marks.set(id, how);
    if (frame.rows.has(id)) counts[how]++;
    else counts[how === "added" ? "blocksAdded" : "blocksRemoved"]++;
  };
  const earlier = before.places;
  for (const [id, place] of after.places) {
    const was = earlier.get(id);
    const [old, row] = [before.rows.get(id), after.rows.get(id)];
    if (!was) mark(id, "added", after);
    else if (row && old?.meaning !== row.meaning) mark(id, "changed", after);
    else if (row && was.block?.id !== place.block?.id && !isIf(row) && !isLoop(row)) {
      mark(id, "moved", after);
    }
    if (was && row && old?.label && old.label !== row.label) renumbered.set(id, old.label);
  }
  let survivor;
  for (const id of earlier.keys()) {
    const place = after.places.get(id);
    if (place && after.blocks.has(id)) survivor = place.block;
    if (place) continue;
    mark(id, "removed", before);
    graves.set(id, survivor);
  }
  return { marks, renumbered, counts, blockOf };
}

/**
 * Lines up two lists of distinct keys, keeping as many in common as their order allows.
 * @returns {number[][]} pairs of positions, with -1 for a side that lacks the key
 */
export function align(oldKeys, newKeys) {
  const oldPlace = new Map(oldKeys.map((key, i) => [key, i]));
  const tails = []; // the last link of the best increasing run of each length
  newKeys.forEach((key, at) => {
    const from = oldPlace.get(key);
    if (from === undefined) return;
    let [low, high] = [tails.at(-1)?.from < from ? tails.length : 0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tails[middle].from < from) low = middle + 1;
      else high = middle;
    }
    tails[low] = { from, at, previous: tails[low - 1] };
  });
  const pairs = [];
  let [i, j] = [oldKeys.length - 1, newKeys.length - 1];
  for (let link = tails.at(-1); ; link = link.previous) {
    while (j > (link?.at ?? -1)) pairs.push([-1, j--]);
    while (i > (link?.from ?? -1)) pairs.push([i--, -1]);
    if (!link) return pairs.reverse();
    pairs.push([i--, j--]);
  }
}

// Sizes a function's boxes, and places them.
import { FOLD_SIZE, contentsOf, rowRect } from "./boxes.js";
import { isIf } from "./frame.js";
import { layOut } from "./structure.js";

/** Decides where everything goes: by the tree, or as Graphviz said. `last` is the plan before. */
export function arrangeScene(scene, isFolded, hasResults, last) {
  const { frame, fn, blockOf } = scene;
  const given = frame.layouts[fn.id];
  const branches = new Map();
  fn.tree.forEach(
    (id, i) => frame.rows.has(id) && isIf(frame.rows.get(id)) && branches.set(fn.tree[i - 1], id),
  );
  const contents = new Map();
  const sizeOf = (id) => {
    if (!frame.blocks.has(id)) return FOLD_SIZE;
    const options = { withGhosts: !given, isWhole: given || !isFolded(id), hasResults };
    contents.set(id, contentsOf(scene, frame.blocks.get(id), branches.get(id), options));
    return { w: contents.get(id).w, h: contents.get(id).h };
  };
  const plan = given
    ? adopt(given, frame, fn, sizeOf)
    : layOut(frame, fn, isFolded, sizeOf, last?.rooms);
  const leafOf = new Map(plan.leaves.flatMap((leaf) => leaf.holds.map((id) => [id, leaf])));
  const rectOf = (id) => {
    const leaf = leafOf.get(blockOf(id)?.id);
    return leaf && rowRect(leaf, contents.get(leaf.id)?.lines ?? [], id);
  };
  return { ...plan, contents, leafOf, rectOf };
}

function adopt({ boxes, edges, width, height }, frame, fn, sizeOf) {
  const leaves = boxes.map((box) => ({ ...box, id: box.key, holds: [box.key] }));
  for (const { id } of leaves) sizeOf(id);
  const links = edges.map(({ from, to, back, points, tip }) => {
    const { succs } = frame.blocks.get(from);
    const side = (succs[0] === to) === fn.structured ? "then" : "else";
    const kind = succs.length === 2 ? side : "next";
    return { from: { id: from }, to: { id: to }, kind, back, points, tip, pairs: [[from, to]] };
  });
  return { leaves, loops: [], rooms: new Map(), edges: links, width, height };
}

// Turns placed boxes into a picture for the canvas, marked with what the user is asking about.
import { classes, svg } from "./sketches.js";
import { drawBlock, drawFold, foldButton } from "./boxes.js";

const LOOPS_TINTED = 3; // Tints add up, so deeper loops have only their frames.

export function paint(store, plan, roles, path, run) {
  const { scene } = store;
  const { frame, base, fn, marks } = scene;
  const chosen = frame.places.get(store.at.selection)?.block?.id;
  const hidden = hiddenChanges(scene, plan);
  const heirs = new Map();
  for (const [id, mark] of marks) {
    const [heir] = base.blocks.get(id)?.rows.filter((row) => frame.places.has(row)) ?? [];
    const into = mark === "removed" && frame.places.get(heir)?.block?.id;
    if (into) heirs.set(id, into);
  }
  const boxes = plan.leaves.map((leaf) => {
    const { id, x, y, w, h } = leaf;
    const block = frame.blocks.get(id);
    const role = leaf.holds.map((each) => roles.get(each)).find(Boolean);
    const visits = run
      ? leaf.holds.reduce((most, each) => Math.max(most, run.visits.get(each) ?? 0), 0)
      : null;
    const badges = [
      id === fn.end && "end",
      marks.get(id) === "added" && "new",
      visits && `ran ${visits}×`,
      role,
    ].filter(Boolean);
    const names = classes(
      block ? "nl-block" : "nl-folded",
      marks.get(id) === "added" && "is-new",
      id === store.at.selection && "is-selected",
      id === chosen && "is-home",
      role && `is-${role}`,
      leaf.holds.some((each) => path.includes(each)) && "is-on-path",
      visits === 0 && id !== fn.end && "is-not-run",
      hidden.has(leaf) && "has-changes",
    );
    const draw = (band) =>
      block
        ? drawBlock(store, block, plan.contents.get(id), leaf, { badges, run }, band)
        : drawFold(scene, leaf, hidden.get(leaf) ?? {}, band);
    return {
      key: id,
      x,
      y,
      w,
      h,
      origin: block?.origin,
      class: names,
      draw,
    };
  });
  const frames = plan.loops.map(({ id, x, y, w, h, list }) => {
    const draw = (band) => [
      svg("rect", { width: w, height: h, rx: 10 }),
      band && [
        foldButton(id, 6, 6, false),
        svg("text", { x: 25, y: 17, "data-id": id, "data-word": "loop" }, "loop"),
      ],
    ];
    const names = classes(
      "nl-loop",
      list.loopDepth < LOOPS_TINTED && "is-tinted",
      id === store.at.selection && "is-selected",
    );
    return { key: `loop ${id}`, x, y, w, h, under: true, class: names, draw };
  });
  const onPath = new Set(path.slice(1).map((id, i) => `${path[i]},${id}`));
  const edges = plan.edges.map(({ from, to, kind, back, points, tip, pairs }) => ({
    points,
    tip,
    from: from.id,
    to: to.id,
    label: kind === "then" || kind === "else" ? kind : null,
    class: classes(
      (back ?? to.order <= from.order) && "is-back",
      pairs.some((pair) => onPath.has(String(pair))) && "is-on-path",
      run && (pairs.some((pair) => run.edges.has(String(pair))) ? "is-taken" : "is-not-run"),
    ),
  }));
  return { boxes: [...frames, ...boxes], edges, heirs, width: plan.width, height: plan.height };
}

/** For each box, how many changes of each kind are in it. */
function hiddenChanges({ frame, marks, blockOf }, plan) {
  const counts = new Map();
  for (const [id, mark] of [...marks, ...frame.faults.map(([node]) => [node, "faulty"])]) {
    const leaf = plan.leafOf.get(blockOf(id)?.id);
    if (!leaf || frame.blocks.has(id)) continue;
    if (!counts.has(leaf)) counts.set(leaf, {});
    counts.get(leaf)[mark] = (counts.get(leaf)[mark] ?? 0) + 1;
  }
  return counts;
}

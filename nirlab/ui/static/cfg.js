// The control-flow graph, with instructions in its blocks.
import { classes, h, put, remember, svg } from "./dom.js";
import { Canvas, overlaps } from "./canvas.js";
import { FOLD_SIZE, contentsOf, drawBlock, drawFold, foldButton, rowRect } from "./boxes.js";
import { isIf } from "./frame.js";
import { fullText } from "./code.js";
import { layOut } from "./structure.js";
import { dominanceRoles } from "./dominance.js";
import { runOf } from "./run.js";
import { saveMenu } from "./saving.js";

const MOST_BLOCKS_UNFOLDED = 48;
const CHANGES_UNFOLDED = 3;
const ROLE_WORDS = { dominator: "dominator", dominated: "dominated", frontier: "frontier" };

export function cfgView(store) {
  const tools = [saveMenu(store, "cfg", () => canvas)];
  const canvas = new Canvas("The control-flow graph", { tools });
  const tray = h("div.nl-tray");
  const el = h("div.nl-view.nl-cfg", {}, canvas.el, tray);
  const folds = new Map(); // what the user folded or unfolded, by id
  const opened = new Set(); // what was unfolded to show a change; it stays so, for a steady picture
  let [version, track, plan, held, revealed] = [0, null, null, undefined, null];

  const arrange = remember((scene) => arrangeScene(scene, (id) => isFolded(scene, id)));
  const isFolded = ({ frame, fn }, id) =>
    folds.get(id) ?? (frame.blocksOf(fn).length > MOST_BLOCKS_UNFOLDED && !opened.has(id));

  function unfoldAround(scene, id, overrule) {
    for (const outer of scene.frame.ancestors(id)) {
      if (!isFolded(scene, outer) || (folds.has(outer) && !overrule)) continue;
      folds.delete(outer);
      opened.add(outer);
      version++;
    }
  }

  function toggleFold(id) {
    folds.set(id, !isFolded(store.scene, id));
    version++;
    held = store.scene.frame.places.get(id)?.block?.id;
    store.update();
  }

  el.addEventListener("click", (event) => {
    const id = event.target.closest("[data-fold]")?.dataset.fold;
    if (!id) return;
    event.stopPropagation();
    toggleFold(Number(id));
  });

  const draw = remember((scene, fresh, selection, reveal, dominance, question, run) => {
    const roles = dominanceRoles(dominance, selection);
    const picture = paint(store, fresh, roles, question?.path ?? [], run);
    const isNew = reveal !== revealed && reveal?.id === selection;
    const wanted = isNew && fresh.rectOf(selection);
    revealed = reveal;
    if (fresh === plan) {
      canvas.restyle(picture);
      if (wanted) canvas.reveal(wanted);
    } else {
      const hold = held ?? (wanted ? undefined : scene.frame.places.get(selection)?.block?.id);
      canvas.show(picture, { hold, focus: wanted || focusOf(scene, fresh, plan, canvas, selection) });
    }
    [plan, held] = [fresh, undefined];
    put(tray, trayContents(scene));
  });

  const notice = remember((scene) => {
    if (scene.track !== track) [folds, opened].forEach((known) => known.clear());
    track = scene.track;
    for (const id of changedSpots(scene).slice(0, CHANGES_UNFOLDED)) unfoldAround(scene, id, false);
    unfoldAround(scene, store.at.selection, false);
  });

  function update() {
    const { scene, at, ui } = store;
    if (!scene.fn) return;
    notice(scene);
    if (ui.reveal !== revealed) unfoldAround(scene, ui.reveal?.id, true);
    const dominance = scene.frame.blocks.has(at.selection) ? store.analysis("dominance") : null;
    const state = [at.selection, ui.reveal, dominance, ui.question, runOf(store), ui.pins];
    draw(scene, arrange(scene, version), ...state);
  }

  /** Folds or unfolds the if or loop at the selection. */
  function fold() {
    const { frame, fn } = store.scene;
    const id = store.at.selection;
    const target = fn.tree.includes(id) && !frame.blocks.has(id) ? id : frame.ancestors(id)[0];
    if (!target) return;
    store.select(target, { reveal: false });
    toggleFold(target);
  }

  function foldAll(wanted) {
    const { frame, fn } = store.scene;
    for (const id of fn.tree) if (frame.rows.has(id)) folds.set(id, wanted);
    version++;
    store.update();
  }

  return { el, update, canvas, fold, foldAll };
}

/** The nodes to look at: the edit's subject, faults, and one change from each block. */
function changedSpots({ frame, base, fn, marks, current }) {
  const spots = new Map();
  for (const id of [...(current?.touches ?? []), ...frame.faults.map(([node]) => node), ...marks.keys()]) {
    const place = frame.places.get(id) ?? frame.places.get(base.places.get(id)?.block?.id);
    if (place?.fn === fn && !spots.has(place.block)) spots.set(place.block, frame.has(id) ? id : place.block.id);
  }
  return [...spots.values()];
}

/** Where the camera should look: at the edit, or at a change unless one is in view already. */
function focusOf(scene, plan, before, canvas, selection) {
  const { current, marks, frame } = scene;
  const ids = [...(current?.touches ?? [selection]), ...frame.faults.map(([node]) => node)];
  const first = ids.map((id) => plan.rectOf(id)).find(Boolean);
  if (first || !marks.size) return first;
  const view = canvas.view();
  const wasInView = (id) => before && overlaps(before.rectOf(id) ?? { x: 0, y: -1e9, w: 0, h: 0 }, view);
  const nearby = changedSpots(scene).find(wasInView);
  const block = frame.places.get(nearby ?? changedSpots(scene)[0])?.block;
  const marked = plan.contents.get(block?.id)?.lines.find((line) => line.mark);
  return plan.rectOf(marked?.row.id ?? block?.id);
}

/** Decides where everything goes: by the tree, or as Graphviz said. */
function arrangeScene(scene, isFolded) {
  const { frame, base, fn } = scene;
  const given = frame.layouts[fn.id];
  const branches = new Map();
  fn.tree.forEach((id, i) => frame.rows.has(id) && isIf(frame.rows.get(id)) && branches.set(fn.tree[i - 1], id));
  const contents = new Map();
  const sizeOf = (id) => {
    if (!frame.blocks.has(id)) return FOLD_SIZE;
    contents.set(id, contentsOf(scene, frame.blocks.get(id), branches.get(id), !given));
    return { w: contents.get(id).w, h: contents.get(id).h };
  };
  const plan = given ? adopt(given, frame, fn, sizeOf) : layOut(frame, fn, isFolded, sizeOf);
  const leafOf = new Map(plan.leaves.flatMap((leaf) => leaf.holds.map((id) => [id, leaf])));
  const rectOf = (id) => {
    const leaf = leafOf.get((frame.places.get(id) ?? base.places.get(id))?.block?.id);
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
  return { leaves, loops: [], edges: links, width, height };
}

function paint(store, plan, roles, path, run) {
  const { scene } = store;
  const { frame, base, fn, marks } = scene;
  const chosen = frame.places.get(store.at.selection)?.block?.id;
  const hidden = hiddenChanges(scene, plan);
  const absorbers = new Map();
  for (const [id, mark] of marks) {
    const [heir] = base.blocks.get(id)?.rows.filter((row) => frame.places.has(row)) ?? [];
    const into = mark === "removed" && frame.places.get(heir)?.block?.id;
    if (into) absorbers.set(into, [...(absorbers.get(into) ?? []), id]);
  }
  const boxes = plan.leaves.map((leaf) => {
    const { id, x, y, w, h } = leaf;
    const block = frame.blocks.get(id);
    const role = leaf.holds.map((each) => roles.get(each)).find(Boolean);
    const visits = run ? Math.max(...leaf.holds.map((each) => run.visits.get(each) ?? 0)) : null;
    const badges = [
      id === fn.end && "end",
      marks.get(id) === "added" && "new",
      ROLE_WORDS[role],
      visits && `ran ${visits}×`,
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
        ? drawBlock(store, block, plan.contents.get(id), leaf, badges, band)
        : drawFold(scene, leaf, hidden.get(leaf) ?? {}, band);
    return { key: id, x, y, w, h, origin: block?.origin, absorbs: absorbers.get(id), class: names, draw };
  });
  const frames = plan.loops.map(({ id, x, y, w, h }) => {
    const draw = (band) => [
      svg("rect", { width: w, height: h, rx: 10 }),
      band && [foldButton(id, 6, 6, false), svg("text", { x: 25, y: 17, "data-id": id, "data-word": "loop" }, "loop")],
    ];
    const names = classes("nl-loop", id === store.at.selection && "is-selected");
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
  return { boxes: [...frames, ...boxes], edges, width: plan.width, height: plan.height };
}

/** For each box, how many changes of each kind are in it. */
function hiddenChanges({ frame, base, marks }, plan) {
  const counts = new Map();
  for (const [id, mark] of [...marks, ...frame.faults.map(([node]) => [node, "faulty"])]) {
    const leaf = plan.leafOf.get((frame.places.get(id) ?? base.places.get(id))?.block?.id);
    if (!leaf || frame.blocks.has(id)) continue;
    if (!counts.has(leaf)) counts.set(leaf, {});
    counts.get(leaf)[mark] = (counts.get(leaf)[mark] ?? 0) + 1;
  }
  return counts;
}

/** What a pass holds in its hands: values that it built, and code that it took out. */
function trayContents({ frame }) {
  const loose = frame.loose.slice(-4).map((id) => fullText(frame.rows.get(id)));
  const lines = [...loose, ...frame.outside.slice(-3)];
  return lines.length && [h("div.nl-dim", {}, "Not in the function"), lines.map((line) => h("code", {}, line))];
}

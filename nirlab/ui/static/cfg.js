// The control-flow graph, with instructions in its blocks.
import { remember } from "./dom.js";
import { element, h, patch } from "./sketches.js";
import { least } from "./camera.js";
import { Canvas } from "./canvas.js";
import { changeRects, contentsOf, hides } from "./boxes.js";
import { MOST_BLOCKS_UNFOLDED } from "./structure.js";
import { fullText } from "./code.js";
import { isIf, isLoop } from "./frame.js";
import { arrangeScene } from "./arranging.js";
import { paint } from "./painting.js";
import { dominanceRoles } from "./dominance.js";
import { isRunning, runOf } from "./run.js";
import { saveMenu } from "./saving.js";

const SUBJECTS_UNFOLDED = 3;

export function cfgView(store) {
  const tools = [saveMenu(store, "cfg", () => canvas)];
  const canvas = new Canvas("The control-flow graph", { tools });
  const tray = element("div.nl-tray");
  const remark = element("div.nl-remark");
  const el = element("div.nl-view.nl-cfg", {}, canvas.el, tray, remark);
  const folds = new Map(); // what the user folded or unfolded, by id
  const opened = new Set(); // what was unfolded to show a change; it stays so, for a steady picture
  let [version, track, plan, held, revealed, asked] = [0, null, null, undefined, null, null];

  const arrange = remember((scene, hasResults) =>
    arrangeScene(scene, (id) => isFolded(scene, id), hasResults, plan),
  );
  // A block counts as folded while it may be abridged.
  const isFolded = ({ frame, fn }, id) =>
    folds.get(id) ??
    (!opened.has(id) && (frame.blocks.has(id) || frame.blocksOf(fn).length > MOST_BLOCKS_UNFOLDED));

  function unfoldAround(scene, id, overrule) {
    const block = scene.frame.places.get(id)?.block;
    const isCut =
      overrule && block && contentsOf(scene, block, null, {}).lines.some((line) => hides(line, id));
    for (const outer of [...(isCut ? [block.id] : []), ...scene.frame.ancestors(id)]) {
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
    const wanted =
      (question !== asked && rectOfPath(fresh, question?.path, canvas)) ||
      (isNew && fresh.rectOf(selection));
    [revealed, asked] = [reveal, question];
    if (fresh === plan) {
      canvas.restyle(picture);
      if (wanted) canvas.reveal(wanted);
    } else {
      const hold = held ?? (wanted ? undefined : scene.frame.places.get(selection)?.block?.id);
      canvas.show(picture, {
        hold,
        sights: wanted ? [wanted] : sightsOf(scene, fresh, selection),
      });
      store.blockInSight = canvas.focus?.block ?? store.blockInSight;
    }
    [plan, held] = [fresh, undefined];
    patch(tray, trayContents(scene));
  });

  const notice = remember((scene) => {
    if (scene.track !== track) {
      [folds, opened].forEach((known) => known.clear());
      plan = null;
    }
    track = scene.track;
    const nearest = nearestChange(scene, plan, canvas.camera.view());
    for (const id of [nearest, ...subjectsOf(scene).slice(0, SUBJECTS_UNFOLDED)])
      unfoldAround(scene, id, false);
    if (!folds.size) unfoldAround(scene, store.at.selection, true);
  });

  function update() {
    const { scene, at, ui } = store;
    const failure = scene.fn
      ? scene.frame.layouts[scene.fn.id]?.failure
      : "No function has a body.";
    patch(remark, failure);
    canvas.el.hidden = Boolean(failure);
    if (failure) return;
    notice(scene);
    if (ui.reveal !== revealed) unfoldAround(scene, ui.reveal?.id, true);
    if (ui.question !== asked) unfoldAround(scene, ui.question?.path.at(-1), true);
    const dominance = scene.frame.blocks.has(at.selection) ? store.analysis("dominance") : null;
    const run = runOf(store);
    const state = [at.selection, ui.reveal, dominance, ui.question, run, ui.pins];
    draw(scene, arrange(scene, isRunning(store) && scene.edit === null, version), ...state);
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
    for (const id of fn.tree) if (frame.has(id)) folds.set(id, wanted);
    version++;
    store.update();
  }

  return { el, update, canvas, fold, foldAll };
}

/** What the edit touches, and what is faulty; for a node that is gone, its block. */
function subjectsOf({ frame, current, blockOf }) {
  const ids = [...(current?.touches ?? []), ...frame.faults.map(([node]) => node)];
  return ids.map((id) => (frame.has(id) ? id : blockOf(id)?.id));
}

/** In source order, the blocks that show a change; failing those, where whole blocks went. */
function changedBlocks({ frame, base, fn, marks, blockOf }) {
  const among = (ids) => {
    const wanted = new Set(ids);
    return frame.blocksOf(fn).filter(({ id }) => wanted.has(id));
  };
  const ids = [...marks.keys()];
  const homeOf = (id) => {
    const from = marks.get(id) === "removed" ? base : frame;
    const row = from.rows.get(id);
    const hasNoLine = row && (isLoop(row) || (isIf(row) && from === base));
    return hasNoLine ? null : from.places.get(id).block.id;
  };
  const marked = among(ids.map(homeOf));
  return marked.length ? marked : among(ids.map((id) => blockOf(id)?.id));
}

/** The changed block that was nearest the view in the plan `before`, unfolded for choice. */
function nearestChange(scene, before, view) {
  const distances = new Map();
  let leaf; // A new block counts as where the block before it was.
  for (const block of before ? scene.frame.blocksOf(scene.fn) : []) {
    leaf = before.leafOf.get(block.id) ?? leaf;
    const away = leaf ? Math.max(0, view.y - leaf.y - leaf.h, leaf.y - view.y - view.h) : 0;
    distances.set(block, away + (before.contents.has(block.id) ? 0 : view.h / 4));
  }
  return least(changedBlocks(scene), (block) => distances.get(block) ?? 0)?.id;
}

/** What is worth seeing: the edit, the selection or a fault, or else the changes in any block. */
function sightsOf(scene, plan, selection) {
  const { current, frame } = scene;
  const ids = [...(current?.touches ?? [selection]), ...frame.faults.map(([node]) => node)];
  const first = ids.map((id) => plan.rectOf(id)).find(Boolean);
  if (first) return [first];
  const blocks = changedBlocks(scene);
  // A fold says only how much changed in it.
  const unfolded = blocks.filter(({ id }) => plan.contents.has(id));
  return (unfolded.length ? unfolded : blocks).flatMap(({ id }) => {
    const rects = changeRects(plan.leafOf.get(id), plan.contents.get(id)?.lines ?? []);
    return rects.map((rect) => ({ ...rect, block: id }));
  });
}

/** As much of a path's end as there is room for. */
function rectOfPath(plan, path, canvas) {
  const [end, ...earlier] = (path ?? []).map((id) => plan.rectOf(id)).reverse();
  const room = canvas.el.clientHeight / canvas.camera.scale - 40;
  let whole = end;
  for (const { y, h } of earlier) {
    const top = Math.min(whole.y, y);
    const height = Math.max(whole.y + whole.h, y + h) - top;
    if (height > room) break;
    whole = { ...whole, y: top, h: height };
  }
  return whole;
}

/** What a pass holds in its hands: values that it built, and code that it took out. */
function trayContents({ frame }) {
  const loose = frame.loose.slice(-4).map((id) => fullText(frame.rows.get(id)));
  const lines = [...loose, ...frame.outside.slice(-3)];
  return (
    lines.length && [
      h("div.nl-dim", {}, "Not in the function"),
      lines.map((line) => h("code", {}, line)),
    ]
  );
}

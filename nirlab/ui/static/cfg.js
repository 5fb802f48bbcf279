// The control-flow graph, with instructions in its blocks.
import { h, put, remember } from "./dom.js";
import { Canvas, overlaps } from "./canvas.js";
import { contentsOf, hides } from "./boxes.js";
import { fullText } from "./code.js";
import { arrangeScene } from "./arranging.js";
import { paint } from "./painting.js";
import { dominanceRoles } from "./dominance.js";
import { isRunning, runOf } from "./run.js";
import { saveMenu } from "./saving.js";

const MOST_BLOCKS_UNFOLDED = 48;
const CHANGES_UNFOLDED = 3;

export function cfgView(store) {
  const tools = [saveMenu(store, "cfg", () => canvas)];
  const canvas = new Canvas("The control-flow graph", { tools });
  const tray = h("div.nl-tray");
  const remark = h("div.nl-remark");
  const el = h("div.nl-view.nl-cfg", {}, canvas.el, tray, remark);
  const folds = new Map(); // what the user folded or unfolded, by id
  const opened = new Set(); // what was unfolded to show a change; it stays so, for a steady picture
  let [version, track, plan, held, revealed, asked] = [0, null, null, undefined, null, null];

  const arrange = remember((scene, hasResults) =>
    arrangeScene(scene, (id) => isFolded(scene, id), hasResults),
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
        focus: wanted || focusOf(scene, fresh, plan, canvas, selection),
      });
    }
    [plan, held] = [fresh, undefined];
    put(tray, trayContents(scene));
  });

  const notice = remember((scene) => {
    if (scene.track !== track) [folds, opened].forEach((known) => known.clear());
    track = scene.track;
    const spots = changedSpots(scene);
    const changed = new Set(spots.map(scene.blockOf));
    const topmost = scene.frame.blocksOf(scene.fn).find((block) => changed.has(block))?.id;
    for (const id of [topmost, ...spots.slice(0, CHANGES_UNFOLDED)]) unfoldAround(scene, id, false);
    if (!folds.size) unfoldAround(scene, store.at.selection, true);
  });

  function update() {
    const { scene, at, ui } = store;
    const failure = scene.fn
      ? scene.frame.layouts[scene.fn.id]?.failure
      : "No function has a body.";
    put(remark, failure);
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

/** The nodes to look at: the edit's subject, faults, and one change from each block. */
function changedSpots({ frame, fn, marks, current, blockOf }) {
  const spots = new Map();
  for (const id of [
    ...(current?.touches ?? []),
    ...frame.faults.map(([node]) => node),
    ...marks.keys(),
  ]) {
    const place = frame.places.get(blockOf(id)?.id);
    if (place?.fn === fn && !spots.has(place.block))
      spots.set(place.block, frame.has(id) ? id : place.block.id);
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
  const changed = new Set(changedSpots(scene).map(scene.blockOf));
  const blocks = frame.blocksOf(scene.fn).filter((each) => changed.has(each));
  const wasInView = ({ id }) => before?.leafOf.has(id) && overlaps(before.leafOf.get(id), view);
  const block = blocks.find(wasInView) ?? blocks[0];
  const marked = plan.contents.get(block?.id)?.lines.find((line) => line.mark);
  return plan.rectOf(marked?.row.id ?? block?.id);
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

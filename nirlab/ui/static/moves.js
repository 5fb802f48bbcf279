// Stepping: what the buttons and the keys do.
import { readEdit } from "./store.js";

const PLAY_MILLISECONDS = { edit: 800, step: 1400 };

/** Whether passes without progress are skipped. A long pipeline starts that way. */
export function isSkipping(store) {
  return store.ui.skipping ?? store.catalog.tracks[store.at.track]?.isLong;
}

export function matters(step) {
  return step.index === 0 || step.progress || Boolean(step.error);
}

/** The positions of the edits that the list shows: all, or those that touch the selection. */
export function shownEdits(store) {
  const { edits } = store.scene;
  const only = store.ui.onlySelected ? store.at.selection : null;
  const positions = [...edits.keys()];
  return only === null
    ? positions
    : positions.filter((i) => readEdit(edits[i]).touches.includes(only));
}

/** One step or edit on, or back. A `long` move goes to the next change, or the next action. */
export function move(store, direction, long = false) {
  const { step, edit } = store.at;
  const next = (list, from) =>
    direction > 0 ? list.find((i) => i > from) : list.findLast((i) => i < from);
  if (edit === null) {
    const skips = long || isSkipping(store);
    const steps = store.outline().steps.filter((each) => !skips || matters(each));
    const target = next(
      steps.map((each) => each.index),
      step,
    );
    if (target !== undefined) store.go({ step: target });
    const isEarly = target === undefined && direction > 0 && !store.outline().finished;
    store.whenMoreSteps = isEarly ? () => move(store, direction, long) : null;
    return target !== undefined || isEarly;
  }
  const { edits } = store.scene ?? {};
  if (!edits || store.scene.step !== step) return true; // They are on their way.
  const action = (i) => edits[i] && readEdit(edits[i]).action;
  const stops = shownEdits(store).filter((i) => !long || action(i) !== action(i + 1));
  const target = next(stops, edit);
  if (target !== undefined) store.go({ edit: target });
  else if (direction > 0) store.go({ edit: null });
  return target !== undefined;
}

export function jump(store, toEnd) {
  const { steps } = store.outline();
  if (store.at.edit === null) store.go({ step: toEnd ? steps.length - 1 : 0 });
  else store.go({ edit: toEnd ? steps[store.at.step].edits - 1 : 0 });
}

export function stepInside(store) {
  if (store.at.edit === null && store.outline().steps[store.at.step]?.edits) store.go({ edit: 0 });
}

export function stepOut(store) {
  store.go({ edit: null });
}

export function togglePlay(store) {
  clearTimeout(store.ui.playing);
  const tick = () => {
    const goesOn = store.isWaiting || move(store, 1, store.at.edit === null);
    const pause = PLAY_MILLISECONDS[store.at.edit === null ? "step" : "edit"];
    store.set({ playing: goesOn && !store.isClosed ? setTimeout(tick, pause) : null });
  };
  if (store.ui.playing) store.set({ playing: null });
  else tick();
}

/** Selects the next of `ids` after the selection, or the one before, going round at the ends. */
export function selectAmong(store, ids, direction, from = store.at.selection) {
  const place = ids.indexOf(from);
  const start = place < 0 && direction < 0 ? 0 : place;
  if (ids.length) store.select(ids.at((start + direction) % ids.length));
}

/** The ids of the shown function's blocks and rows, in source order. */
export function idsInOrder({ frame, fn }) {
  return [...frame.places].filter(([, place]) => place.fn === fn).map(([id]) => id);
}

/** Selects the next node that the step changed; for one that it removed, the block it left. */
export function nextChange(store, direction) {
  const { frame, marks, blockOf } = store.scene;
  const stops = new Set([...marks.keys()].map((id) => (frame.has(id) ? id : blockOf(id)?.id)));
  const ids = [...frame.places.keys()].filter((id) => stops.has(id) || id === store.at.selection);
  selectAmong(store, ids, direction);
}

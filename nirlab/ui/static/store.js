// Where the user is, and what is known about it. Views read from here and draw.
import { clamp, derived, remember } from "./dom.js";
import { compare } from "./compare.js";
import { Link } from "./link.js";

const SYNCED = ["track", "step", "edit", "function", "selection"];
const STEPS_FETCHED = [6, 3]; // ahead, and behind
const RASTER_MILLISECONDS = 10; // Other threads turn a painted picture into pixels.
const NO_WORDS = new Map();
const changesFrom = derived((before) => derived((after) => compare(before, after)));

export class Store {
  constructor(model, { offline }) {
    this.model = model;
    this.offline = offline;
    this.link = new Link(model, () => this.update());
    this.at = Object.fromEntries(SYNCED.map((name) => [name, model.get(name)]));
    this.agreed = { ...this.at }; // as the model last had it
    /** What this display alone remembers. */
    this.ui = {};
    /** What is drawn. It lags behind `at` until the frames for that have come. */
    this.scene = null;
    this.failure = "";
    this.outlines = new Map();
    this.trail = []; // what the selection was before it was replaced, latest last
    /** A block that the step changed. A graph puts here the one that it shows. */
    this.blockInSight = null;
    this.views = [];
    this.analysesInUse = new Set();
    /** By analysis, what a view first does with an answer. That is cached, so it can run early. */
    this.readers = {};
    /** A move past the last step that has run waits here. */
    this.whenMoreSteps = null;
    this.isAdvancing = false; // whether the scene was reached by moving to a later step
    this.makeScene = remember(makeScene);
    this.editFrames = remember(editFrames);
    this.withFaults = remember((frame, faults) => frame.but({ faults }));
    this.follow = () => this.isSending || this.followModel();
    for (const name of SYNCED) model.on(`change:${name}`, this.follow);
  }

  close() {
    this.isClosed = true;
    this.link.close();
    for (const name of SYNCED) this.model.off(`change:${name}`, this.follow);
  }

  followModel() {
    const changed = SYNCED.filter((name) => this.model.get(name) !== this.agreed[name]);
    for (const name of changed) this.at[name] = this.agreed[name] = this.model.get(name);
    if (changed.includes("track")) this.leaveTrack();
    if (changed.includes("selection")) {
      this.trail = [];
      this.ui.reveal = { id: this.at.selection };
    }
    if (changed.length) this.set({ question: null });
  }

  /** Forgets what was true only of the shader before. */
  leaveTrack() {
    Object.assign(this.ui, { pins: [], against: null, blame: null, message: null });
  }

  /** Changes what this display remembers, and draws. */
  set(ui) {
    Object.assign(this.ui, ui);
    this.update();
  }

  /** Moves, and tells Python. A new step is shown at its end, and a new track at its start. */
  go(to) {
    this.whenMoreSteps = null;
    const fresh = "track" in to && to.track !== this.at.track;
    if (fresh) Object.assign(this.at, { step: 0, selection: null, function: null });
    if (fresh) this.leaveTrack();
    Object.assign(this.at, fresh || "step" in to ? { edit: null } : {}, to);
    this.set({ question: null, message: null });
  }

  select(id, { reveal = true } = {}) {
    this.trail = [];
    const fn = this.scene?.frame.places.get(id)?.fn;
    this.ui.reveal = reveal && id !== null ? { id } : this.ui.reveal;
    this.go({ selection: id, ...(fn && fn !== this.scene.fn ? { function: fn.id } : {}) });
  }

  /** Runs a command in the kernel, and goes where it leads. Resolves to its failure, if any. */
  async command(...question) {
    const answer = await this.link.ask(...question);
    if (answer.failure) return answer.failure;
    this.link.forget("catalog");
    this.go(answer);
    return "";
  }

  get catalog() {
    const known = this.link.known("catalog");
    if (known?.tracks?.length && this.at.track >= known.tracks.length) this.link.forget("catalog");
    return (this.lastCatalog = this.link.peek("catalog") ?? this.lastCatalog);
  }

  /** Lines of help, by word. */
  get glossary() {
    return this.link.known("glossary") ?? NO_WORDS;
  }

  /** The steps of a track that are known so far. Each has `shown`, the step with its frame. */
  outline(track = this.at.track) {
    if (!this.outlines.has(track)) this.outlines.set(track, { steps: [], finished: false });
    const known = this.outlines.get(track);
    const question = ["outline", track, known.steps.length];
    const answer = this.link.known(...question);
    if (!answer) return known;
    this.link.forget(...question);
    if (answer.failure) this.failure = answer.failure;
    const steps = known.steps.slice(0, answer.start);
    for (const step of answer.steps ?? []) {
      const index = steps.length;
      steps.push({ ...step, index, shown: step.repeats ? steps[index - 1].shown : index });
    }
    this.outlines.set(track, { finished: true, ...answer, steps });
    if (this.whenMoreSteps) queueMicrotask(() => this.whenMoreSteps?.());
    return this.outlines.get(track);
  }

  /** What a step did, if that is known yet. */
  changes(step) {
    const answer = this.link.known("changes", this.scene.track, step);
    return answer?.failure ? undefined : answer;
  }

  /** Dominance or liveness at a moment: by default, the one that is drawn. */
  analysis(name, { step, edit } = this.scene) {
    const { track, fn, steps } = this.scene;
    this.analysesInUse.add(name);
    const moment = edit === null || edit < 0 || steps[step].repeats;
    const answer = this.link.peek(
      name,
      track,
      ...(moment ? [steps[step].shown, null] : [step, edit]),
    );
    return answer?.failure ? answer : answer?.[fn?.id];
  }

  /** The block to keep in view: the selection's, the edit's, or else one that the step changed. */
  get focusBlock() {
    const { frame, current, blockOf } = this.scene;
    const others = [...(current?.touches ?? []), this.blockInSight];
    return frame.places.get(this.at.selection)?.block ?? others.map(blockOf).find(Boolean);
  }

  get isWaiting() {
    const { scene, at } = this;
    return ["track", "step", "edit"].some((name) => scene?.[name] !== at[name]);
  }

  get hasCheapFrames() {
    const { track, step, steps } = this.scene;
    return this.link.isCheap("frame", track, steps[Math.max(step - 1, 0)].shown);
  }

  update() {
    if (this.isClosed) return;
    const before = this.scene;
    this.analysesInUse.clear();
    this.link.startAfresh();
    if (this.catalog?.tracks?.length) this.loadScene();
    if (this.scene !== before) this.isAdvancing = advances(before, this.scene);
    // Someone who steps faster than the kernel works wants the next picture before these panels.
    if (this.isAdvancing && !this.isWaiting && this.hasCheapFrames) this.fetchSteps(1);
    for (const view of this.views) view.update();
    if (this.scene) this.link.whenIdle(() => this.fetchAhead());
    // A message makes work for JupyterLab, which a new picture should not have to wait for.
    const isNew = this.scene !== before && !document.hidden;
    if (!isNew) return this.send();
    this.link.painted = afterPaint();
    this.link.painted.then(() => this.send());
  }

  send() {
    if (this.isClosed) return;
    if (SYNCED.some((name) => this.agreed[name] !== this.at[name])) {
      this.isSending = true;
      for (const name of SYNCED) this.model.set(name, (this.agreed[name] = this.at[name]));
      this.isSending = false;
      this.model.save_changes();
    }
    this.link.pump();
    this.prepareNext();
  }

  /** Works out, between key presses, what the next one will need from the answers that are here. */
  prepareNext() {
    if (this.isWaiting || this.scene.edit !== null) return;
    const { track, step, steps } = this.scene;
    const next = steps.find(({ index, repeats }) => index > step && !repeats)?.index;
    const [before, after] = [steps[step].shown, next].map((n) =>
      this.link.known("frame", track, n),
    );
    if (before?.rows && after?.rows) changesFrom(before)(after);
    for (const [name, read] of Object.entries(this.readers)) {
      const answer = this.link.known(name, track, next, null)?.[this.scene.fn?.id];
      if (answer) read(answer);
    }
  }

  loadScene() {
    const { track, step, edit } = this.at;
    const { steps } = this.outline();
    if (step >= steps.length) return void this.link.peek("outline", track, steps.length);
    if (this.catchUp(track, steps, step)) return;
    const size = this.catalog.chunk;
    const frameOf = (n) => this.link.peek("frame", track, steps[Math.max(n, 0)].shown);
    const parts =
      edit === null
        ? [frameOf(step), frameOf(step - 1)]
        : [
            this.link.peek("chunk", track, step, Math.floor(edit / size)),
            this.link.peek("edits", track, step),
            edit < size ? frameOf(step - 1) : null,
          ];
    this.failure = parts.find((part) => part?.failure)?.failure ?? "";
    if (this.failure || parts.includes(undefined)) return;
    const [bare, base] =
      edit === null ? parts : this.editFrames(parts[2] ?? parts[0].frame, parts[0], edit % size);
    const { inferred, error } = steps[step];
    const findings =
      edit === null && (inferred || error || !step) && this.link.peek("findings", track, step);
    const frame = findings?.faults?.length ? this.withFaults(bare, findings.faults) : bare;
    const fn = [this.at.function, frame.entry]
      .map((id) => frame.functions.find((each) => each.id === id))
      .find(Boolean);
    const edits = edit === null ? null : parts[1];
    const before = this.scene;
    const difference = changesFrom(base)(bare);
    this.scene = this.makeScene(track, step, edit, frame, base, fn, edits, difference);
    Object.assign(this.scene, { steps, notices: findings?.notices });
    if (before !== this.scene) {
      const [changed] = difference.marks.keys();
      const last = before?.track === track ? this.blockInSight : null;
      this.blockInSight = difference.blockOf(changed)?.id ?? last;
    }
    if (before !== this.scene && before?.track === track) this.followEdit(before);
    this.followSelection();
  }

  /**
   * A log's dumps are matched one after another, so a far step is reached by way of those before
   * it. That shows progress, and stops when the user goes elsewhere.
   */
  catchUp(track, steps, step) {
    const needs =
      !this.offline && steps[step].inferred && !this.link.known("frame", track, steps[step].shown);
    const earlier = needs ? steps.slice(0, step).filter((each) => !each.repeats) : [];
    const done = this.link.peekChanges(track, earlier);
    this.progress = done < earlier.length ? { done, total: earlier.length + 1 } : null;
    return Boolean(this.progress);
  }

  /** Shows the function that an edit, or a pass that left this one alone, worked on. */
  followEdit(before) {
    const { step, edit, frame, base, fn, marks, current } = this.scene;
    if (frame.functions.length < 2 || (before.step === step && before.edit === edit)) return;
    const touched = [...marks.keys()].map(
      (id) => (frame.places.get(id) ?? base.places.get(id)).fn.id,
    );
    const stays = touched.includes(fn.id) || this.at.selection !== null;
    const wanted = current ? current.fn : stays ? fn.id : touched[0];
    if (wanted === fn.id || !frame.functions.some((each) => each.id === wanted)) return;
    this.at.function = wanted;
    this.loadScene();
  }

  /** Keeps the selection on what stands for it: its replacement, or what it came from. */
  followSelection() {
    const { frame, track, step, steps } = this.scene;
    const earlier = this.trail.findIndex((id) => frame.has(id));
    if (earlier >= 0) [this.at.selection] = this.trail.splice(earlier);
    let id = this.at.selection;
    if (id === null || frame.has(id)) return void (this.seenAt = step);
    const passed = [];
    for (const { index, repeats } of steps.slice(this.seenAt ?? 0, step + 1)) {
      const changes = repeats ? {} : this.link.peek("changes", track, index);
      if (!changes) return;
      const heir = changes.replaced?.find(([old]) => old === id)?.[1];
      if (!heir) continue;
      passed.push(id);
      id = heir;
    }
    if (!frame.has(id)) return;
    this.trail.push(...passed);
    [this.at.selection, this.seenAt] = [id, step];
  }

  /** Asks, most urgent first, for what the next key press or a glance at the lists may need. */
  fetchAhead() {
    const { link } = this;
    const { track, step, edit, steps } = this.scene;
    if (this.isWaiting) return;
    const { chunk } = this.catalog;
    if (edit !== null) {
      for (const near of [edit + chunk / 2, edit - chunk / 4]) {
        link.peek("chunk", track, step, Math.floor(clamp(near, 0, steps[step].edits - 1) / chunk));
      }
    }
    const distinct = steps.filter((each) => !each.repeats);
    const [forwards, back] = this.hasCheapFrames ? STEPS_FETCHED : [1, 1];
    const behind = distinct.filter(({ index }) => index < step).slice(-back);
    const [following] = this.fetchSteps(Math.min(forwards, 2));
    const isInside = edit !== null && edit + 1 < steps[step].edits;
    const next = isInside
      ? { step, edit: edit + 1 }
      : following && { step: following.index, edit: null };
    for (const name of next ? this.analysesInUse : []) this.analysis(name, next);
    for (const { index } of behind) link.peek("frame", track, index);
    link.peek("glossary");
    this.fetchSteps(forwards);
    if (!this.outline(track).finished) link.peek("outline", track, steps.length);
    link.peekChanges(track, distinct);
  }

  /** Asks for the frames of the next steps that change something, or for the passes to go on. */
  fetchSteps(count) {
    const { track, step, steps } = this.scene;
    const ahead = steps.filter(({ index, repeats }) => index > step && !repeats).slice(0, count);
    for (const { index } of ahead) this.link.peek("frame", track, index);
    if (ahead.length < count && !this.outline(track).finished)
      this.link.peek("outline", track, steps.length);
    return ahead;
  }
}

function advances(before, after) {
  return before?.track === after.track && before.step < after.step && after.edit === null;
}

function afterPaint() {
  return new Promise((done) => requestAnimationFrame(() => setTimeout(done, RASTER_MILLISECONDS)));
}

function editFrames(frame, { patches }, position) {
  const base = frame.patched(patches.slice(0, position));
  return [base.patched([patches[position]]), base];
}

function makeScene(track, step, edit, frame, base, fn, edits, difference) {
  const current = edits ? readEdit(edits[edit]) : null;
  return {
    track,
    step,
    edit,
    frame,
    base,
    fn,
    edits,
    current,
    touched: touchedBy(edits),
    ...difference,
  };
}

const touchedBy = remember((edits) => new Set(edits?.map((edit) => readEdit(edit).touches[0])));

export function readEdit([kind, text, reason, action, fn, touches]) {
  return { kind, text, reason, action, fn, touches };
}

// Asks the kernel, or the page's stand-in for it, and keeps the answers. A round trip takes longer
// than most answers do, so questions go in batches, of which the first few are answered.
import { Frame } from "./frame.js";

const BULKY = new Set(["frame", "chunk", "rival", "dominance", "liveness", "edits", "run"]);
const BATCH = 16;
const MOST_BULKY_KEPT = 48;
// An answer takes up to five times its length in memory, and a tab has 4 GB.
const MOST_BYTES_KEPT = 200e6;
const LONGEST_CHEAP = MOST_BYTES_KEPT / 20;

function revive([name], answer) {
  if (answer.failure) return name === "glossary" ? new Map() : answer;
  if (name === "glossary") return new Map(Object.entries(answer));
  if (name === "frame") return Frame.from(answer);
  return answer.frame ? { ...answer, frame: Frame.from(answer.frame) } : answer;
}

export class Link {
  /** `onAnswer` is called after each answer, to draw and to say what is wanted next. */
  constructor(model, onAnswer) {
    this.model = model;
    this.onAnswer = onAnswer;
    this.answers = new Map();
    this.bulky = new Map(); // lengths by key, the least recently used first
    this.inUse = new Set(); // the keys that the latest drawing peeked at
    this.changesKnown = 0; // grows as the lists of changes come in
    this.wanted = new Map(); // questions by key, the most urgent first
    this.errands = [];
    this.asking = null;
    this.painted = null; // a promise; reading a long answer would hold up the latest picture
    this.receive = this.receive.bind(this);
    model.on("msg:custom", this.receive);
    const opening = model.get("_opening");
    for (const [question, answer] of opening ? decode(opening) : [])
      this.keep(question, answer, opening.byteLength);
  }

  close() {
    this.model.off("msg:custom", this.receive);
  }

  /** Called before drawing, which peeks at all that it needs. */
  startAfresh() {
    this.wanted.clear();
    this.inUse.clear();
  }

  /** Calls `peekAhead`. What the picture lacks does not share a batch with what that asks for. */
  whenIdle(peekAhead) {
    const urgent = new Map(this.wanted);
    peekAhead();
    if (urgent.size) this.wanted = urgent;
  }

  /** Whether many answers like this one fit in memory, so that it pays to ask for them early. */
  isCheap(...question) {
    return !(this.bulky.get(JSON.stringify(question)) > LONGEST_CHEAP);
  }

  /** The answer, if it is here. If not, it is asked for in its turn. It may have a `failure`. */
  peek(...question) {
    const key = JSON.stringify(question);
    const length = this.bulky.get(key);
    if (this.bulky.delete(key)) this.bulky.set(key, length);
    this.inUse.add(key);
    if (!this.answers.has(key)) this.wanted.set(key, question);
    return this.answers.get(key);
  }

  /** Wants what each of these steps changed. Returns how many, from the first, are known. */
  peekChanges(track, steps) {
    const done = steps.findIndex(({ index }) => !this.known("changes", track, index));
    if (done < 0) return steps.length;
    for (const { index } of steps.slice(done, done + BATCH)) this.peek("changes", track, index);
    return done;
  }

  /** The answer, if it happens to be here. */
  known(...question) {
    return this.answers.get(JSON.stringify(question));
  }

  forget(...question) {
    this.answers.delete(JSON.stringify(question));
  }

  /** Asks once, ahead of everything else, and keeps nothing. The last argument may be bytes. */
  ask(...question) {
    const buffers = question.at(-1) instanceof ArrayBuffer ? [question.pop()] : [];
    return new Promise((resolve) => {
      this.errands.push({ questions: [question], buffers, resolve });
      this.pump();
    });
  }

  /** Sends the most urgent questions. The rest are dropped: who still cares will peek again. */
  pump() {
    const questions = [...this.wanted.values()].slice(0, BATCH);
    this.wanted.clear();
    if (this.asking) return;
    this.asking = this.errands.shift() ?? (questions.length ? { questions } : null);
    if (this.asking) this.model.send(this.asking.questions, undefined, this.asking.buffers ?? []);
  }

  async receive(questions, answers) {
    await this.painted;
    // Every display of a widget hears the answers to the others' questions.
    if (JSON.stringify(questions) !== JSON.stringify(this.asking?.questions)) return;
    const { resolve } = this.asking;
    this.asking = null;
    if (resolve) resolve(decode(answers[0]));
    else answers.forEach((bytes, i) => this.keep(questions[i], decode(bytes), bytes.byteLength));
    this.onAnswer();
  }

  keep(question, answer, length) {
    const key = JSON.stringify(question);
    this.answers.set(key, revive(question, answer));
    if (question[0] === "changes") this.changesKnown++;
    if (BULKY.has(question[0])) this.bulky.set(key, length);
    let total = [...this.bulky.values()].reduce((sum, each) => sum + each, 0);
    for (const [oldest, itsLength] of this.bulky) {
      if (this.bulky.size <= MOST_BULKY_KEPT && total <= MOST_BYTES_KEPT) break;
      if (oldest === key || this.inUse.has(oldest)) continue;
      total -= itsLength;
      this.bulky.delete(oldest);
      this.answers.delete(oldest);
    }
  }
}

function decode(bytes) {
  return JSON.parse(new TextDecoder().decode(bytes));
}

// Asks the kernel, or the page's stand-in for it, one question at a time, and keeps the answers.
import { Frame } from "./frame.js";

const BULKY = new Set(["frame", "chunk", "rival", "dominance", "liveness", "edits", "run"]);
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
    this.wanted = [];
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
    this.wanted = [];
    this.inUse.clear();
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
    if (!this.answers.has(key)) this.wanted.push(question);
    return this.answers.get(key);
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
      this.errands.push({ question, buffers, resolve });
      this.pump();
    });
  }

  /** Sends the most urgent question. The rest are dropped: who still cares will peek again. */
  pump() {
    const [question] = this.wanted;
    this.wanted = [];
    if (this.asking) return;
    this.asking = this.errands.shift() ?? (question ? { question } : null);
    if (this.asking) this.model.send(this.asking.question, undefined, this.asking.buffers ?? []);
  }

  async receive(question, buffers) {
    await this.painted;
    // Every display of a widget hears the answers to the others' questions.
    if (JSON.stringify(question) !== JSON.stringify(this.asking?.question)) return;
    const { resolve } = this.asking;
    this.asking = null;
    if (resolve) resolve(decode(buffers[0]));
    else this.keep(question, decode(buffers[0]), buffers[0].byteLength);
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

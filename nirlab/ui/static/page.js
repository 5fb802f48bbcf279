// Runs the explorer in an exported page, where a stand-in takes the place of the widget's model.
import { mount } from "./app.js";

const NOT_HERE = "this page does not hold that; a notebook works it out on demand";

class PageModel {
  constructor({ state, places, answers }) {
    this.state = { track: 0, step: 0, edit: null, function: null, selection: null, ...state };
    this.places = places;
    this.answers = answers;
    this.listeners = new Map();
  }

  get(name) {
    return this.state[name];
  }

  set(name, value) {
    this.state[name] = value;
  }

  save_changes() {}

  on(event, listener) {
    this.listeners.set(event, listener);
  }

  off(event) {
    this.listeners.delete(event);
  }

  /** There is no round trip to save, so only the first question is answered. */
  async send(questions) {
    const packed = this.answers[this.places[JSON.stringify(questions[0])]];
    const answer = packed ? unpack(packed) : JSON.stringify({ failure: NOT_HERE });
    const bytes = await new Response(answer).arrayBuffer();
    this.listeners.get("msg:custom")?.(questions, [new DataView(bytes)]);
  }
}

/** @param {string} packed gzip, in base64 */
function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
}

const data = JSON.parse(document.getElementById("nirlab-data").textContent);
mount(new PageModel(data), document.body, { offline: true }).root.focus();

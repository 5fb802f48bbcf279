// The player in an exported page, where a stand-in takes the place of the widget's model.
import { mount } from "./player.js";

const state = JSON.parse(document.getElementById("nirlab-data").textContent);
const listeners = {};
const model = {
  get: (name) => state[name],
  set(name, value) {
    state[name] = value;
    listeners[`change:${name}`]?.();
  },
  on: (event, listener) => (listeners[event] = listener),
  save_changes() {},
};
mount(model, document.body);
/** @type {HTMLElement} */ (document.querySelector(".nc")).focus();

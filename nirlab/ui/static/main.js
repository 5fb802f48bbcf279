// The widget's entry point.
import { mount } from "./app.js";
import { hideStill } from "./still.js";

export default {
  render({ model, el }) {
    hideStill(model, el);
    return mount(model, el, { offline: false }).close;
  },
};

// The player as a widget.
import { hideStill } from "../../ui/static/still.js";
import { mount } from "./player.js";

function render({ model, el }) {
  hideStill(model, el);
  return mount(model, el);
}

export default { render };

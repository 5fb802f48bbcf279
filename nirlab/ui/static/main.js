// The widget's entry point.
import { mount } from "./app.js";
import { hideStill } from "./still.js";

// Each widget loads this module anew. The copy that ran first has been compiled by now, and mounts
// sooner, so later widgets with the same source use that one.
const mounts = (globalThis[Symbol.for("nirlab.mounts")] ??= new Map());

export default {
  render({ model, el }) {
    hideStill(model, el);
    const source = model.get("_esm");
    if (!mounts.has(source)) mounts.set(source, mount);
    return mounts.get(source)(model, el, { offline: false }).close;
  },
};

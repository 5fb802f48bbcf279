import { element } from "./sketches.js";

/** Hides the still picture that `PicturedWidget` displays, for as long as `el` is on the page. */
export function hideStill(model, el) {
  const still = `.${model.get("_still")}`;
  const rule = `${still}, .jp-OutputArea-child:has(> * > ${still}) { display: none !important; }`;
  el.append(element("style", {}, rule));
}

// Saves a drawn graph as SVG, PNG or DOT.
import { icon } from "./dom.js";
import { build, element, h, svg } from "./sketches.js";

const PAINT =
  "fill fill-opacity stroke stroke-width stroke-dasharray opacity font-family font-size font-weight text-anchor text-decoration white-space display";
const LONGEST_SIDE = 16000; // Browsers refuse a larger bitmap.

/** The picture with its styles written in, so that it looks the same outside the page. */
function standalone(canvas) {
  const picture = build(canvas.whole());
  for (const control of picture.querySelectorAll(".nl-fold")) control.remove();
  picture.style.visibility = "hidden";
  canvas.el.append(picture);
  const elements = [...picture.querySelectorAll("*")];
  const looks = elements.map((node) => {
    const style = getComputedStyle(node);
    return PAINT.split(" ")
      .map((name) => `${name}:${plainColour(style.getPropertyValue(name))}`)
      .join(";");
  });
  const background = plainColour(getComputedStyle(canvas.el).backgroundColor);
  picture.remove();
  picture.removeAttribute("style");
  const names = new Map([...new Set(looks)].map((look, i) => [look, `s${i}`]));
  elements.forEach((node, i) => {
    for (const name of node.getAttributeNames())
      if (name.startsWith("data-")) node.removeAttribute(name);
    node.setAttribute("class", names.get(looks[i]));
  });
  const rules = [...names].map(([look, name]) => `.${name}{${look}}`).join("\n");
  const { x, y, width, height } = picture.viewBox.baseVal;
  const ground = svg("rect", { x, y, width, height, fill: background });
  picture.prepend(build(svg("style", {}, rules)), build(ground));
  picture.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  // XML has no way to write most control characters.
  const text = new XMLSerializer().serializeToString(picture).replace(/[^\P{Cc}\n]/gu, " ");
  return { blob: new Blob([text], { type: "image/svg+xml" }), width, height };
}

/** Drawing programs do not read the `color(srgb ...)` that mixing colours gives. */
function plainColour(value) {
  const [, ...parts] = /^color\(srgb (\S+) (\S+) ([^\s)]+)(?: \/ ([^)]+))?\)$/.exec(value) ?? [];
  const channels = parts.slice(0, 3).map((part) => Math.round(255 * Number(part)));
  return parts.length ? `rgba(${channels},${parts[3] ?? 1})` : value;
}

async function toPng({ blob, width, height }) {
  const image = element("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height));
  const bitmap = element("canvas", {
    width: Math.ceil(width * scale),
    height: Math.ceil(height * scale),
  });
  bitmap.getContext("2d").drawImage(image, 0, 0, bitmap.width, bitmap.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => bitmap.toBlob(resolve));
}

function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** `kind` is "cfg" or "dominators". */
export function saveMenu(store, kind, getCanvas) {
  async function save(format) {
    const { track, step, edit, fn } = store.scene;
    const name = `${kind}-step${step}.${format}`;
    menu.open = false;
    if (format !== "dot") {
      const picture = standalone(getCanvas());
      return download(format === "svg" ? picture.blob : await toPng(picture), name);
    }
    const answer = await store.link.ask(
      "dot",
      track,
      edit === null ? store.scene.steps[step].shown : step,
      edit,
      fn.id,
      kind,
    );
    if (answer.failure) store.set({ message: answer.failure });
    else download(new Blob([answer.text]), name);
  }

  const formats = store.offline ? ["svg", "png"] : ["svg", "png", "dot"];
  const choices = formats.map((format) =>
    h("button.nl-button", { onclick: () => save(format) }, format.toUpperCase()),
  );
  const summary = h(
    "summary.nl-button",
    { "data-help": "Save the graph", "aria-label": "Save the graph" },
    icon("save"),
  );
  const menu = element("details.nl-save", {}, summary, h("div.nl-menu", {}, choices));
  return menu;
}

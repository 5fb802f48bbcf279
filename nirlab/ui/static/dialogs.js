// The help sheet, and the box to paste or drop a dump into.
import { button, icon, remember } from "./dom.js";
import { element, h, put } from "./sketches.js";
import { SIGNS } from "./compare.js";
import { STATES } from "./timeline.js";

// Jupyter's server closes the connection on a message of more than 10 MB.
const MOST_PASTED_BYTES = 8 << 20;
const TOO_LARGE = "That is more than 8 MB. Give its path to nirlab.explore instead.";

function helpSheet(table) {
  const sections = Object.entries(table).map(([heading, entries]) =>
    h(
      "section",
      {},
      h("h3", {}, heading),
      entries.map(([, keys, words]) =>
        h(
          "div.nl-key",
          {},
          h(
            "span",
            {},
            keys.split(" ").map((key) => h("kbd", {}, key)),
          ),
          words,
        ),
      ),
    ),
  );
  const signs = [
    ...Object.entries(SIGNS).map(([mark, sign]) => [
      h("span.nl-count", { class: `is-${mark}` }, sign),
      `An instruction that was ${mark}`,
    ]),
    ["!", "A fault that validation found"],
    ["- - -", "A back edge, to the top of a loop"],
    ...Object.values(STATES)
      .slice(0, 3)
      .map(([sign, words]) => [sign, `An analysis that a pass ${words}`]),
    ["%?", "A value that is built, but not inserted yet"],
  ];
  const legend = h(
    "section",
    {},
    h("h3", {}, "Signs"),
    signs.map(([sign, words]) => h("div.nl-key", {}, h("span", {}, sign), words)),
  );
  return h("div.nl-help", {}, sections, legend);
}

function pasteBox(store, root) {
  const area = element("textarea", {
    placeholder: "Paste NIR text or a Mesa log here, or drop a file.",
    "aria-label": "A dump",
    spellcheck: "false",
  });
  const status = element("pre.nl-fault", { role: "alert" });

  async function open(blob, name) {
    store.set({ dialog: "paste" });
    if (blob.size > MOST_PASTED_BYTES) return void put(status, TOO_LARGE);
    const bytes = await blob.arrayBuffer();
    const failure = await store.command("open", name, bytes);
    put(status, failure);
    if (failure) return;
    area.value = "";
    root.focus({ preventScroll: true });
    store.set({ dialog: null });
  }

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  root.addEventListener(
    "dragover",
    (event) => hasFiles(event) && (event.preventDefault(), event.stopPropagation()),
  );
  root.addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    open(file, file.name);
  });
  const go = button("Open", null, () => open(new Blob([area.value]), "pasted text"), {
    class: "is-primary",
  });
  return { el: element("div.nl-paste", {}, h("h3", {}, "Open a dump"), area, status, go), area };
}

export function dialogView(store, root, table) {
  const paste = !store.offline && pasteBox(store, root);
  const dismiss = () => store.set({ dialog: null });
  const el = element("div.nl-backdrop", {
    hidden: true,
    onclick: (event) => event.target === el && dismiss(),
  });

  const draw = remember((name, isEmpty) => {
    el.hidden = !name;
    const close = !isEmpty && button(icon("close"), "Close (Esc)", dismiss, { class: "nl-close" });
    put(
      el,
      name &&
        h(
          "div.nl-dialog",
          { role: "dialog" },
          close,
          name === "help" ? helpSheet(table) : paste.el,
        ),
    );
    if (name === "paste" && !isEmpty) paste.area.focus({ preventScroll: true });
  });

  function update() {
    const isEmpty = store.catalog?.tracks?.length === 0;
    draw(isEmpty ? "paste" : store.ui.dialog, isEmpty);
  }

  return { el, update };
}

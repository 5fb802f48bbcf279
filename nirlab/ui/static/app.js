// Puts the views together: all of them as the explorer, or one on its own.
import { remember } from "./dom.js";
import { element, h, patch, put } from "./sketches.js";
import { Store } from "./store.js";
import { bindings, listenToKeys } from "./keys.js";
import { captionView } from "./caption.js";
import { cfgView } from "./cfg.js";
import { dialogView } from "./dialogs.js";
import { dominatorView } from "./dominance.js";
import { inspectorView } from "./inspector.js";
import { listenToPointer } from "./pointer.js";
import { listingView } from "./listing.js";
import { livenessView } from "./liveness.js";
import { passView } from "./passes.js";
import { renumberingView } from "./renumbering.js";
import { runView } from "./run.js";
import { sourceOf, sourceView } from "./source.js";
import { timelineView } from "./timeline.js";
import { toolbarView } from "./toolbar.js";

/**
 * A view has an element, and an `update` that reads the store and draws what has changed.
 * @type {Record<string, [string, (store: Store) => any]>}
 */
const VIEWS = {
  cfg: ["Graph", cfgView],
  listing: ["Listing", listingView],
  source: ["Source", sourceView],
  dominators: ["Dominators", dominatorView],
  liveness: ["Live sets", livenessView],
  run: ["Run", runView],
  passes: ["Passes", passView],
  metadata: ["Metadata", timelineView],
};

/** Shows one of several views; `store.ui[name]` says which. Hidden views cost nothing. */
function tabs(store, name, kinds) {
  const views = Object.fromEntries(kinds.map((kind) => [kind, VIEWS[kind][1](store)]));
  const bar = element("div.nl-tabs", { role: "tablist" });
  const controls = element("span");
  const el = element(
    "div.nl-pane",
    { class: `nl-${name}` },
    h("div.nl-tab-bar", {}, bar, controls),
    Object.values(views).map((view) => view.el),
  );
  const draw = remember((shown) => {
    const tab = (kind) =>
      h(
        "button",
        {
          role: "tab",
          "aria-selected": String(kind === shown),
          onclick: () => store.set({ [name]: kind }),
        },
        VIEWS[kind][0],
      );
    put(bar, kinds.map(tab));
    put(controls, views[shown].canvas?.controls);
    for (const kind of kinds) views[kind].el.hidden = kind !== shown;
  });

  function update() {
    const shown = store.ui[name] ?? kinds[0];
    draw(shown);
    views[shown].update();
  }

  return { el, update, views };
}

function explorer(store, root) {
  const caption = captionView(store);
  const passes = passView(store);
  const main = tabs(store, "main", ["cfg", "listing"]);
  const source = tabs(store, "origin", ["source"]);
  const upper = tabs(store, "upper", ["dominators"]);
  const lower = tabs(store, "lower", ["liveness", "run"]);
  const [renumbering, inspector, timeline] = [renumberingView, inspectorView, timelineView].map(
    (make) => make(store),
  );
  main.el.append(renumbering.el, inspector.el);
  const side = element("div.nl-side-panels", {}, upper.el, lower.el);
  const el = [
    caption.el,
    h("div.nl-body", {}, h("div.nl-left", {}, source.el, passes.el), main.el, side),
    timeline.el,
  ];

  function update() {
    const { scene, ui } = store;
    const isAlone =
      scene.steps.length === 1 && store.outline().finished && store.catalog.tracks.length === 1;
    side.hidden = Boolean(ui.isWide) || (ui.main === "listing" && Boolean(ui.isSplit));
    root.classList.toggle("is-alone", isAlone);
    source.el.hidden = !sourceOf(store);
    root.classList.toggle("has-source", !source.el.hidden);
    if (!source.el.hidden) source.update();
    // The strips come first, so that the graph knows how much room it has.
    const views = [caption, renumbering, inspector, timeline, passes, main];
    for (const view of side.hidden ? views : [...views, upper, lower]) view.update();
  }

  const { cfg } = main.views;
  return { el, update, cfg, canvas: cfg.canvas };
}

function single(store, kind) {
  const view = VIEWS[kind][1](store);
  const extras = ["cfg", "listing", "liveness"].includes(kind) ? [inspectorView(store)] : [];
  const update = () => [...extras, view].forEach((each) => each.update());
  const el = element(
    "div.nl-pane",
    {},
    view.el,
    extras.map((extra) => extra.el),
  );
  return { el, update, cfg: kind === "cfg" ? view : null, canvas: view.canvas };
}

export function mount(model, parent, options) {
  const store = new Store(model, options);
  const kind = model.get("kind");
  const attributes = { tabindex: 0, "data-lm-suppress-shortcuts": "true", "data-kind": kind };
  const root = element("div.nl", {
    ...attributes,
    role: "application",
    "aria-label": `nirlab ${kind}`,
  });
  const toolbar = toolbarView(store, root, kind === "explorer");
  const body = kind === "explorer" ? explorer(store, root) : single(store, kind);
  if (kind !== "explorer" && body.canvas) toolbar.el.append(body.canvas.controls);
  const table = bindings(store, { root, toolbar, cfg: body.cfg, canvas: () => body.canvas });
  const dialog = dialogView(store, root, table);
  const failure = element("pre.nl-failure", { role: "alert", hidden: true });
  const waiting = element("div.nl-waiting");
  put(root, toolbar.el, failure, h("div.nl-content", {}, body.el), waiting, dialog.el);
  listenToKeys(store, root, table);
  listenToPointer(store, root);

  function update() {
    const hadFocus = root.contains(document.activeElement);
    const hasTracks = store.catalog?.tracks?.length > 0;
    failure.hidden = !store.failure;
    patch(failure, store.failure);
    root.classList.toggle("has-failed", Boolean(store.failure));
    root.classList.toggle("is-waiting", hasTracks && store.isWaiting && !store.failure);
    root.classList.toggle("is-empty", !store.scene);
    const { done, total } = store.progress ?? {};
    const reading = total && [
      `Reading dump ${done + 1} of ${total} `,
      h("progress", { value: done, max: total }),
    ];
    if (store.isWaiting)
      put(waiting, reading || (store.offline ? "Unpacking…" : "Waiting for the kernel…"));
    if (hasTracks) toolbar.update();
    if (store.scene && !store.isWaiting) body.update();
    dialog.update();
    const { step, edit } = store.scene ?? {};
    Object.assign(root.dataset, { step: step ?? "", edit: edit ?? "" });
    // Drawing may have replaced the button that had the keys.
    if (hadFocus && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  const resize = () =>
    root.style.setProperty("--nl-height", model.get("height") ? `${model.get("height")}px` : "");
  model.on("change:height", resize);
  resize();
  store.views.push({ update });
  parent.append(root);
  store.update();
  const close = () => {
    store.close();
    model.off("change:height", resize);
  };
  return { root, close };
}

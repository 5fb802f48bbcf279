// The row of controls at the top.
import { button, icon, remember, toggleFullScreen } from "./dom.js";
import { build, element, h, patch, put } from "./sketches.js";
import { jump, move, togglePlay } from "./moves.js";
import { searchBox } from "./search.js";

function toggleTheme(root) {
  const [red] = getComputedStyle(root).backgroundColor.match(/\d+/);
  document.documentElement.dataset.theme = Number(red) < 128 ? "light" : "dark";
}

async function blame(store) {
  if (store.ui.blame?.isRunning) return;
  const { track } = store.at;
  let answer = { reached: 0 };
  while (answer.reached !== undefined) {
    const text = `Checked as far as step ${answer.reached} `;
    const running = { step: null, isRunning: true, reached: answer.reached, text };
    store.set({ blame: running });
    answer = await store.link.ask(store.offline ? "blame" : "blaming", track);
    // Stopping throws the answer away, and so does a move to another shader.
    if (store.ui.blame !== running) return;
  }
  if (answer.failure) return store.set({ blame: null, message: answer.failure });
  if (answer.step !== null)
    store.go({ step: answer.step, selection: answer.value, function: answer.function });
  store.set({ blame: answer, reveal: { id: store.at.selection } });
}

/** `isWhole` is false for a single view, which has only the stepping buttons. */
export function toolbarView(store, root, isWhole) {
  const play = build(
    button("", "Play or pause (space)", () => togglePlay(store), { class: "nl-play" }),
  );
  const position = element("span.nl-position");
  const pickers = element("span.nl-pickers");
  const blaming = build(
    button("Blame", "Find the first pass that changes what the shader computes (b)", () =>
      blame(store),
    ),
  );
  const search = searchBox(store, root);
  const stepping = [
    isWhole && button(icon("first"), "First (Home)", () => jump(store, false)),
    button(icon("back"), "Back (←)", () => move(store, -1)),
    button(icon("forward"), "Forward (→)", () => move(store, 1)),
    isWhole && [button(icon("last"), "Last (End)", () => jump(store, true)), play],
  ];
  const tools = [
    search.el,
    blaming,
    !store.offline &&
      button(icon("paste"), "Paste or drop a dump", () => store.set({ dialog: "paste" })),
    store.offline && button(icon("theme"), "Light or dark", () => toggleTheme(root)),
    button(icon("side"), "Show or hide the side panels (t)", () =>
      store.set({ isWide: !store.ui.isWide }),
    ),
    button(icon("screen"), "Full screen (F)", () => toggleFullScreen(root)),
    button("?", "Keys and signs (?)", () => store.set({ dialog: "help" })),
  ];
  const el = element(
    "div.nl-toolbar",
    {},
    h("span.nl-stepping", {}, stepping),
    position,
    pickers,
    isWhole && h("span.nl-tools", {}, tools),
  );

  const drawPickers = remember((tracks, track, functions, fn) => {
    const option = (value, text, chosen) =>
      h("option", { value, selected: value === chosen }, text);
    const picker = (name, label, options) => {
      const onchange = ({ target }) => {
        store.go({ [name]: Number(target.value), selection: null });
        root.focus({ preventScroll: true });
      };
      return h("select", { onchange, "aria-label": label }, options);
    };
    const groups = [...Map.groupBy(tracks.keys(), (i) => tracks[i].group)].map(
      ([label, members]) => {
        const options = members.map((i) => option(i, tracks[i].title || "shader", track));
        return label ? h("optgroup", { label }, options) : options;
      },
    );
    const names = JSON.parse(functions).map(([id, name]) => option(id, name, fn));
    put(
      pickers,
      tracks.length > 1
        ? picker("track", "Shader", groups)
        : isWhole && h("span.nl-dim.nl-title", {}, tracks[0].title),
      names.length > 1 && picker("function", "Function", names),
    );
  });
  const drawPlay = remember((isPlaying) => put(play, icon(isPlaying ? "pause" : "play")));

  function update() {
    const { scene, at, catalog } = store;
    const { steps, finished } = store.outline();
    const name = isWhole
      ? ""
      : ` ${steps[at.step]?.name ?? ""}${at.edit === null ? "" : `, edit ${at.edit + 1}`}`;
    patch(position, `${at.step} / ${Math.max(steps.length - 1, 0)}${finished ? "" : "…"}${name}`);
    blaming.hidden = steps.length < 2 || store.model.get("blame") === false;
    drawPlay(Boolean(store.ui.playing));
    const functions = JSON.stringify(
      scene?.frame.functions.map(({ id, name }) => [id, name]) ?? [],
    );
    drawPickers(catalog.tracks, at.track, functions, scene?.fn?.id);
  }

  return { el, update, search: search.focus, blame: () => blame(store) };
}

// The keyboard. One table both binds the keys and fills the help sheet.
import { toggleFullScreen } from "./dom.js";
import {
  idsInOrder,
  isSkipping,
  jump,
  move,
  nextChange,
  selectAmong,
  stepInside,
  stepOut,
  togglePlay,
} from "./moves.js";

const PAN = { w: [0, 90], a: [90, 0], s: [0, -90], d: [-90, 0] };
const sign = (second) => (second ? -1 : 1);

/** Pins the node in a colour of its own, or unpins it. */
export function togglePin(store, id) {
  const pins = store.ui.pins ?? [];
  if (id !== null)
    store.set({ pins: pins.includes(id) ? pins.filter((pin) => pin !== id) : [...pins, id] });
}

/** Goes through a node's operands or uses, one more at each press. */
function visit(store, kind, relatives) {
  const { tour } = store.ui;
  const from =
    tour?.kind === kind && tour.at === store.at.selection ? tour.from : store.at.selection;
  selectAmong(store, [...new Set(relatives(from))], 1);
  store.ui.tour = { kind, from, at: store.at.selection };
}

/**
 * By heading: the keys, how the sheet shows them, what they do, and the action. An action gets the
 * position of the key that was pressed, and the event.
 * @returns {Record<string, [string, string, string, (which: number, event: KeyboardEvent) => any][]>}
 */
export function bindings(store, { root, cfg, canvas, toolbar }) {
  const flip = (name) => store.set({ [name]: !store.ui[name] });
  const frame = () => store.scene.frame;
  const rows = () => idsInOrder(store.scene).filter((id) => frame().rows.has(id));
  const blocks = () =>
    frame()
      .blocksOf(store.scene.fn)
      .map((block) => block.id);
  const home = () => frame().places.get(store.at.selection)?.block?.id;
  const row = () => frame().blocks.get(store.at.selection)?.rows[0];
  const escape = () => (store.at.selection === null ? stepOut(store) : store.select(null));
  return {
    Step: [
      [
        "ArrowRight ArrowLeft PageDown PageUp",
        "← →",
        "Back, forward (or Page Up, Down); with Shift, by progress or action",
        (which, event) => move(store, sign(which % 2), event.shiftKey),
      ],
      [
        "ArrowDown ArrowUp",
        "↓ ↑",
        "Into the pass, out of it",
        (up) => (up ? stepOut : stepInside)(store),
      ],
      ["Home End", "Home End", "First, last", (end) => jump(store, Boolean(end))],
      ["Space", "Space", "Play or pause", () => togglePlay(store)],
      ["i", "i", "Skip passes without progress", () => store.set({ skipping: !isSkipping(store) })],
      ["b", "b", "Blame", () => toolbar.blame()],
    ],
    Select: [
      ["n N", "n N", "Next change, previous", (back) => nextChange(store, sign(back))],
      [
        "j k",
        "j k",
        "Next instruction, previous",
        (back) => (row() ? store.select(row()) : selectAmong(store, rows(), sign(back))),
      ],
      [
        "J K",
        "J K",
        "Next block, previous",
        (back) => selectAmong(store, blocks(), sign(back), home()),
      ],
      [
        "o",
        "o",
        "Each operand's definition in turn",
        () => visit(store, "o", (id) => frame().rows.get(id)?.srcs ?? []),
      ],
      [
        "u",
        "u",
        "Each use in turn",
        () =>
          visit(store, "u", (id) =>
            frame()
              .usersOf(id)
              .map((user) => user.id),
          ),
      ],
      [
        "p",
        "p",
        "Pin a value in its own colour (or Shift-click)",
        () => togglePin(store, store.at.selection),
      ],
      ["/", "/", "Search", () => toolbar.search()],
      ["Escape", "Esc", "Clear the selection", escape],
    ],
    Look: [
      [
        "g l",
        "g l",
        "Graph, listing",
        (listing) => store.set({ main: listing ? "listing" : "cfg" }),
      ],
      [
        "x r",
        "x r",
        "Listing: side by side, live ranges",
        (ranges) => flip(ranges ? "hasRanges" : "isSplit"),
      ],
      [
        "+ = -",
        "+ −",
        "Zoom (or Ctrl and the wheel)",
        (which) => canvas()?.zoom(which === 2 ? 0.8 : 1.25),
      ],
      ["w a s d", "w a s d", "Pan (or drag)", (_, { key }) => canvas()?.pan(...PAN[key])],
      [
        "f F",
        "f F",
        "Fit, full screen",
        (full) => (full ? toggleFullScreen(root) : canvas()?.fit()),
      ],
      ["z", "z", "Fold or unfold at the selection", () => cfg?.fold()],
      ["[ ]", "[ ]", "Fold all, unfold all", (open) => cfg?.foldAll(!open)],
      ["t", "t", "Show or hide the side panels", () => flip("isWide")],
      ["?", "?", "This sheet", () => store.set({ dialog: "help" })],
    ],
  };
}

export function listenToKeys(store, root, table) {
  root.addEventListener("keydown", (event) => {
    const { target } = event;
    const key = event.key === " " ? "Space" : event.key;
    const isTyping = target.matches("input, textarea, select");
    if (key === "Escape" && (isTyping || store.ui.dialog)) {
      event.stopPropagation();
      root.focus({ preventScroll: true });
      return store.set({ dialog: null });
    }
    const isPress = key === "Space" && target.matches("button:focus-visible, summary");
    if (isTyping || isPress || event.ctrlKey || event.metaKey || event.altKey) return;
    const entry = Object.values(table)
      .flat()
      .find(([keys]) => keys.split(" ").includes(key));
    // A step that cannot be read has no scene, and one must still be able to step past it.
    if (!entry || (!store.scene?.fn && !table.Step.includes(entry))) return;
    event.preventDefault();
    event.stopPropagation();
    if (store.ui.dialog) store.set({ dialog: null });
    else entry[3](entry[0].split(" ").indexOf(key), event);
  });
}

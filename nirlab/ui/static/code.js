// A row's text as coloured pieces, with its operands linked to what defines them.
import { classes, h } from "./sketches.js";

const TOKEN = /(\s*\/\/.*$)|(%(?:\d+|\?)|\br\d+\b)|\b(b\d+)\b|(\b0x[\da-f]+\b|-?\b\d+\.\d+\b)/g;
const OPERATION = /^(?:\(\w+\))?(@?[A-Za-z_]\w*)/;

/** @typedef {{text: string, class?: string, id?: number, word?: string}} Piece */

/** Leaves out what a graph has no room for: comments, a pointer's type, and the usual indices. */
export function brief(text) {
  return text
    .replace(/ {2}\/\/ &.*$/, "")
    .replace(/^(deref_\w+ .*?) \([a-z_|]+ [^()]*\)( .*)?$/, "$1")
    .replace(/, (access=none|wrmask=x)(?=[,)])/g, "")
    .replace(/\((access=none|wrmask=x)(, |(?=\)))/, "(")
    .replace(/ \(\)$/, "")
    .replace(/^load_const \(0x[\da-f]+ = (.*)\)$/, "load_const ($1)")
    .replace(/^load_const \(.*\) = (\(.*\))$/, "load_const $1")
    .replace(/\b0x0+(?=[\da-f])/g, "0x")
    .replace(/(\.\d+?)0+\b/g, "$1");
}

/**
 * @param {import("./frame.js").Row} row
 * @param {import("./frame.js").Frame} frame
 * @returns {Piece[]} what stands to the right of the `=`
 */
export function pieces(row, frame, text = row.text) {
  const found = [];
  const [start, word] = /^r\d+\b/.test(text) ? [] : (OPERATION.exec(text) ?? []);
  if (word) found.push({ text: start, class: "nl-op", word });
  let at = start?.length ?? 0;
  for (const match of text.matchAll(TOKEN)) {
    if (match.index < at) continue;
    const [token, comment, value, block] = match;
    found.push({ text: text.slice(at, match.index) });
    at = match.index + token.length;
    if (value) found.push(operand(token, row, frame));
    else if (block) found.push({ text: token, class: "nl-ref", id: target(token, row, frame) });
    else found.push({ text: token, class: comment ? "nl-comment" : "nl-number" });
  }
  found.push({ text: text.slice(at) });
  return found.filter((piece) => piece.text);
}

function operand(text, row, frame) {
  const id = row.srcs.find((src) => frame.rows.get(src)?.label.split(".")[0] === text);
  return id ? { text, class: "nl-value", id } : { text, class: "nl-unbound" };
}

function target(label, row, frame) {
  const near = row.from ?? frame.places.get(row.id)?.block?.succs ?? [];
  return near.find((id) => frame.blocks.get(id)?.label === label);
}

/** Cuts pieces to a number of characters. */
export function truncate(all, most) {
  if (all.reduce((sum, piece) => sum + piece.text.length, 0) <= most) return all;
  let room = most - 1;
  const kept = all.map((piece) => {
    const text = piece.text.slice(0, Math.max(room, 0));
    room -= piece.text.length;
    return { ...piece, text };
  });
  return [...kept, { text: "…" }];
}

/** Makes an element of each piece. `make` is `h` or `svg`, and `tag` suits it. */
export function spans(store, all, make = h, tag = "span") {
  return all.map(({ text, id, word, class: name }) => {
    if (!name || !text) return text;
    const attributes = { class: classes(name, id && tint(store, id)), "data-id": id };
    return make(tag, { ...attributes, "data-word": word }, text);
  });
}

/** The class for a node that is selected, or pinned in a colour of its own. */
export function tint(store, id) {
  const pin = store.ui.pins?.indexOf(id) ?? -1;
  if (pin >= 0) return `is-pinned is-pin${pin % 4}`;
  return id === store.at.selection ? "is-selected" : null;
}

/** A name that selects its node. */
export function chip(store, id, text = store.scene.frame.name(id), attributes = {}) {
  const names = classes(attributes.class, tint(store, id));
  return h("button.nl-chip", { type: "button", "data-id": id, ...attributes, class: names }, text);
}

/** A sentence in which `backticks` mark code. */
export function prose(text) {
  return text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));
}

/** The classes that a row has in every view. */
export function rowClasses(store, row, mark) {
  const { selection } = store.at;
  const { frame, current } = store.scene;
  const line = frame.rows.get(selection)?.line;
  return classes(
    mark && `is-${mark}`,
    row.id === selection && "is-chosen",
    row.srcs.includes(selection) && "is-user",
    line && row.line === line && "is-same-line",
    current?.touches[0] === row.id && "is-subject",
    faultsOf(frame, row.id).length && "is-faulty",
  );
}

/** @returns {string[]} */
export function faultsOf(frame, id) {
  const faults = frame.lazy("faults", () => Map.groupBy(frame.faults, ([node]) => node));
  return (faults.get(id) ?? []).map(([, message]) => message);
}

export function fullText({ shape, label, text }) {
  return label ? `${shape} ${label} = ${text}` : text;
}

// One moment of a film: what the frames so far add up to, and how that is drawn.
import { classes, h, svg } from "../../ui/static/sketches.js";

const ROW_HEIGHT = 18;
const TITLE_HEIGHT = 30;
const MOST_CHARS = 46;

// A role never shows by colour alone.
export const SIGNS = { current: "▶", input: "○", within: "▪", result: "◆" };

/** @returns {any} */
export function sceneAt(film, step) {
  const cells = film.rows.map(() => []);
  const [lines, parents, spent] = [{}, {}, new Set()];
  let before = {};
  for (const [position, frame] of film.frames.slice(0, step + 1).entries()) {
    if (position === step) before = { ...lines };
    for (const [row, column, text] of frame.cells ?? []) cells[row][column] = text;
    for (const edge of frame.spent ?? []) spent.add(String(edge));
    Object.assign(lines, frame.lines);
    Object.assign(parents, frame.parents);
  }
  const frame = { marks: {}, edges: [], cells: [], parents: {}, ...film.frames[step] };
  return { film, frame, cells, lines, before: step ? before : lines, parents, spent, step };
}

function shorten(text) {
  return text.length > MOST_CHARS ? `${text.slice(0, MOST_CHARS - 1)}…` : text;
}

function box(scene, place, lines, onPick) {
  const { key, w, h: height } = place;
  const [role, label] = [scene.frame.marks[key], scene.film.labels[key]];
  const old = new Set(scene.before[key]);
  const row = (text, i) => {
    const y = TITLE_HEIGHT - 2 + i * ROW_HEIGHT;
    const fresh = { x: 4, y, width: w - 8, height: ROW_HEIGHT, rx: 3 };
    return [
      !old.has(text) && svg("rect.nc-fresh", fresh),
      svg("text.nc-code", { x: 11, y: y + 14 }, shorten(text)),
    ];
  };
  const isCut = [label, ...lines].some((text) => text.length > MOST_CHARS);
  const draw = () =>
    svg(
      "g",
      { "data-node": label, "data-role": role, onclick: onPick && (() => onPick(key)) },
      isCut && svg("title", {}, [label, ...lines].join("\n")),
      svg("rect.nc-frame", { width: w, height, rx: 7 }),
      svg("text.nc-name", { x: w / 2, y: 20 }, shorten(label)),
      role && svg("text.nc-sign", { x: 5, y: 19 }, SIGNS[role]),
      lines.map(row),
    );
  return { ...place, class: "nc-node", draw };
}

export function graphPicture(scene, onPick) {
  const { graph, labels } = scene.film;
  const lit = new Set(scene.frame.edges.map(String));
  const edges = graph.edges.map(({ from, to, back, points, tip }) => {
    const key = String([from, to]);
    const names = classes(
      back && "is-back",
      lit.has(key) && "nc-lit",
      scene.spent.has(key) && "nc-spent",
    );
    return { points, tip, from: labels[from], to: labels[to], class: names };
  });
  const boxes = graph.boxes.map((place) => box(scene, place, scene.lines[place.key] ?? [], onPick));
  return { ...graph, boxes, edges };
}

export function treePicture(scene, onPick) {
  const { tree, labels } = scene.film;
  const places = new Map(tree.boxes.map((place) => [place.key, place]));
  const edges = Object.entries(scene.parents).map(([node, parent]) => {
    const [above, below] = [places.get(parent), places.get(Number(node))];
    // A guess that is still too deep may stand beside or below its child.
    const isAbove = above.y < below.y;
    const start = [above.x + above.w / 2, above.y + above.h];
    const end = [below.x + below.w / 2, isAbove ? below.y : below.y + below.h];
    const bend = isAbove ? [] : [[(start[0] + end[0]) / 2, Math.max(start[1], end[1]) + 16]];
    const names = classes(scene.step > 0 && node in scene.frame.parents && "nc-lit");
    return { points: [start, ...bend, end], from: labels[parent], to: labels[node], class: names };
  });
  const boxes = tree.boxes.map((place) => {
    const isWaiting = place.key > 0 && !(place.key in scene.parents);
    return {
      ...box(scene, place, [], onPick),
      class: classes("nc-node", isWaiting && "nc-waiting"),
    };
  });
  return { ...tree, boxes, edges };
}

export function table(scene, onPick) {
  const { film, frame } = scene;
  const written = new Set(
    scene.step ? frame.cells.map(([row, column]) => String([row, column])) : [],
  );
  const isByNode = String(film.rows) === String(film.labels);
  const row = (name, r) =>
    h(
      "tr",
      { "data-role": isByNode && frame.marks[r], onclick: onPick && (() => onPick(r)) },
      h("th", { scope: "row" }, name),
      film.columns.slice(1).map((_, c) => {
        const names = classes(written.has(String([r, c])) && "nc-written");
        return h("td", { class: names }, scene.cells[r][c]);
      }),
    );
  const head = h(
    "tr",
    {},
    film.columns.map((name) => h("th", { scope: "col" }, name)),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, film.rows.map(row)));
}

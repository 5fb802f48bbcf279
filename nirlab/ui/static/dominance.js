// The dominator tree, and what a block's place in it means for the others.
import { derived, plural, remember } from "./dom.js";
import { classes, element, patch, svg } from "./sketches.js";
import { Canvas } from "./canvas.js";
import { saveMenu } from "./saving.js";
import { MOST_BLOCKS_UNFOLDED } from "./structure.js";
import { validityNote } from "./validity.js";

const NODE = { h: 22, char: 7.5, padding: 16, across: 10, down: 13 };

const linked = derived(({ blocks }) => {
  const entries = blocks.map(([id, idom, frontier]) => [id, { id, idom, frontier, children: [] }]);
  const tree = new Map(entries);
  for (const node of tree.values()) tree.get(node.idom)?.children.push(node);
  return tree;
});

/** An answer about dominance as a map from each block to its `idom`, `children` and `frontier`. */
export function treeOf(dominance) {
  return dominance?.blocks ? linked(dominance) : new Map();
}

function subtree(root) {
  const nodes = [root];
  for (const node of nodes) for (const child of node.children) nodes.push(child);
  return nodes;
}

/** Which blocks are dominators of the block `id`, which it dominates, and its frontier. */
export function dominanceRoles(dominance, id) {
  const tree = treeOf(dominance);
  const roles = new Map();
  if (!tree.has(id)) return roles;
  for (const node of subtree(tree.get(id)).slice(1)) roles.set(node.id, "dominated");
  for (let at = tree.get(id).idom; at; at = tree.get(at).idom) roles.set(at, "dominator");
  for (const join of tree.get(id).frontier) roles.set(join, "frontier");
  return roles;
}

export function dominatorView(store) {
  const tools = [saveMenu(store, "dominators", () => canvas)];
  const canvas = new Canvas("The dominator tree", { readable: [0.85, 1.15], refits: true, tools });
  const note = validityNote(store, "dominance", "staleTree");
  const remark = element("div.nl-remark");
  const el = element("div.nl-view.nl-dominators", {}, note.el, canvas.el, remark);
  let last = null;
  store.readers.dominance = treeOf;

  const prune = remember((dominance, stale, home) =>
    around(treeOf(dominance), treeOf(stale), home),
  );

  const draw = remember((frame, dominance, stale, home, selection) => {
    el.classList.toggle("is-loading", !dominance);
    if (!dominance) return;
    const [tree, old] = [treeOf(dominance), treeOf(stale)];
    const isLarge = tree.size > MOST_BLOCKS_UNFOLDED;
    const shown = isLarge ? prune(dominance, stale, home) : tree;
    const chosen = frame.places.get(selection)?.block?.id;
    const roles = dominanceRoles(dominance, selection);
    const picture = drawTree(frame, shown, old, { roles, chosen, isPart: isLarge });
    const focus = picture.boxes.find((box) => box.key === home);
    const sights = focus ? [withNeighbours(focus)] : [];
    if (last !== shown) canvas.show(picture, { hold: isLarge ? null : chosen, sights });
    else {
      canvas.restyle(picture);
      if (focus) canvas.reveal(sights[0]);
    }
    last = shown;
    const part = isLarge && `The part around ${frame.name(focus?.key ?? picture.boxes[0].key)}`;
    patch(remark, dominance.failure ?? stale?.failure ?? (stale ? differences(tree, old) : part));
  });

  function update() {
    const { scene, at, focusBlock } = store;
    note.update();
    const [dominance, stale] = [store.analysis("dominance"), note.stale("dominance")];
    draw(scene.frame, dominance, stale, focusBlock?.id, at.selection);
  }

  return { el, update, canvas };
}

/**
 * The roots, and the children of `home` and of its dominators, which include its frontier. Blocks
 * that the `old` tree has elsewhere are kept too. A node's `hidden` counts the children left out.
 */
function around(tree, old, home) {
  const all = [...tree.values()];
  const isMisplaced = ({ id, idom }) => old.size > 0 && old.get(id)?.idom !== idom;
  const open = new Set();
  for (const start of [home, all[0].id, ...all.filter(isMisplaced).map(({ idom }) => idom)]) {
    for (let at = start; tree.has(at) && !open.has(at); at = tree.get(at).idom) open.add(at);
  }
  const kept = all.filter(({ idom }) => !idom || open.has(idom));
  const part = new Map(kept.map((node) => [node.id, { ...node, children: [] }]));
  for (const node of part.values()) {
    part.get(node.idom)?.children.push(node);
    if (!open.has(node.id)) node.hidden = tree.get(node.id).children.length;
  }
  return part;
}

function withNeighbours({ x, y, w, h }) {
  const level = NODE.h + NODE.down;
  return { x, y: y - level, w, h: h + 2 * level };
}

function differences(tree, old) {
  const count = (from, test) => [...from.values()].filter(test).length;
  const parts = [
    [
      count(tree, ({ id, idom }) => old.has(id) && old.get(id).idom !== idom),
      "with another parent (dashed)",
    ],
    [count(tree, ({ id }) => !old.has(id)), "unknown to it (?)"],
    [count(old, ({ id }) => !tree.has(id)), "gone"],
  ].filter(([number]) => number);
  if (!parts.length) return "The stale tree happens to be the same.";
  return `Blocks in the stale tree: ${parts.map((part) => part.join(" ")).join(", ")}.`;
}

/**
 * Level by level, each node as near its parent as its neighbours allow. A dominator tree is deep
 * and has few nodes on a level, so this keeps it narrow. Unreachable blocks are roots too.
 * A part is one long path, which would drift sideways: its levels are centred instead.
 */
function place(roots, w, isPart) {
  const pitch = w + NODE.across;
  const places = new Map();
  let y = 0;
  for (let level = roots; level.length; level = level.flatMap((node) => node.children)) {
    const runs = []; // neighbours that touch, and where each run would like to start
    level.forEach((node, i) => {
      const wanted = isPart ? 0 : (places.get(node.idom)?.x ?? 0);
      let run = { first: i, count: 1, sum: wanted - i * pitch };
      while (runs.length && runs.at(-1).sum / runs.at(-1).count > run.sum / run.count) {
        const { first, count, sum } = runs.pop();
        run = { first, count: count + run.count, sum: sum + run.sum };
      }
      runs.push(run);
    });
    for (const { first, count, sum } of runs) {
      for (let i = first; i < first + count; i++)
        places.set(level[i].id, { x: sum / count + i * pitch, y, w, h: NODE.h });
    }
    y += NODE.h + NODE.down;
  }
  const all = [...places.values()];
  const left = all.reduce((least, { x }) => Math.min(least, x), 0);
  const right = all.reduce((most, { x }) => Math.max(most, x + w), 0);
  for (const box of all) box.x -= left;
  return { places, width: right - left, height: Math.max(y - NODE.down, 0) };
}

function drawTree(frame, tree, old, { roles, chosen, isPart }) {
  const all = [...tree.values()];
  const longest = all.reduce((most, { id }) => Math.max(most, frame.name(id).length), 2);
  const roots = all.filter((node) => !node.idom);
  const { places, width, height } = place(roots, longest * NODE.char + NODE.padding, isPart);
  const ends = (from, to) => {
    const [a, b] = [places.get(from), places.get(to)];
    return [
      [a.x + a.w / 2, a.y + a.h],
      [b.x + b.w / 2, b.y],
    ];
  };
  const edges = [];
  const boxes = all.map(({ id, idom, hidden }, position) => {
    const was = old.get(id)?.idom;
    const isUnknown = old.size > 0 && !old.has(id);
    const isWrong = old.has(id) && was !== idom;
    if (idom) edges.push({ points: ends(idom, id), plain: true, from: idom, to: id });
    if (isWrong && places.has(was)) {
      const [from, to] = ends(was, id);
      const bend = [Math.max(from[0], to[0]) + 34, (from[1] + to[1]) / 2];
      edges.push({ points: [from, bend, to], class: "is-stale", from: was, to: id });
    }
    const isUnreachable = !idom && position > 0;
    const help = [
      isUnreachable && "Unreachable",
      isWrong &&
        `The stale tree has it under ${frame.blocks.get(was)?.label ?? "a block that is gone"}`,
      roles.get(id),
      hidden && `Click to see the ${plural(hidden, "block")} below it`,
    ];
    const { w, h } = places.get(id);
    const draw = (band) => [
      hidden && svg("rect.nl-card", { x: 2, y: 3, width: w, height: h, rx: 11 }),
      svg("rect.nl-card", {
        width: w,
        height: h,
        rx: 11,
        "data-id": id,
        "data-help": help.find(Boolean),
      }),
      band && svg("text.nl-name", { x: w / 2, y: 15 }, frame.name(id), isUnknown && "?"),
    ];
    const names = classes(
      "nl-node",
      id === chosen && "is-selected",
      roles.has(id) && `is-${roles.get(id)}`,
      (isWrong || isUnknown) && "is-stale",
      isUnreachable && "is-not-run",
    );
    return { ...places.get(id), key: id, class: names, draw };
  });
  return { boxes, edges, width, height };
}

// Views describe elements as sketches. A redrawing then touches only what differs, because
// styling and laying out new elements is most of a step. Text only ever becomes text nodes, so
// nothing in a shader can be markup.

const [HTML, SVG] = ["http://www.w3.org/1999/xhtml", "http://www.w3.org/2000/svg"];

/**
 * Old and new children with the same `key` are the same thing. `data-id` or `data-key` tells apart
 * those with the same tag.
 * @typedef {{space: string, tag: string, key: string, attributes: any, children: Child[]}} Sketch
 * @typedef {Sketch | string | Node} Child
 * @typedef {{child: any, node: any, inside: Drawn[]}} Drawn
 */

/** @type {WeakMap<Node, Drawn[]>} */
const contents = new WeakMap();
const partsOfTag = new Map();

/** Sketches an HTML element. `tag` may carry classes: "div.wide.dim". */
export function h(tag, attributes = {}, ...children) {
  return sketch(HTML, tag, attributes, children);
}

/** The same for SVG. */
export function svg(tag, attributes = {}, ...children) {
  return sketch(SVG, tag, attributes, children);
}

/** @returns {Sketch} */
function sketch(space, tag, attributes, children) {
  const id = attributes["data-id"] ?? attributes["data-key"];
  const key = id === undefined ? tag : `${tag} ${id}`;
  return { space, tag, key, attributes, children: flatten(children) };
}

/** Lists are flattened, and whatever is falsy is left out. */
function flatten(children, flat = []) {
  for (const child of children) {
    if (Array.isArray(child)) flatten(child, flat);
    else if (child) flat.push(typeof child === "object" ? child : String(child));
  }
  return flat;
}

export function classes(...names) {
  return names.filter(Boolean).join(" ") || null;
}

/** @returns {any} a sketch's element, for a view to keep */
export function build(sketch) {
  return draw(sketch).node;
}

/** An HTML element, for a view to keep. */
export function element(tag, attributes = {}, ...children) {
  return build(h(tag, attributes, children));
}

/** Gives an element new children. That resets what the user did to them, such as opening one. */
export function put(parent, ...children) {
  parent.replaceChildren();
  contents.delete(parent);
  return patch(parent, children);
}

/** Like `put`, but the elements that the last `put` or `patch` made are mended to fit. */
export function patch(parent, ...children) {
  contents.set(parent, mendChildren(parent, contents.get(parent) ?? [], flatten(children)));
  return parent;
}

/** @returns {Drawn} */
function draw(child) {
  if (!child.tag) {
    return { child, node: typeof child === "string" ? new Text(child) : child, inside: [] };
  }
  const node = document.createElementNS(child.space, partsOf(child.tag).name);
  setAttributes(node, child, null);
  const inside = child.children.map(draw);
  for (const each of inside) node.appendChild(each.node);
  return { child, node, inside };
}

function partsOf(tag) {
  if (!partsOfTag.has(tag)) {
    const [name, ...names] = tag.split(".");
    partsOfTag.set(tag, { name, names: names.join(" ") });
  }
  return partsOfTag.get(tag);
}

/** `before` is the sketch that the element shows now, if any. */
function setAttributes(node, { tag, key, attributes }, before) {
  const old = before?.attributes;
  // An element that now stands for something else must lose the classes that hovering gave it.
  if (before?.key !== key || old.class !== attributes.class)
    setAttribute(node, "class", classes(partsOf(tag).names, attributes.class));
  for (const name in old) {
    if (name !== "class" && !(name in attributes)) setAttribute(node, name, null, old[name]);
  }
  for (const name in attributes) {
    if (name !== "class" && attributes[name] !== old?.[name])
      setAttribute(node, name, attributes[name], old?.[name]);
  }
}

function setAttribute(node, name, value, was = null) {
  if (name.startsWith("on")) node[name] = value || null;
  else if (name === "style") {
    for (const property in { ...was, ...value }) node.style[property] = value?.[property] ?? "";
  } else if (value === null || value === undefined || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}

function keyOf(child) {
  return typeof child === "string" ? "" : (child.key ?? child);
}

/** @returns {Drawn[]} */
function mendChildren(parent, old, children) {
  const isInStep =
    old.length === children.length &&
    old.every(({ child }, i) => keyOf(child) === keyOf(children[i]));
  const matches = isInStep ? old : match(old, children);
  const drawn = children.map((child, i) => (matches[i] ? mend(matches[i], child) : draw(child)));
  if (isInStep) return drawn;
  const kept = new Set(drawn.map(({ node }) => node));
  for (const { node } of old) if (!kept.has(node) && node.parentNode === parent) node.remove();
  let next = parent.firstChild;
  for (const { node } of drawn) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  return drawn;
}

/** For each child, the old one with its key; failing that, a spare one that stands in its place. */
function match(old, children) {
  const places = Map.groupBy([...old.keys()].reverse(), (i) => keyOf(old[i].child));
  const found = children.map((child) => places.get(keyOf(child))?.pop());
  const taken = new Set(found);
  let next = 0;
  return children.map((child, i) => {
    const canReuse = child.tag && old[next]?.child.tag === child.tag && !taken.has(next);
    const place = found[i] ?? (canReuse ? next : undefined);
    if (place >= next) next = place + 1;
    return old[place];
  });
}

/** @returns {Drawn} */
function mend(drawn, child) {
  const { child: old, node } = drawn;
  if (old === child) return drawn;
  if (typeof child === "string") node.data = child;
  // A button that has the keys must not turn into another.
  else if (node === document.activeElement && !node.isEqualNode(build(child))) {
    const fresh = draw(child);
    node.replaceWith(fresh.node);
    return fresh;
  } else {
    setAttributes(node, child, old);
    drawn.inside = mendChildren(node, drawn.inside, child.children);
  }
  drawn.child = child;
  return drawn;
}

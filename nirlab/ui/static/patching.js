// Redraws by mending the elements that are there, because laying out new text is most of a step.
import { append } from "./dom.js";

/**
 * Like `put`, but old elements stand in for the `children` that resemble them. So the children
 * must be new, with no references kept to them, and no state but attributes and a click handler.
 * A `data-id` or a `data-key` tells apart those that have the same tag and first class.
 */
export function patch(element, ...children) {
  mendChildren(element, append(new DocumentFragment(), children));
  return element;
}

function kindOf(node) {
  if (node instanceof Text) return "";
  const key = node.getAttribute("data-id") ?? node.getAttribute("data-key");
  return `${node.nodeName} ${node.getAttribute("class")?.split(" ", 1)} ${key}`;
}

function childrenOf(parent) {
  const children = [];
  for (let node = parent.firstChild; node; node = node.nextSibling) children.push(node);
  return children;
}

function mendChildren(parent, fresh) {
  const spare = Map.groupBy(childrenOf(parent).reverse(), kindOf);
  const wanted = childrenOf(fresh).map((node) => mend(spare.get(kindOf(node))?.pop(), node));
  for (const unused of spare.values()) for (const node of unused) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function mend(old, fresh) {
  if (!old) return fresh;
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  old.onclick = fresh.onclick;
  if (old.isEqualNode(fresh)) {
    const [from, to] = [fresh, old].map((node) => node.querySelectorAll("*"));
    for (let i = 0; i < from.length; i++) to[i].onclick = from[i].onclick;
    return old;
  }
  // A button that has the keys must not turn into another.
  if (old === document.activeElement) {
    old.remove();
    return fresh;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  mendChildren(old, fresh);
  return old;
}

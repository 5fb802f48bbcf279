// Buttons, icons and other small helpers that the views share.
import { h, svg } from "./sketches.js";

const CALM = matchMedia("(prefers-reduced-motion: reduce)");
export const formatCount = new Intl.NumberFormat("en").format;

/** A button. `help` is its tooltip, and its name for a screen reader if it shows no words. */
export function button(content, help, onclick, attributes = {}) {
  const name = typeof content === "string" && /\w/.test(content) ? null : help;
  const all = { type: "button", "data-help": help, "aria-label": name, onclick, ...attributes };
  return h("button.nl-button", all, content);
}

/** A button that stays pressed. */
export function toggle(content, help, isOn, onclick) {
  return button(content, help, onclick, { "aria-pressed": String(Boolean(isOn)) });
}

const ICONS = {
  first: "M4 3v10M12 3 7 8l5 5",
  back: "M10.5 3l-5 5 5 5",
  forward: "M5.5 3l5 5-5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4M6 6h4v4H6z",
  screen: "M9.5 2H14v4.5M14 2 9.5 6.5M6.5 14H2V9.5M2 14l4.5-4.5",
  save: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  close: "M4 4l8 8M12 4l-8 8",
  side: "M2 3h12v10H2zM10 3v10",
  theme: "M8 2a6 6 0 1 0 6 6 4.5 4.5 0 0 1-6-6z",
  paste: "M5.5 3H3v11h10V3h-2.5M5.5 2h5v2.5h-5z",
};

export function icon(name) {
  const outline = svg("path", { d: ICONS[name] });
  return svg("svg.nl-icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, outline);
}

export function animate(element, keyframes, duration = 320) {
  const timing = { duration: CALM.matches ? 0 : duration, easing: "cubic-bezier(.3, 0, .2, 1)" };
  return element.animate(keyframes, timing);
}

export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Wraps `compute` so that it runs again only when an argument differs from last time. */
export function remember(compute) {
  let last = null;
  let result;
  return (...inputs) => {
    const isSame = inputs.length === last?.length && inputs.every((input, i) => input === last[i]);
    if (!isSame) result = compute(...inputs);
    last = inputs;
    return result;
  };
}

/** Wraps `compute` so that it runs once for each object, for as long as that lives. */
export function derived(compute) {
  const results = new WeakMap();
  return (object) => {
    if (!results.has(object)) results.set(object, compute(object));
    return results.get(object);
  };
}

/**
 * Scrolls `parent`, and nothing around it, just enough to show `child`. It measures once all the
 * views are drawn, so that they share one layout.
 */
export async function scrollWithin(parent, child, margin = 28) {
  await Promise.resolve();
  if (!child?.isConnected) return;
  const outer = parent.getBoundingClientRect();
  const inner = child.getBoundingClientRect();
  const shift = (before, after) => (before < 0 ? before : clamp(after, 0, before));
  parent.scrollTop += shift(inner.top - outer.top - margin, inner.bottom - outer.bottom + margin);
  if (inner.width < outer.width / 2) {
    const [before, after] = [inner.left - outer.left, inner.right - outer.right];
    parent.scrollLeft += shift(before - margin, after + margin);
  }
}

export function toggleFullScreen(root) {
  if (document.fullscreenElement) document.exitFullscreen();
  else root.requestFullscreen?.();
}

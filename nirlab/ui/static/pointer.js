// The mouse, for all views at once: whatever has a `data-id` can be selected and lights up with
// its kin, and whatever has a `data-help` or a `data-word` explains itself.
import { clamp } from "./dom.js";
import { element } from "./sketches.js";
import { togglePin } from "./keys.js";
import { whyNotDominate } from "./questions.js";

const TOOLTIP_DELAY = 350;

export function listenToPointer(store, root) {
  const tooltip = element("div.nl-tooltip", { role: "tooltip", hidden: true });
  root.append(tooltip);
  let [timer, lit, isResting] = [0, [], false];

  function clear() {
    clearTimeout(timer);
    tooltip.hidden = true;
    for (const node of lit) node.classList.remove("is-lit");
  }

  function explain(target) {
    const word = target.closest("[data-word]")?.dataset.word;
    const meaning = store.glossary.get(word);
    const text = [meaning && `${word}: ${meaning}`, target.closest("[data-help]")?.dataset.help];
    tooltip.textContent = text.filter(Boolean).join("\n");
    tooltip.hidden = !tooltip.textContent || !target.isConnected;
    const [outer, near] = [root, target].map((node) => node.getBoundingClientRect());
    const below = near.bottom - outer.top + 6;
    const fits = below + tooltip.offsetHeight < outer.height;
    tooltip.style.top = `${fits ? below : near.top - outer.top - tooltip.offsetHeight - 6}px`;
    tooltip.style.left = `${clamp(near.left - outer.left, 4, outer.width - tooltip.offsetWidth - 6)}px`;
  }

  // Drawing puts new elements under a pointer that has not moved, and they are not asked about.
  root.addEventListener("keydown", () => (isResting = true), true);
  root.addEventListener("pointermove", ({ target }) => {
    if (isResting) hover(target);
    isResting = false;
  });
  root.addEventListener("pointerover", ({ target }) => isResting || hover(target));

  function hover(target) {
    clear();
    const id = target.closest(".nl-value, .nl-ref, .nl-chip, .is-live")?.dataset.id;
    lit = id ? [...root.querySelectorAll(`[data-id="${id}"]`)] : [];
    for (const node of lit) node.classList.add("is-lit");
    timer = setTimeout(() => explain(target), TOOLTIP_DELAY);
  }

  root.addEventListener(
    "focusin",
    ({ target }) => target.matches("button:focus-visible") && explain(target),
  );
  for (const type of ["focusout", "pointerleave", "pointerdown", "keydown"])
    root.addEventListener(type, clear, true);

  root.addEventListener("click", ({ target, shiftKey }) => {
    const id = Number(target.closest("[data-id]")?.dataset.id);
    const { selection } = store.at;
    const blocks = store.scene?.frame.blocks;
    if (!id) return target.matches(".nl-surface") && store.select(null);
    if (shiftKey && id !== selection && blocks.has(id) && blocks.has(selection)) {
      return store.set({ question: whyNotDominate(store.scene, selection, id) });
    }
    return shiftKey ? togglePin(store, id) : store.select(id);
  });
  // Or JupyterLab takes a Shift-click to mean that the cell is to be selected.
  root.addEventListener("mousedown", (event) => {
    if (!event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// Whether an analysis is valid at the moment that is drawn, and what to say if it is not.
import { toggle } from "./dom.js";
import { element, h, patch } from "./sketches.js";

/**
 * Null if the trace does not tell. `computed` is the moment at which it was last computed, and
 * `lost` the moment at which it was last invalidated.
 */
export function validityOf({ steps, step, edit, fn }, name) {
  if (!steps[step].metadata || !fn) return null;
  const found = {
    isValid: undefined,
    isInside: edit !== null,
    isWrong: false,
    cause: "",
    lost: null,
    computed: null,
  };
  const here = steps[step].metadata[fn.id]?.[name];

  found.isWrong = here?.state === "wrong" && (edit === null || edit >= here.edit);
  for (let index = step; index >= 0 && !found.computed; index--) {
    const turns = steps[index].metadata?.[fn.id]?.[name]?.turns ?? [];
    for (const [position, isValid, cause] of turns.toReversed()) {
      if (found.computed || (index === step && edit !== null && position > edit)) continue;
      const moment = { step: index, edit: position < 0 ? null : position };
      found.isValid ??= isValid;
      if (isValid) found.computed = moment;
      else if (!found.lost) Object.assign(found, { lost: moment, cause });
    }
  }
  return found;
}

/** The line above a view of an analysis. `stale` gives the old result while it is laid over. */
export function validityNote(store, name, key) {
  const el = element("div.nl-validity");
  const isStale = (state) => state?.computed && (!state.isValid || state.isWrong || state.isInside);
  let drawn = null;

  function stale(question) {
    const state = validityOf(store.scene, name);
    return store.ui[key] && isStale(state) ? store.analysis(question, state.computed) : undefined;
  }

  function update() {
    const state = validityOf(store.scene, name);
    const stamp = JSON.stringify([state, store.ui[key]]);
    if (stamp === drawn) return;
    drawn = stamp;
    const [kind, words, more] = describe(state);
    const flip = () => store.set({ [key]: !store.ui[key] });
    const attributes = { "data-help": more, onclick: state?.lost && (() => store.go(state.lost)) };
    el.dataset.state = kind;
    patch(
      el,
      h(state?.lost ? "button.nl-link" : "span", attributes, words),
      isStale(state) &&
        toggle(
          kind === "valid" ? "Overlay" : "Overlay stale",
          "Lay the result that was last computed over the true one",
          store.ui[key],
          flip,
        ),
    );
  }

  return { el, update, stale };
}

function describe(state) {
  const fresh = "What you see is worked out afresh, and does not make the metadata valid.";
  if (!state)
    return ["unknown", "Worked out from the text", "A dump does not say which metadata was valid."];
  if (state.isWrong) return ["wrong", "! Wrongly preserved: this is the true one", fresh];
  if (state.isValid && state.isInside) {
    return [
      "valid",
      "● Marked valid",
      `Inside a pass, edits can outdate it before the pass invalidates it. ${fresh}`,
    ];
  }
  if (state.isValid) return ["valid", "● Valid", "The compiler holds this result now."];
  if (!state.lost) return ["invalid", "○ No pass has computed it", fresh];
  return ["invalidated", "✕ Invalidated: shown afresh", `Invalidated by ${state.cause}. ${fresh}`];
}

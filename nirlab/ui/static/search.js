// Finds values, blocks, opcodes and passes.
import { scrollWithin } from "./dom.js";
import { element, h, put } from "./sketches.js";
import { fullText } from "./code.js";
import { matters } from "./moves.js";

const MOST_RESULTS = 60;

/** What is named exactly comes first, then the passes, then the instructions that match. */
function find(store, query) {
  const { frame, steps } = store.scene;
  const [exact, others] = [[], []];
  for (const id of frame.places.keys()) {
    const row = frame.rows.get(id);
    const text = row ? fullText(row) : `block ${frame.name(id)}`;
    const name = (row ? row.label : frame.name(id)).split(".")[0];
    const isNamed = name === query || name === `%${query}`;
    if (isNamed || text.toLowerCase().includes(query)) {
      (isNamed ? exact : others).push({
        text,
        where: frame.places.get(id).block.label,
        act: () => store.select(id),
      });
    }
  }
  const passes = steps
    .filter((step) => step.name.toLowerCase().includes(query))
    .sort((a, b) => Number(matters(b)) - Number(matters(a)))
    .map((step) => ({
      text: step.name,
      where: `step ${step.index}${matters(step) ? "" : ", idle"}`,
      act: () => store.go({ step: step.index }),
    }));
  return [...exact, ...passes, ...others];
}

export function searchBox(store, root) {
  const input = element("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search values, opcodes and passes",
    spellcheck: "false",
  });
  const list = element("div.nl-menu.nl-found", {
    hidden: true,
    role: "listbox",
    onmousedown: (event) => event.preventDefault(),
  });
  let [results, current] = [[], 0];

  function choose(result) {
    root.focus({ preventScroll: true });
    result?.act();
  }

  function draw() {
    const options = results
      .slice(0, MOST_RESULTS)
      .map((result, i) =>
        h(
          "div",
          { role: "option", "aria-selected": String(i === current), onclick: () => choose(result) },
          h("code", {}, result.text),
          h("span.nl-dim", {}, result.where),
        ),
      );
    const rest = results.length - options.length;
    put(
      list,
      options,
      (rest > 0 || !results.length) &&
        h("div.nl-dim", {}, rest ? `and ${rest} more` : "Nothing at this step matches."),
    );
    scrollWithin(list, list.querySelector("[aria-selected=true]"), 0);
  }

  function search() {
    const query = input.value.trim().toLowerCase();
    list.hidden = !query || !store.scene;
    [results, current] = [list.hidden ? [] : find(store, query), 0];
    draw();
  }

  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  input.addEventListener("blur", () => (list.hidden = true));
  input.addEventListener("keydown", (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter") choose(results[current]);
    else if (direction)
      current = Math.max(0, Math.min(current + direction, results.length - 1, MOST_RESULTS - 1));
    else return;
    event.preventDefault();
    draw();
  });

  return {
    el: element("span.nl-search", {}, input, list),
    focus: () => (input.focus(), input.select()),
  };
}

// One invocation of the shader: its inputs, the path that it takes and what it computes.
import { button, derived, remember, toggle } from "./dom.js";
import { element, h, put } from "./sketches.js";

const readRun = derived(({ visits, edges, values }) => ({
  visits: new Map(visits),
  edges: new Set(edges.map(String)),
  values,
}));

export function isRunning({ ui, catalog }) {
  return ui.isRunning ?? catalog.hasInputs;
}

function answerOf(store) {
  const { track, step, steps, edit } = store.scene;
  if (!isRunning(store) || edit !== null) return undefined;
  return store.link.peek("run", track, steps[step].shown, store.ui.inputs ?? null);
}

/** The run that is laid over the views, if there is one. */
export function runOf(store) {
  const answer = answerOf(store);
  return answer && !answer.failure ? readRun(answer) : null;
}

export function runView(store) {
  const input = element("input", {
    type: "text",
    placeholder: "generated",
    "aria-label": "Inputs",
    spellcheck: "false",
  });
  const start = () => store.set({ isRunning: true, inputs: input.value.trim() || null });
  input.addEventListener("keydown", (event) => event.key === "Enter" && start());
  const controls = element("span");
  const result = element("div.nl-scroll.nl-results");
  const el = element(
    "div.nl-view.nl-run",
    {},
    h("div.nl-options", {}, !store.offline && input, controls),
    result,
  );

  const draw = remember((answer, isOn, isInside) => {
    const flip = () => store.set({ isRunning: !isOn });
    put(
      controls,
      !store.offline && button("Run", "Run one invocation on these inputs", start),
      (isOn || store.offline) && toggle("Show", "Show the run on the graph", isOn, flip),
    );
    const hint =
      "Give inputs, such as a=12, b=18 or buffers={0: [12, 18]}; what you leave out is generated. The graph then shows the path taken and the values computed.";
    const waiting = isInside ? "A run is shown at the end of a pass, not inside it." : "Running…";
    const lines = answer?.summary?.map(([name, text]) =>
      h("div.nl-field", {}, h("span.nl-dim", {}, name), h("code", {}, text)),
    );
    put(
      result,
      lines ??
        h(
          "div.nl-remark",
          { class: answer?.failure && "nl-fault" },
          answer?.failure ?? (isOn ? waiting : hint),
        ),
    );
  });

  return { el, update: () => draw(answerOf(store), isRunning(store), store.scene.edit !== null) };
}

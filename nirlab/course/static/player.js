// Plays the films of player.py: a graph, perhaps a tree, a table, and a sentence for each step.
import { Canvas } from "../../ui/static/canvas.js";
import {
  button,
  clamp,
  icon,
  scrollWithin,
  toggle,
  toggleFullScreen,
} from "../../ui/static/dom.js";
import { build, element, h, put } from "../../ui/static/sketches.js";
import { graphPicture, sceneAt, SIGNS, table, treePicture } from "./scene.js";

const PACE = 1400;
const [LOWEST, TALLEST] = [170, 560];
const READABLE = [0.68, 1.4];

class Player {
  constructor(model) {
    this.model = model;
    this.timer = null;
    this.graph = new Canvas("Flow graph", { readable: READABLE, refits: true });
    this.tree = new Canvas("Dominator tree", { readable: [0.55, READABLE[1]], refits: true });
    this.tabs = element("div.nc-tabs");
    this.rule = element("p.nc-rule");
    this.say = element("p.nc-say", { "aria-live": "polite" });
    this.legend = element("div.nc-legend");
    this.note = element("span.nc-note");
    this.table = element("div.nc-table");
    this.count = element("span.nc-count");
    this.play = build(button(icon("play"), "Play or pause (space)", () => this.playOrPause()));
    const oninput = () => this.go(this.slider.valueAsNumber);
    this.slider = element("input", { type: "range", min: 0, "aria-label": "Step", oninput });
    this.controls = element(
      "div.nc-controls",
      {},
      button(icon("first"), "First step (Home)", () => this.go(0)),
      button(icon("back"), "Previous step (←)", () => this.go(this.step - 1)),
      this.play,
      button(icon("forward"), "Next step (→)", () => this.go(this.step + 1)),
      button(icon("last"), "Last step (End)", () => this.go(Infinity)),
      this.slider,
      this.count,
    );
    this.graphPane = element("div.nc-pane.nc-graph", {}, this.graph.el, this.graph.controls);
    this.treePane = element(
      "div.nc-pane.nc-tree",
      {},
      h("span.nc-caption", {}, "Dominator tree"),
      this.tree.el,
      this.tree.controls,
    );
    this.stage = element("div.nc-stage", {}, this.graphPane, this.treePane, this.table);
    const screen = button(icon("screen"), "Full screen", () => toggleFullScreen(this.el));
    this.el = element(
      "div.nl.nc",
      {
        tabindex: 0,
        "data-lm-suppress-shortcuts": "true",
        onkeydown: (event) => this.press(event),
      },
      h("div.nc-bar", {}, this.tabs, this.controls, screen),
      this.say,
      this.stage,
      h("div.nc-foot", {}, h("div.nc-key", {}, this.legend, this.note), this.rule),
    );
  }

  get film() {
    return this.model.get("_films")[this.model.get("tab")];
  }

  get step() {
    return Math.min(this.model.get("step"), this.film.frames.length - 1);
  }

  go(step, isPlaying = false) {
    if (!isPlaying || step >= this.film.frames.length - 1) this.pause();
    this.model.set("step", clamp(step, 0, this.film.frames.length - 1));
    this.model.save_changes();
  }

  open(tab) {
    this.model.set("tab", tab);
    this.go(0);
    this.el.focus({ preventScroll: true });
  }

  playOrPause() {
    if (this.timer) return this.pause();
    if (this.step === this.film.frames.length - 1) this.go(0);
    this.timer = setInterval(() => this.go(this.step + 1, true), PACE);
    put(this.play, icon("pause"));
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    put(this.play, icon("play"));
  }

  press(event) {
    const actions = {
      ArrowLeft: () => this.go(this.step - 1),
      ArrowRight: () => this.go(this.step + 1),
      PageUp: () => this.go(this.step - 1), // A presenter's clicker sends these two.
      PageDown: () => this.go(this.step + 1),
      Home: () => this.go(0),
      End: () => this.go(Infinity),
      " ": event.target.matches("button") ? null : () => this.playOrPause(),
      "+": () => this.graph.zoom(1.25),
      "-": () => this.graph.zoom(0.8),
      f: () => this.graph.fit(),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** What stays the same throughout a film. */
  setStage() {
    const { film } = this;
    const films = this.model.get("_films");
    const tab = (each, i) => toggle(each.title, each.rule, each === film, () => this.open(i));
    put(this.tabs, films.length > 1 ? films.map(tab) : h("strong", {}, film.title));
    put(this.rule, film.rule);
    const key = ([role, meaning]) =>
      h("span", { "data-role": role }, h("b", {}, SIGNS[role]), meaning);
    put(this.legend, Object.entries(film.legend).map(key));
    this.slider.max = film.frames.length - 1;
    this.controls.hidden = film.is_menu || film.frames.length === 1;
    this.treePane.hidden = !film.tree;
    this.table.hidden = !film.rows.length;
    this.el.classList.toggle("nc-menu", film.is_menu);
    this.el.classList.toggle("nc-plain", !film.rule);
    const tallest = Math.max(
      film.graph.height * 1.1,
      film.tree?.height ?? 0,
      film.rows.length * 28,
    );
    this.stage.style.setProperty("--nc-height", `${clamp(tallest + 40, LOWEST, TALLEST)}px`);
    this.graphPane.style.flexGrow = film.graph.width + 60;
    this.treePane.style.flexGrow = (film.tree?.width ?? 0) * 0.8 + 40;
    // The table keeps the width of its last step, so that the graph does not shift as it fills.
    this.table.style.width = "";
    put(this.table, table(sceneAt(film, film.frames.length - 1)));
    const ems = this.table.offsetWidth / parseFloat(getComputedStyle(this.table).fontSize);
    if (ems) this.table.style.width = `${ems + 1}em`; // The text grows in full screen.
  }

  draw() {
    const { film, step } = this;
    const isNew = film !== this.staged;
    if (isNew) this.setStage();
    this.staged = film;
    const scene = sceneAt(film, step);
    const onPick = film.is_menu ? (node) => this.go(node + 1 === this.step ? 0 : node + 1) : null;
    put(this.say, scene.frame.say);
    put(this.note, scene.frame.note);
    put(this.count, `${step} / ${film.frames.length - 1}`);
    this.slider.value = step;
    put(this.table, table(scene, onPick));
    scrollWithin(this.table, this.table.querySelector('.nc-written, [data-role="current"] th'));
    const show = (canvas, picture) => {
      const focus = picture.boxes.find((box) => scene.frame.marks[box.key] === "current");
      if (isNew) {
        canvas.show({ ...picture, boxes: [] });
        canvas.show(picture, { sights: focus ? [focus] : [] });
      } else canvas.restyle(picture);
      if (focus && !isNew) canvas.reveal(focus);
    };
    show(this.graph, graphPicture(scene, onPick));
    if (film.tree) show(this.tree, treePicture(scene, onPick));
  }
}

/** Returns the function that takes the player down again. */
export function mount(model, el) {
  const player = new Player(model);
  const draw = () => player.draw();
  el.append(player.el);
  // The table can be measured only once the widget is on the page.
  const shown = new ResizeObserver(() => {
    if (!player.el.offsetWidth) return;
    shown.disconnect();
    requestAnimationFrame(draw);
    model.on("change:tab", draw);
    model.on("change:step", draw);
  });
  shown.observe(player.el);
  return () => {
    player.pause();
    shown.disconnect();
    model.off("change:tab", draw);
    model.off("change:step", draw);
  };
}

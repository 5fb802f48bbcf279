// A drawing that pans and zooms. Only what is in view is drawn, and boxes glide between pictures.
import { animate, button, clamp, icon } from "./dom.js";
import { build, element, patch, svg } from "./sketches.js";
import { Camera, MARGIN, least, overlaps } from "./camera.js";
import { boundsOf, drawEdge } from "./edges.js";

/**
 * @typedef {import("./camera.js").Rect} Rect
 *
 * A box. `draw` gets the part of its height that is in view, or null if text would be too small.
 * A new box glides from the box `origin`, if that was there. `under` puts it below the edges.
 * @typedef {Rect & {key: any, origin?: any, under?: boolean, class?: string,
 *   draw: (band: number[] | null) => any}} Box
 *
 * An edge: a line through `points` with rounded corners or, given a `tip`, a Bézier curve.
 * @typedef {{points: number[][], tip?: number[], class?: string, label?: string,
 *   plain?: boolean, from?: any, to?: any}} Edge
 *
 * `heirs` tells which box took the contents of one that is gone.
 * @typedef {{boxes: Box[], edges: Edge[], heirs?: Map<any, any>, width: number, height: number}} Picture
 */

const BAND = 32; // A box at the edge is drawn in bands of this height.
const OVERHANG = 12; // pixels drawn beyond the edges
const SMALLEST_TEXT_SCALE = 0.36;
const MOST_BLANK = 0.2;
const MOST_GLIDING = 40;

export class Canvas {
  /**
   * `readable` is the range of scales that the canvas picks by itself; `refits` has it pick again
   * when its height changes. Its owner finds a place for `controls`, which include the `tools`.
   */
  constructor(name, { readable = [0.85, 1.2], refits = false, tools = [] } = {}) {
    this.refits = refits;
    /** @type {Rect & {block?: number}} what the camera was last asked to show */
    this.focus = undefined;
    /** @type {Picture} */
    this.picture = { boxes: [], edges: [], width: 0, height: 0 };
    this.boxes = new Map();
    this.drawn = new Map();
    this.camera = new Camera(readable, refits ? 0 : MOST_BLANK);
    this.layers = { under: group(), edges: group(), boxes: group() };
    this.world = group(Object.values(this.layers));
    this.surface = build(svg("svg.nl-surface", { role: "img", "aria-label": name }, this.world));
    const controls = [
      button(icon("minus"), "Zoom out (-)", () => this.zoom(0.8)),
      button(icon("plus"), "Zoom in (+)", () => this.zoom(1.25)),
      button(icon("fit"), "Fit (f)", () => this.fit()),
    ];
    this.controls = element("div.nl-zoom", {}, controls, tools);
    this.el = element("div.nl-canvas", {}, this.surface);
    this.listen();
    new ResizeObserver(() => this.resize()).observe(this.el);
  }

  /**
   * Draws a new picture. The box `hold` stays where it is on screen, if it is in view. Otherwise
   * the boxes in view move as little as they can while one of the rectangles `sights` is shown.
   * @param {Picture} picture
   * @param {{hold?: any, sights?: Rect[]}} options
   */
  show(picture, { hold, sights = [] } = {}) {
    const { camera, boxes: old } = this;
    const before = { ...camera };
    this.take(picture);
    [this.focus] = sights;
    if (!camera.size.w) return this.resize();
    const view = camera.view();
    camera.size.h = this.el.clientHeight || camera.size.h;
    const survivors = [...old.values()].filter((box) => !box.under && this.boxes.has(box.key));
    const seen = survivors.filter((box) => overlaps(box, view));
    const held = seen.find((box) => box.key === hold);
    const pair = (box) => [box, this.boxes.get(box.key)];
    const nearest = () => least(survivors, ({ y }) => Math.abs(y - view.y));
    if (held) camera.hold([pair(held)]);
    else if (!survivors.length) camera.start(picture, this.focus);
    else this.focus = camera.follow(picture, (seen.length ? seen : [nearest()]).map(pair), sights);
    const moves = (box) => {
      const from = old.get(box.key) ?? old.get(box.origin);
      if (!from) return null;
      const x = (before.x + from.x * before.scale - this.camera.x) / this.camera.scale;
      const y = (before.y + from.y * before.scale - this.camera.y) / this.camera.scale;
      const scale = before.scale / this.camera.scale;
      return { x: x + (from.w * scale - box.w * scale) / 2, y, scale };
    };
    this.paint(old.size ? moves : null);
  }

  /** Draws the same boxes again, where they are. */
  restyle(picture) {
    this.take(picture);
    this.paint();
  }

  take(picture) {
    this.picture = picture;
    this.boxes = new Map(picture.boxes.map((box) => [box.key, box]));
  }

  /** Glides to show a rectangle, if it is out of view. */
  reveal(rect) {
    const { camera, picture } = this;
    this.focus = rect;
    this.resize();
    if (!camera.size.w || !camera.shiftTo(rect).some(Boolean)) return;
    this.glide(() => {
      camera.centre(rect);
      camera.settle(picture, rect, 0);
    });
  }

  fit() {
    this.glide(() => this.camera.fit(this.picture));
  }

  zoom(factor, x = this.camera.size.w / 2, y = this.camera.size.h / 2) {
    const { camera, picture } = this;
    const smallest = Math.min(0.2, camera.size.h / picture.height / 2);
    camera.scaleAbout(clamp(camera.scale * factor, smallest, 4), x, y);
    this.pan(0, 0);
  }

  pan(dx, dy) {
    this.camera.isSteered = true;
    this.camera.move(dx, dy);
    this.paint();
  }

  glide(change) {
    const from = placement(this.camera);
    change();
    this.paint();
    const to = placement(this.camera);
    if (from !== to) animate(this.world, { transform: [from, to] });
  }

  resize() {
    const { camera, picture } = this;
    const [w, h] = [this.el.clientWidth, this.el.clientHeight];
    const old = camera.size;
    if (!w || !h || (w === old.w && h === old.h)) return;
    camera.size = { w, h };
    if (!old.w) camera.start(picture, this.focus);
    // A strip that opens below changes only the height, and must not move the picture.
    else if (w !== old.w || this.refits) camera.refit(picture, old, this.focus);
    this.paint();
  }

  /** `moves` tells where each box comes from, if the picture is new. */
  paint(moves = null) {
    const view = this.camera.view(OVERHANG);
    const isFar = this.camera.scale < SMALLEST_TEXT_SCALE;
    this.world.style.transform = placement(this.camera);
    this.surface.classList.toggle("is-far", isFar);
    const visible = this.picture.boxes.filter((box) => overlaps(box, view));
    const glides = moves && visible.length <= MOST_GLIDING;
    const spare = this.retire(visible, glides && moves);
    let hasMoved = false;
    for (const box of visible) {
      const top = Math.max(0, Math.floor((view.y - box.y) / BAND)) * BAND;
      const bottom = Math.min(box.h, Math.ceil((view.y + view.h - box.y) / BAND) * BAND);
      const band = isFar ? null : [top, bottom];
      const entry = this.drawn.get(box.key) ?? { g: (!box.under && spare.pop()) || group() };
      if (entry.box !== box || entry.band !== String(band)) {
        Object.assign(entry, { box, band: String(band) });
        patch(entry.g, box.draw(band)).setAttribute("class", box.class ?? "");
        entry.g.style.transform = placement(box);
      }
      if (!entry.g.parentNode) this.layers[box.under ? "under" : "boxes"].append(entry.g);
      this.drawn.set(box.key, entry);
      const from = glides && moves(box);
      if (
        from &&
        Math.abs(from.x - box.x) + Math.abs(from.y - box.y) + Math.abs(from.scale - 1) > 0.5
      ) {
        entry.motion = animate(entry.g, { transform: [placement(from), placement(box)] });
        hasMoved = true;
      } else if (glides && !from) entry.motion = animate(entry.g, { opacity: [0, 1] });
    }
    for (const g of spare) g.remove();
    // Outer frames come first in the picture, and have to stay below the inner ones.
    const frames = visible.filter((box) => box.under).map((box) => this.drawn.get(box.key).g);
    if (frames.some((g, i) => i && g.previousSibling !== frames[i - 1]))
      this.layers.under.append(...frames);
    const edges = this.picture.edges.filter((edge) => overlaps(boundsOf(edge), view));
    patch(this.layers.edges, edges.map(drawEdge));
    if (hasMoved) animate(this.layers.edges, { opacity: [0, 0, 1] });
  }

  /** Lets go of the boxes that are not `visible`. Returns the elements that others can take over. */
  retire(visible, moves) {
    const staying = new Set(visible.map(({ key }) => key));
    const spare = [];
    for (const [key, { g, box, motion }] of this.drawn) {
      if (staying.has(key)) continue;
      this.drawn.delete(key);
      const from = moves && !this.boxes.has(key) && moves(box);
      if (from) this.fadeOut(g, from, this.boxes.get(this.picture.heirs?.get(key)));
      else if (box.under || motion?.playState === "running") g.remove();
      else spare.push(g);
    }
    return spare.reverse();
  }

  /** A box that is gone fades where it was, or slides into the box that took its contents. */
  fadeOut(g, from, into) {
    g.setAttribute("class", `${g.getAttribute("class")} is-leaving`);
    const to = into ? { x: into.x, y: into.y + into.h / 2 } : from;
    const fading = animate(g, { opacity: [0.8, 0], transform: [placement(from), placement(to)] });
    fading.onfinish = fading.oncancel = () => g.remove();
  }

  /** The whole picture as a sketch of its own, whatever is in view. */
  whole() {
    const { boxes, edges, width, height } = this.picture;
    const place = (box) =>
      svg(
        "g",
        { class: box.class, transform: `translate(${box.x} ${box.y})` },
        box.draw([0, box.h]),
      );
    const size = { width: Math.ceil(width) + 2 * MARGIN, height: Math.ceil(height) + 2 * MARGIN };
    const viewBox = `${-MARGIN} ${-MARGIN} ${size.width} ${size.height}`;
    const [under, over] = [true, false].map((side) => boxes.filter((box) => !!box.under === side));
    return svg(
      "svg.nl-surface",
      { ...size, viewBox },
      under.map(place),
      edges.map(drawEdge),
      over.map(place),
    );
  }

  listen() {
    const { surface } = this;
    let drag = null;
    surface.addEventListener("pointerdown", (event) => {
      drag = event.button === 0 ? { x: event.clientX, y: event.clientY, isMoving: false } : null;
    });
    surface.addEventListener("pointermove", (event) => {
      if (!drag || !event.buttons) return;
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      if (!drag.isMoving && Math.hypot(dx, dy) < 4) return;
      surface.setPointerCapture(event.pointerId);
      drag = { x: event.clientX, y: event.clientY, isMoving: true };
      this.pan(dx, dy);
    });
    surface.addEventListener("click", (event) => drag?.isMoving && event.stopPropagation(), true);
    const onWheel = (event) => {
      const zooms = event.ctrlKey || event.metaKey;
      // Until the user clicks in the widget, the wheel belongs to the notebook.
      if (!zooms && !this.el.closest(".nl")?.matches(":focus-within")) return;
      event.preventDefault();
      const { left, top } = this.el.getBoundingClientRect();
      const unit = event.deltaMode ? 16 : 1;
      const factor = Math.exp(-clamp(event.deltaY * unit, -30, 30) / 120);
      if (zooms) this.zoom(factor, event.clientX - left, event.clientY - top);
      else this.pan(-event.deltaX * unit, -event.deltaY * unit);
    };
    surface.addEventListener("wheel", onWheel, { passive: false });
  }
}

function group(children = []) {
  return build(svg("g", {}, children));
}

function placement({ x, y, scale = 1 }) {
  return `translate(${x}px, ${y}px) scale(${scale})`;
}

// A drawing that pans and zooms. Only what is in view is drawn, and boxes glide between pictures.
import { button, clamp, h, icon, put, svg } from "./dom.js";
import { boundsOf, drawEdge } from "./edges.js";

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Rect
 *
 * A box. `draw` gets the part of its height that is in view, or null if text would be too small.
 * A new box glides from the box `origin`, if that was there. `under` puts it below the edges.
 * @typedef {Rect & {key: any, origin?: any, absorbs?: any[], under?: boolean, class?: string,
 *   draw: (band: number[] | null) => any}} Box
 *
 * An edge: a line through `points` with rounded corners or, given a `tip`, a Bézier curve.
 * @typedef {{points: number[][], tip?: number[], class?: string, label?: string,
 *   plain?: boolean, from?: any, to?: any}} Edge
 *
 * @typedef {{boxes: Box[], edges: Edge[], width: number, height: number}} Picture
 */

const MARGIN = 16;
const BAND = 480; // Tall boxes are drawn in bands of this height.
const SMALLEST_TEXT_SCALE = 0.36;
const GLIDE = { duration: 320, easing: "cubic-bezier(.3, 0, .2, 1)" };
const WHOLE_ALLOWANCE = 0.92; // To be seen whole, a picture may be a little smaller than is easy.
const MOST_GLIDING = 40;

export class Canvas {
  /** `readable` is the range of scales that the canvas picks by itself; `refits` has it pick again when its height changes. */
  constructor(name, { readable = [0.85, 1.2], refits = false, tools = [] } = {}) {
    this.refits = refits;
    this.readable = readable;
    /** @type {Picture} */
    this.picture = { boxes: [], edges: [], width: 0, height: 0 };
    this.boxes = new Map();
    this.drawn = new Map();
    this.drawnEdges = new Map();
    this.camera = { x: 0, y: 0, scale: 1 };
    this.size = { w: 0, h: 0 };
    this.isSteered = false; // Once the user has moved the camera, it keeps their scale.
    this.layers = { under: svg("g"), edges: svg("g"), boxes: svg("g") };
    this.world = svg("g", {}, Object.values(this.layers));
    this.surface = svg("svg.nl-surface", { role: "img", "aria-label": name }, this.world);
    const controls = [
      button(icon("minus"), "Zoom out (-)", () => this.zoom(0.8)),
      button(icon("plus"), "Zoom in (+)", () => this.zoom(1.25)),
      button(icon("fit"), "Fit (f)", () => this.fit()),
    ];
    this.el = h("div.nl-canvas", {}, this.surface, h("div.nl-zoom", {}, controls, tools));
    this.listen();
    new ResizeObserver(() => this.resize()).observe(this.el);
  }

  /**
   * Draws a new picture. The box `hold` stays where it is on screen; without one, the box
   * at the top or nearest the middle does, and the camera then moves to show the rectangle `focus`.
   * @param {Picture} picture
   * @param {{hold?: any, focus?: Rect}} options
   */
  show(picture, { hold, focus } = {}) {
    const old = this.boxes;
    const before = { ...this.camera };
    this.picture = picture;
    this.focus = focus;
    this.boxes = new Map(picture.boxes.map((box) => [box.key, box]));
    if (!this.size.w) return this.resize();
    this.size.h = this.el.clientHeight || this.size.h;
    const isHeld = old.has(hold) && this.boxes.has(hold) && overlaps(old.get(hold), this.view());
    const anchor = isHeld ? hold : this.middleSurvivor(old);
    if (anchor !== undefined) {
      const [was, is] = [old.get(anchor), this.boxes.get(anchor)];
      this.camera.x += (was.x + was.w / 2 - is.x - is.w / 2) * before.scale;
      this.camera.y += (was.y - is.y) * before.scale;
    }
    if (!isHeld) this.frame(anchor === undefined);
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
    this.picture = picture;
    this.boxes = new Map(picture.boxes.map((box) => [box.key, box]));
    this.paint();
  }

  middleSurvivor(old) {
    const view = this.view();
    const [top] = [...old.values()].filter((box) => !box.under);
    if (view.y <= 0 && this.boxes.has(top?.key)) return top.key;
    const distance = ({ x, y, w }) =>
      Math.abs(y - view.y - view.h / 3) + Math.abs(x + w / 2 - view.x - view.w / 2) / 4;
    let best;
    for (const box of old.values()) {
      if (this.boxes.has(box.key) && (!best || distance(box) < distance(best))) best = box;
    }
    return best?.key;
  }

  /** Picks a readable scale, shows the focus, and leaves no more empty space than it must. */
  frame(fromTop) {
    const { camera, size, picture } = this;
    const [least, most] = this.readable;
    if (fromTop) this.isSteered = false;
    if (!this.isSteered) {
      const across = (size.w - 2 * MARGIN) / picture.width;
      const whole = Math.min(across, (size.h - 2 * MARGIN) / picture.height);
      const roomy = Math.max(1, size.h / 640); // On a projector, larger.
      const scale =
        whole >= least * WHOLE_ALLOWANCE
          ? Math.min(whole, most * roomy)
          : clamp(across, least, roomy);
      if (fromTop || Math.abs(scale / camera.scale - 1) > 0.08 || across < camera.scale) {
        this.scaleAbout(scale, size.w / 2, camera.y >= 0 ? camera.y : size.h / 3);
      }
    }
    const [first] = picture.boxes.filter((box) => !box.under);
    if (fromTop && first) {
      Object.assign(camera, { x: size.w / 2 - (first.x + first.w / 2) * camera.scale, y: MARGIN });
    }
    if (this.focus) this.bringIn(this.focus);
    const settle = (at, length, room) =>
      length + 2 * MARGIN <= room + 1
        ? (room - length) / 2
        : clamp(at, room - length - MARGIN, MARGIN);
    if (
      this.isSteered &&
      overlaps(this.view(), { x: 0, y: 0, w: picture.width, h: picture.height })
    )
      return;
    camera.x = settle(camera.x, picture.width * camera.scale, size.w);
    camera.y = Math.min(settle(camera.y, picture.height * camera.scale, size.h), 3 * MARGIN);
  }

  /** A rectangle that is out of view comes to the middle, so that its neighbours show too. */
  bringIn(rect) {
    const view = this.view(-MARGIN);
    const fits = (start, length, from, room) =>
      start >= from && start + Math.min(length, room) <= from + room;
    const centring = (start, length, from, room) =>
      (from + Math.max(room - length, 0) / 2 - start) * this.camera.scale;
    /** @type {[number, number, number, number][]} */
    const [across, down] = [
      [rect.x, rect.w, view.x, view.w],
      [rect.y, rect.h, view.y, view.h],
    ];
    const isWide = this.picture.width > view.w + 1;
    if (!fits(...across) || (isWide && !fits(...down))) this.camera.x += centring(...across);
    if (!fits(...down)) this.camera.y += centring(...down);
  }

  /** Glides to show a rectangle, if it is out of view. */
  reveal(rect) {
    this.focus = rect;
    this.resize();
    if (this.size.w) this.glide(() => this.bringIn(rect));
  }

  fit() {
    const { picture, size } = this;
    const room = [(size.w - 2 * MARGIN) / picture.width, (size.h - 2 * MARGIN) / picture.height];
    const scale = Math.min(...room, 2);
    const [x, y] = [(size.w - picture.width * scale) / 2, (size.h - picture.height * scale) / 2];
    this.isSteered = true;
    this.glide(() => Object.assign(this.camera, { x, y, scale }));
  }

  zoom(factor, x = this.size.w / 2, y = this.size.h / 2) {
    const least = Math.min(0.2, this.size.h / this.picture.height / 2);
    this.scaleAbout(clamp(this.camera.scale * factor, least, 4), x, y);
    this.pan(0, 0);
  }

  scaleAbout(scale, x, y) {
    const { camera } = this;
    const ratio = scale / camera.scale;
    Object.assign(camera, { x: x - (x - camera.x) * ratio, y: y - (y - camera.y) * ratio, scale });
  }

  pan(dx, dy) {
    this.isSteered = true;
    this.camera.x += dx;
    this.camera.y += dy;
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
    const [w, h] = [this.el.clientWidth, this.el.clientHeight];
    const old = this.size;
    if (!w || !h || (w === old.w && h === old.h)) return;
    this.size = { w, h };
    // A strip that opens below changes only the height, and must not move the picture.
    if (w !== old.w || this.refits) this.frame(!old.w);
    this.paint();
  }

  /** The part of the picture that is on screen, and `extra` pixels round it. */
  view(extra = 0) {
    const { x, y, scale } = this.camera;
    const [w, h] = [this.size.w + 2 * extra, this.size.h + 2 * extra];
    return { x: (-x - extra) / scale, y: (-y - extra) / scale, w: w / scale, h: h / scale };
  }

  /** `moves` tells where each box comes from, if the picture is new. */
  paint(moves = null) {
    const view = this.view(40);
    this.world.style.transform = placement(this.camera);
    this.surface.classList.toggle("is-far", this.camera.scale < SMALLEST_TEXT_SCALE);
    const visible = this.picture.boxes.filter((box) => overlaps(box, view));
    const glides = moves && visible.length <= MOST_GLIDING;
    const drawn = new Map();
    let hasMoved = false;
    for (const box of visible) {
      const top = Math.max(0, Math.floor((view.y - box.y) / BAND)) * BAND;
      const bottom = Math.min(box.h, Math.ceil((view.y + view.h - box.y) / BAND) * BAND);
      const band = this.camera.scale < SMALLEST_TEXT_SCALE ? null : [top, bottom];
      const entry = this.drawn.get(box.key) ?? { g: svg("g") };
      if (entry.box !== box || entry.band !== String(band)) {
        Object.assign(entry, { box, band: String(band) });
        put(entry.g, box.draw(band)).setAttribute("class", box.class ?? "");
        entry.g.style.transform = placement(box);
      }
      if (!entry.g.parentNode) this.layers[box.under ? "under" : "boxes"].append(entry.g);
      drawn.set(box.key, entry);
      const from = glides && moves(box);
      if (
        from &&
        Math.abs(from.x - box.x) + Math.abs(from.y - box.y) + Math.abs(from.scale - 1) > 0.5
      ) {
        animate(entry.g, { transform: [placement(from), placement(box)] });
        hasMoved = true;
      } else if (glides && !from) animate(entry.g, { opacity: [0, 1] });
    }
    for (const [key, { g, box }] of this.drawn) {
      if (drawn.has(key)) continue;
      const from = glides && !this.boxes.has(key) && moves(box);
      if (from)
        this.fadeOut(
          g,
          from,
          this.picture.boxes.find((each) => each.absorbs?.includes(key)),
        );
      else g.remove();
    }
    this.drawn = drawn;
    // Outer frames come first in the picture, and have to stay below the inner ones.
    const frames = visible.filter((box) => box.under).map((box) => drawn.get(box.key).g);
    if (frames.some((g, i) => i && g.previousSibling !== frames[i - 1]))
      this.layers.under.append(...frames);
    this.paintEdges(view);
    if (hasMoved) animate(this.layers.edges, { opacity: [0, 0, 1] });
  }

  /** A box that is gone fades where it was, or slides into the box that took its contents. */
  fadeOut(g, from, into) {
    g.setAttribute("class", `${g.getAttribute("class")} is-leaving`);
    const to = into ? { x: into.x, y: into.y + into.h / 2 } : from;
    const fading = animate(g, { opacity: [0.8, 0], transform: [placement(from), placement(to)] });
    fading.onfinish = fading.oncancel = () => g.remove();
  }

  paintEdges(view) {
    const drawn = new Map();
    for (const edge of this.picture.edges) {
      if (overlaps(boundsOf(edge), view))
        drawn.set(edge, this.drawnEdges.get(edge) ?? drawEdge(edge));
    }
    this.drawnEdges = drawn;
    put(this.layers.edges, [...drawn.values()]);
  }

  /** The whole picture as an SVG element of its own, whatever is in view. */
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

function placement({ x, y, scale = 1 }) {
  return `translate(${x}px, ${y}px) scale(${scale})`;
}

function animate(element, keyframes) {
  const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  return element.animate(keyframes, isCalm ? 0 : GLIDE);
}

export function overlaps(a, b) {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

// Which part of a picture is on screen. From one picture to the next it moves as little as it can.
import { clamp } from "./dom.js";

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Rect
 * @typedef {{boxes: (Rect & {under?: boolean})[], width: number, height: number}} Extent
 */

export const MARGIN = 16;
const WHOLE_ALLOWANCE = 0.92; // To be seen whole, a picture may be a little smaller than is easy.
const FAR = 0.75; // of the height: after such a journey, little that was in view still is
const WORTH_RESCALING = 1.3;

export class Camera {
  /**
   * `readable` is the range of scales that it picks by itself. To keep boxes still, it may leave
   * the share `mostBlank` of its height empty above or below a picture.
   */
  constructor(readable, mostBlank) {
    this.mostBlank = mostBlank;
    this.readable = readable;
    this.x = this.y = 0;
    this.scale = 1;
    this.size = { w: 0, h: 0 };
    this.isSteered = false; // Once the user has moved it, it keeps their scale and their margins.
  }

  /** The part of the picture that is on screen, and `extra` pixels round it. */
  view(extra = 0) {
    const { x, y, scale } = this;
    const [w, h] = [this.size.w + 2 * extra, this.size.h + 2 * extra];
    return { x: (-x - extra) / scale, y: (-y - extra) / scale, w: w / scale, h: h / scale };
  }

  /**
   * Looks at a picture afresh: from its top, or at `focus`.
   * @param {Extent} picture
   * @param {Rect} [focus]
   */
  start(picture, focus) {
    const first = picture.boxes.find((box) => !box.under);
    this.isSteered = false;
    this.scale = this.easyScale(picture);
    const fits = picture.width * this.scale + 2 * MARGIN <= this.size.w + 1;
    const middle = first && !fits ? first.x + first.w / 2 : picture.width / 2;
    this.x = this.size.w / 2 - middle * this.scale;
    this.y = clamp((this.size.h - picture.height * this.scale) / 2, MARGIN, 3 * MARGIN);
    if (focus) this.centre(focus);
    this.settle(picture, focus, 0);
  }

  /**
   * Goes on to the next picture. `pairs` are boxes as they were and as they are. Of the `sights`,
   * the one that takes the least travel comes into view, and is returned.
   * @param {Extent} picture
   * @param {Rect[][]} pairs
   * @param {Rect[]} sights
   */
  follow(picture, pairs, sights) {
    const showsTop = this.y >= 0 && !this.isSteered;
    this.hold(pairs, this.isSteered ? this.scale : this.steadyScale(picture));
    if (showsTop) this.y = Math.max(this.y, MARGIN); // A reader at the start stays at the start.
    const travel = (rect) => Math.hypot(...this.shiftTo(rect));
    const sight = least(sights, travel);
    const isFar = sight && travel(sight) > FAR * this.size.h;
    if (isFar) this.centre(sight);
    else if (sight) this.move(...this.shiftTo(sight));
    this.settle(picture, sight, isFar ? 0 : this.mostBlank * this.size.h);
    return sight;
  }

  /** After its size has changed from `old`. */
  refit(picture, old, focus) {
    this.x += (this.size.w - old.w) / 2;
    const scale = this.isSteered ? this.scale : this.easyScale(picture);
    this.scaleAbout(scale, this.size.w / 2, this.y >= 0 ? this.y : this.size.h / 3);
    if (focus) this.centre(focus);
    this.settle(picture, focus, 0);
  }

  /** Keeps boxes where they were on screen. The median is the shift that moves them least. */
  hold(pairs, scale = this.scale) {
    const shift = (at) => median(pairs.map(([was, is]) => at(was) * this.scale - at(is) * scale));
    const [dx, dy] = [shift(({ x, w }) => x + w / 2), shift(({ y }) => y)];
    this.move(dx, dy);
    this.scale = scale;
  }

  /** The scales at which a picture's width, and its height, just fit. */
  fitting({ width, height }) {
    return [(this.size.w - 2 * MARGIN) / width, (this.size.h - 2 * MARGIN) / height];
  }

  easyScale(picture) {
    const [smallest, largest] = this.readable;
    const [across, down] = this.fitting(picture);
    const whole = Math.min(across, down);
    const roomy = Math.max(1, this.size.h / 640); // On a projector, larger.
    return whole >= smallest * WHOLE_ALLOWANCE
      ? Math.min(whole, largest * roomy)
      : clamp(across, smallest, roomy);
  }

  /** A change of scale moves everything, so it has to gain something. */
  steadyScale(picture) {
    const easy = this.easyScale(picture);
    const [across] = this.fitting(picture);
    if (across < this.scale) return Math.min(this.scale, Math.max(across, this.readable[0]));
    const ratio = Math.max(easy / this.scale, this.scale / easy);
    return ratio > WORTH_RESCALING ? easy : this.scale;
  }

  /** @returns {[number, number]} the shortest move that shows a rectangle, or else its start */
  shiftTo({ x, y, w, h }) {
    const view = this.view(-MARGIN);
    const shift = (start, length, from, room) =>
      clamp(0, from - start, from + room - start - length) * this.scale;
    return [shift(x, w, view.x, view.w), shift(y, h, view.y, view.h)];
  }

  /** A rectangle that is out of view comes to the middle, so that its neighbours show too. */
  centre(rect) {
    const view = this.view(-MARGIN);
    const [across, down] = this.shiftTo(rect).map((shift) => Math.abs(shift) > 0.5);
    const centring = (start, length, from, room) =>
      (from + Math.max(room - length, 0) / 2 - start) * this.scale;
    if (across) this.x += centring(rect.x, rect.w, view.x, view.w);
    if (down) this.y += centring(rect.y, rect.h, view.y, view.h);
  }

  /** Trades empty space, beyond `blank` pixels, for what is cut off. `sight` stays in view. */
  settle(picture, sight, blank) {
    const { size, scale } = this;
    const whole = { x: 0, y: 0, w: picture.width, h: picture.height };
    if (this.isSteered && overlaps(this.view(), whole)) return;
    const spare = size.h - picture.height * scale - MARGIN;
    const highest = Math.max(blank, 3 * MARGIN);
    this.y =
      spare >= MARGIN - 1
        ? clamp(this.y, MARGIN, Math.min(spare, highest))
        : clamp(this.y, Math.min(spare - blank, MARGIN), Math.max(blank, MARGIN));
    const band = { ...this.view(), x: 0, w: picture.width };
    const shown = picture.boxes.filter((box) => overlaps(box, band));
    const fits = picture.width * scale + 2 * MARGIN <= size.w + 1 || !shown.length;
    const left = fits ? 0 : least(shown, ({ x }) => x).x;
    const last = fits ? whole : least(shown, ({ x, w }) => -x - w);
    const ends = [MARGIN - left * scale, size.w - MARGIN - (last.x + last.w) * scale];
    this.x = clamp(this.x, Math.min(...ends), Math.max(...ends));
    if (sight) this.x += this.shiftTo(sight)[0];
  }

  /** Shows all of a picture, however small that makes it. */
  fit(picture) {
    this.isSteered = true;
    this.scale = Math.min(...this.fitting(picture), 2);
    this.x = (this.size.w - picture.width * this.scale) / 2;
    this.y = (this.size.h - picture.height * this.scale) / 2;
  }

  scaleAbout(scale, x, y) {
    const ratio = scale / this.scale;
    Object.assign(this, { x: x - (x - this.x) * ratio, y: y - (y - this.y) * ratio, scale });
  }

  move(dx, dy) {
    this.x += dx;
    this.y += dy;
  }
}

export function overlaps(a, b) {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

/** The first of the items with the lowest cost. */
export function least(items, cost) {
  return items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);
}

/** Of two in the middle, the one that comes first in the list. */
function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return numbers.find((number) => middle.includes(number));
}

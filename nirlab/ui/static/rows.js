// A scrolling list of rows of one height, of which only those in view exist.
import { element, patch } from "./sketches.js";

const SPARE_ROWS = 12;

export class RowList {
  constructor(className, rowHeight) {
    this.rowHeight = rowHeight;
    this.count = 0;
    /** @type {(index: number) => any} */
    this.drawRow = () => null;
    this.window = element("div.nl-window");
    this.sheet = element("div.nl-sheet", {}, this.window);
    this.el = element(
      "div.nl-scroll",
      { class: className, onscroll: () => this.paint() },
      this.sheet,
    );
    new ResizeObserver(() => this.paint()).observe(this.el);
  }

  /** `top`, if given, is the index of the row to put at the top; it may have a fraction. */
  show(count, drawRow, top = undefined) {
    Object.assign(this, { count, drawRow, range: null });
    this.sheet.style.height = `${count * this.rowHeight}px`;
    if (top !== undefined) this.el.scrollTop = top * this.rowHeight;
    this.paintSoon();
  }

  get top() {
    return this.el.scrollTop / this.rowHeight;
  }

  get rowsInView() {
    return this.el.clientHeight / this.rowHeight;
  }

  isInView(index) {
    return index >= this.top && index + 1 <= this.top + this.rowsInView;
  }

  reveal(index) {
    this.wanted = index;
    this.paintSoon();
  }

  /** Once all the views are drawn, so that they share one layout. */
  paintSoon() {
    queueMicrotask(() => this.paint());
  }

  paint() {
    if (!this.el.clientHeight) return;
    if (this.wanted >= 0 && !this.isInView(this.wanted)) {
      this.el.scrollTop = (this.wanted - this.rowsInView / 3) * this.rowHeight;
    }
    this.wanted = -1;
    const first = Math.max(0, Math.floor(this.top) - SPARE_ROWS);
    const end = Math.min(this.count, Math.ceil(this.top + this.rowsInView) + SPARE_ROWS);
    if (this.range === `${first} ${end}`) return;
    this.range = `${first} ${end}`;
    this.window.style.top = `${first * this.rowHeight}px`;
    const indices = Array.from({ length: Math.max(end - first, 0) }, (_, i) => first + i);
    patch(this.window, indices.map(this.drawRow));
  }
}

// Draws an edge of a canvas.
import { derived } from "./dom.js";
import { svg } from "./sketches.js";

const CORNER = 7;
const ARROW = 8;

export const drawEdge = derived(({ points, tip, label, plain, from, to, class: names }) => {
  const [[x0, y0], [x, y]] = tip ? [points.at(-1), tip] : points.slice(-2);
  const angle = Math.atan2(y - y0, x - x0);
  const [start, second] = points;
  const d = tip ? `M${start}C${points.slice(1).join(" ")}L${tip}` : rounded(points);
  const barb = (turn) => [x - ARROW * Math.cos(angle + turn), y - ARROW * Math.sin(angle + turn)];
  // A label stands beside the edge's last stretch, on the side away from where it started.
  const isLeft = (tip ? second[0] : x) < start[0];
  const [labelX, labelY] = tip ? [second[0], start[1] + 12] : [x, y - 7];
  const place = { x: labelX + (isLeft ? -7 : 7), y: labelY, "text-anchor": isLeft ? "end" : null };
  return svg(
    "g.nl-edge",
    { class: names, "data-from": from, "data-to": to, "data-key": `${from} ${to}` },
    svg("path.nl-line", { d }),
    !plain && svg("path.nl-arrow", { d: `M${x} ${y}L${barb(0.46)}L${barb(-0.46)}z` }),
    label && svg("text", place, label),
  );
});

function rounded(points) {
  const towards = ([x, y], [toX, toY]) => {
    const length = Math.hypot(toX - x, toY - y) || 1;
    const part = Math.min(CORNER, length / 2) / length;
    return [x + (toX - x) * part, y + (toY - y) * part];
  };
  const corners = points
    .slice(1, -1)
    .map((at, i) => `L${towards(at, points[i])}Q${at} ${towards(at, points[i + 2])}`);
  return `M${points[0]}${corners.join("")}L${points.at(-1)}`;
}

/** @param {import("./canvas.js").Edge} edge */
export function boundsOf({ points }) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  return { x: left - 1, y: top - 1, w: right - left + 2, h: bottom - top + 2 };
}

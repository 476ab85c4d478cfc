// A picture with marks over it, in the coordinates of the whole upright frame.
import { fill, h, svg } from "./dom.js";

export function stage(alt) {
  const image = h("img", { alt });
  const marks = svg("svg", { "aria-hidden": "true" });
  return {
    element: h("div.stage", null, image, marks),
    marks,
    size: null,
    show(source, size = this.size) {
      if (source) image.src = source;
      else image.removeAttribute("src");
      this.size = size;
      if (size) marks.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    },
    draw: (...shapes) => fill(marks, shapes),
    /** A length that looks the same whatever the frame's size. */
    get unit() {
      return Math.max(...this.size) / 100;
    },
  };
}

export const stroke = (d) => [svg("path", { d, class: "halo" }), svg("path", { d })];

export const caption = ([x, y], text, unit) => svg("text", { x, y, "font-size": 2.4 * unit }, text);

export function arrow(from, to, unit) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const head = Math.min(2 * unit, Math.hypot(to[0] - from[0], to[1] - from[1]) / 2);
  const barb = (turn) => [to[0] - head * Math.cos(angle + turn), to[1] - head * Math.sin(angle + turn)];
  return stroke(`M${from}L${to}M${barb(0.5)}L${to}L${barb(-0.5)}`);
}

// A report, from the sections that the library wrote.
import { h } from "./dom.js";
import { notes, notice, stack, table } from "./parts.js";
import { describe } from "./quantities.js";

// The scores that are in the target's unit, and to which power.
const POWERS = { RMSE: "", MAE: "", bias: "", MSE: "²" };

export function scoreTable(target, headings, rows) {
  const { unit } = describe(target);
  const withUnit = (name) => (unit && name in POWERS ? `${name} (${unit})${POWERS[name]}` : name);
  return table(["Method", ...headings.map(withUnit)], rows.map(({ name, cells }) => [name, ...cells]), {
    isNumber: (column) => column > 0,
    rowClass: (i) => rows[i].role,
  });
}

const illustration = ({ uri, caption, is_wide }) =>
  h("figure", { class: is_wide && "wide" }, h("img", { src: uri, alt: caption }), h("figcaption", null, caption));

export const reportSection = ({ target, title, text, verdict, scores, grid, photos, illustrations, notes: lines }) =>
  stack(
    h("h3", null, title),
    verdict && notice(verdict[0], verdict[1] ? null : "bad"),
    text.map((paragraph) => h("p.muted", null, paragraph)),
    scores && scoreTable(target, ...scores),
    grid.length > 0 && table(grid[0], grid.slice(1), { isNumber: (column) => column > 0 && column < grid[0].length - 1 }),
    h("div.illustrations", null, [...photos, ...illustrations].map(illustration)),
    notes(lines));

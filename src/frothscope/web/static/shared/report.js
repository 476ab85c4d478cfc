// A model's report, from the sections that the library wrote.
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

export const modelReport = (sections) =>
  sections.map(({ target, title, text, verdict: [verdict, isGood], scores, illustrations, notes: lines }) =>
    stack(
      h("h3", null, title),
      notice(verdict, isGood ? null : "bad"),
      text.map((paragraph) => h("p.muted", null, paragraph)),
      scoreTable(target, ...scores),
      h("div.illustrations", null, illustrations.map(illustration)),
      notes(lines)));

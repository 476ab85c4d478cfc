// A model's report, from the sections that the library wrote.
import { h } from "./dom.js";
import { notes, notice, stack, table } from "./parts.js";

export function scoreTable(headings, rows) {
  return table(["Method", ...headings], rows.map(({ name, cells }) => [name, ...cells]), {
    isNumber: (column) => column > 0,
    rowClass: (i) => rows[i].role,
  });
}

const plate = ({ uri, caption, is_wide }) =>
  h("figure", { class: is_wide && "wide" }, h("img", { src: uri, alt: caption }), h("figcaption", null, caption));

export const modelReport = (sections) =>
  sections.map(({ title, text, verdict: [verdict, isGood], scores, plates, notes: lines }) =>
    stack(
      h("h3", null, title),
      notice(verdict, isGood ? null : "bad"),
      text.map((paragraph) => h("p.muted", null, paragraph)),
      scoreTable(...scores),
      h("div.plates", null, plates.map(plate)),
      notes(lines)));

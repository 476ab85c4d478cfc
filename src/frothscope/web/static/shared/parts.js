// Small pieces that many pages show.
import { h } from "./dom.js";
import { describe, digits } from "./quantities.js";

export const panel = (title, ...children) =>
  h("section.panel", null, title && h("h2", null, title), children);

export const row = (...children) => h("div.row", null, children);

export const stack = (...children) => h("div.stack", null, children);

export const heading = (title, ...others) => row(h("h1.grow", null, title), others);

export const empty = (title, text, ...actions) =>
  h("div.empty", null, h("h2", null, title), h("p", null, text), actions);

export const notice = (text, status) =>
  h("p", { class: `notice ${status ?? ""}`, role: status === "bad" ? "alert" : "status" }, text);

export const badge = (status, text = status) => h("span", { class: `badge ${status}` }, text);

export const notes = (lines) =>
  lines.length > 0 && h("ul.notes", null, lines.map((line) => h("li", null, line)));

export const link = (text, href) => h("a.button", { href }, text);

export const downloadLink = (text, href) => h("a.button", { href, download: true }, text);

/** A table. `isNumber(column)` says which columns align right. */
export function table(headings, rows, { isNumber = () => false, rowClass = () => null } = {}) {
  const cells = (tag, contents) =>
    contents.map((content, i) => h(tag, { class: isNumber(i) && "number" }, content));
  return h("div.scroll", { tabindex: 0 },
    h("table", null,
      h("thead", null, h("tr", null, cells("th", headings))),
      h("tbody", null, rows.map((contents, i) => h("tr", { class: rowClass(i) }, cells("td", contents))))));
}

/** A value under its label and with its unit, for a `dl.figures`. */
export function figure(name, value, { format = digits, below } = {}) {
  const { label, unit } = describe(name);
  return h("div", null,
    h("dt", null, label),
    h("dd", null, format(value), typeof value === "number" && unit && h("small", null, ` ${unit}`), below));
}

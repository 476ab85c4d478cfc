// Pages whose form and last result stay with the folder, across tabs and restarts.
import { get, newestOnly, post, put, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox } from "../shared/forms.js";
import { downloadLink, notes, notice, panel, row } from "../shared/parts.js";
import { dateTime } from "../shared/quantities.js";
import { reportSection } from "../shared/report.js";
import { failure } from "../shared/shell.js";

const DOWNLOADS = { html: "Download report", xlsx: "Download Excel", zip: "Download figures" };

/** Returns a function that saves `read()` as the page's form. A failure shows in `element`. */
export const formKeeper = (page, read, element) =>
  newestOnly(() => put(`kept/${page}`, read()).then(() => fill(element), (error) => fill(element, failure(error))));

/** Returns the `element` with the page's last result, or `placeholder`, and `update()`. */
export function keptResult(page, placeholder, signal) {
  const element = h("div.stack");
  let shown;
  const update = newestOnly(async () => {
    try {
      const result = await get(`kept/${page}/result`);
      const version = JSON.stringify([result?.id, result?.changed]);
      if (version !== shown) fill(element, result ? resultPanels(page, result) : placeholder);
      shown = version;
    } catch (error) {
      if (!shown) fill(element, failure(error));
    }
  });
  window.addEventListener("focus", update, { signal }); // the sheet may have been edited meanwhile
  update();
  return { element, update };
}

const resultPanels = (page, { id, made, origin, changed, warnings, files, sections }) => [
  panel(null,
    row(h("h2.grow", null, `Made ${dateTime(made)}`),
      files.map((name) => downloadLink(DOWNLOADS[name.split(".").pop()], url(`kept/${page}/file`, { result: id, name })))),
    changed.map((name) => notice(`${name} has changed since, so this result is out of date. Make it again.`, "uncertain")),
    warnings.map((text) => notice(text, "uncertain")),
    notes(origin)),
  sections.map((section) => panel(null, reportSection(section))),
];

/** Tick boxes for a sheet's columns. `offer(names, ticked)` fills them; `chosen()` reads them. */
export function columnPicker(legend, hint) {
  const boxes = h("div.picker");
  return {
    element: h("fieldset", null, h("legend", null, legend), boxes, hint && h("small", null, hint)),
    offer: (names, ticked) => fill(boxes, names.map((name) => checkbox(name, { value: name, checked: ticked.includes(name) }))),
    chosen: () => [...boxes.querySelectorAll(":checked")].map((box) => box.value),
  };
}

/** A sheet's columns of `numbers` and of `texts`, with the likely `vary` and `target`. */
export async function sheetColumns(labels) {
  const { columns, ...guesses } = await post("roles", labels);
  const of = (kind) => Object.keys(columns).filter((name) => columns[name] === kind);
  return { all: Object.keys(columns), numbers: of("number"), texts: of("text"), ...guesses };
}

/** Of the columns chosen before, those that are still there; if none is, the guess. */
export function stillThere(chosen, names, guess) {
  const kept = (chosen ?? []).filter((name) => names.includes(name));
  return kept.length || chosen?.length === 0 ? kept : guess;
}

// How to read a sheet, and choosing among its columns.
import { post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox, values } from "../shared/forms.js";
import { sheetOptions } from "../shared/sheet-options.js";
import { recall, remember } from "./choices.js";

/** A sheet with how to read it, as the server takes them. */
export const sheetChoice = (name) => ({ ...recall(`sheet/${name}`), name });

/** Fields for how to read the sheet in the select `sheet`. The answers stay with that sheet, on all pages. */
export function keptSheetOptions(sheet) {
  const element = h("div", { "data-kept": true, oninput: () => remember(`sheet/${sheet.value}`, values(element)) });
  const show = () => fill(element, sheetOptions(sheetChoice(sheet.value)));
  sheet.addEventListener("change", show);
  return show();
}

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

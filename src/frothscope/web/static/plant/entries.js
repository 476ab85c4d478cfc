// Page: enter assays, label periods, import a sheet of either, and remove mistakes.
import { ApiError, get, post, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, choose, confirm, field, fields, form, input, more, numberInput, select, submit, suggestions } from "../shared/forms.js";
import { panel, row, table } from "../shared/parts.js";
import { dateTime, describe } from "../shared/quantities.js";
import { sheetOptions } from "../shared/sheet-options.js";
import { failure } from "../shared/shell.js";
import { forOperators, viewerNotice } from "./cell-page.js";
import { cellNamed, isOperator, now } from "./state.js";

const MAX_SHEET_MB = 20;
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const minute = (moment) => dateTime(moment).slice(0, 16);
const timeInput = (name, moment) => input(name, { type: "datetime-local", required: true, value: moment && minute(moment) });
const iso = (local) => new Date(local).toISOString();
const valueText = ({ target, value, end }) => (end ? value : `${value} ${describe(target).unit}`.trim());
const storedText = ({ stored }) => Object.entries(stored).flatMap(([camera, counts]) =>
  Object.entries(counts).map(([target, count]) => `${count} of ${target} for ${camera}`)).join(", ");

/** A text field with suggestions, since a camera collects labels before it has a model. */
function suggesting(label, name, id, texts, attributes) {
  return [field(label, input(name, { list: id, required: true, maxlength: 100, ...attributes })), suggestions(id, [...new Set(texts)])];
}

/** Send with `replace` unset, and again with the user's answer if the time is taken. Null if cancelled. */
async function askingFirst(send, ...answers) {
  try {
    return await send(null);
  } catch (error) {
    if (error.status !== 409) throw error;
    const answer = await choose(error.message, ...answers);
    return answer ? send(answer === "Replace") : null;
  }
}

function assayForm(name, targets, changed) {
  const numbers = Object.keys(targets).filter((target) => !targets[target].classes);
  const result = numberInput("value", { required: true });
  const unit = h("span");
  const showUnit = (target) => fill(unit, describe(target).unit ? `In ${describe(target).unit}` : "");
  showUnit(numbers[0] ?? "");

  async function add({ sampled, ...assay }) {
    const doubt = `No model of ${name} estimates ${assay.target}, so this assay will correct nothing. Save it for a later model?`;
    if (numbers.length && !numbers.includes(assay.target.trim()) && !(await confirm(doubt, "Save"))) return null;
    const label = await askingFirst((replace) => post(`cameras/${name}/assays`, { ...assay, sampled: iso(sampled), replace }), "Keep both", "Replace");
    if (!label) return null;
    result.value = "";
    await changed();
    return `Saved ${valueText(label)} of ${label.target}, sampled ${minute(label.start)}.`;
  }

  return form(add,
    fields(suggesting("Assay of", "target", "numbers", numbers, { value: numbers[0], placeholder: "Such as ash_pct", oninput: ({ target }) => showUnit(target.value) }),
      field("Result", result, unit)),
    // Left empty, since a result comes hours after its sample and "now" would nearly always be wrong.
    field("Sample taken", timeInput("sampled"), `When it left the cell, in ${ZONE} time`),
    field("Sample point", input("point", { maxlength: 100, placeholder: "This cell's froth" }), "Another stream, such as feed, is kept apart"),
    row(submit("Save assay")));
}

function periodForm(name, targets, preset, changed) {
  const named = Object.keys(targets).filter((target) => targets[target].classes);

  async function add({ start, end, ...period }) {
    const label = await askingFirst((replace) => post(`cameras/${name}/periods`, { ...period, start: iso(start), end: iso(end), replace }), "Replace");
    if (!label) return null;
    await changed();
    return `Saved ${label.value}, from ${minute(label.start)} to ${minute(label.end)}.`;
  }

  return form(add,
    fields(suggesting("Label of", "target", "labelled", named, { value: named[0] ?? "condition" }),
      suggesting("It was", "value", "classes", [...named.flatMap((target) => targets[target].classes), ...preset], { placeholder: "Choose or type" })),
    h("div.fields.times", null, field("From", timeInput("start", now() - 600e3), `${ZONE} time`), field("To", timeInput("end", now()))),
    row(submit("Save label")));
}

function importForm(name, changed) {
  const file = h("input", { type: "file", required: true, accept: ".csv,.tsv,.txt,.xlsx,.xls,.ods" });

  async function add(options) {
    const [sheet] = file.files;
    if (sheet.size > MAX_SHEET_MB * 1e6) throw new ApiError(`${sheet.name} is over ${MAX_SHEET_MB} MB.`);
    const send = (replace) => request("PUT", url("uploads/labels", { ...options, replace, file_name: sheet.name }), sheet);
    const labels = await askingFirst(send, "Keep both", "Replace");
    if (!labels) return null;
    if (!labels.length) return `Nothing is new: all of ${sheet.name} was stored already.`;
    const made = (await changed()).find(({ id }) => id === labels[0].import_id);
    return [`Saved ${storedText(made)}.`, ...made.notes].join(" ");
  }

  return form(add,
    field("Sheet", file, `CSV or Excel, up to ${MAX_SHEET_MB} MB: a column of sample times, and one for each assay`),
    fields(field("Sheet is for", select("camera", [name, ["", "Cells it names"]], name))),
    more("How to read the sheet",
      fields(field("Column of sample times", input("time", { placeholder: "Automatic" })),
        field("Column of sample points", input("point", { placeholder: "Automatic, or none" })),
        field("Only this column", input("target", { placeholder: "All assays" }))),
      sheetOptions()),
    row(submit("Import")));
}

export async function showEntries(name) {
  const { targets } = cellNamed(name).info;
  const [list, imported] = [h("div.stack"), h("div.stack")];

  async function remove(label) {
    if (!(await confirm(`Remove ${valueText(label)} of ${minute(label.start)}?`, "Remove"))) return;
    await request("DELETE", url(`labels/${label.id}`)).then(load).catch((error) => list.prepend(failure(error)));
  }

  async function undo(made) {
    if (!(await confirm(`Remove ${storedText(made)}, and bring back what ${made.sheet} replaced?`, "Undo import"))) return;
    await request("DELETE", url(`imports/${made.id}`)).then(load).catch((error) => imported.prepend(failure(error)));
  }

  /** Resolves to the imports of all cells. */
  async function load() {
    const [labels, imports] = await Promise.all([get(`cameras/${name}/labels`), get("imports")]);
    const own = imports.filter(({ stored }) => name in stored);
    fill(imported, !own.length ? h("p.muted", null, "No sheet has been imported for this cell.")
      : table(["Sheet", "Stored", "Imported", "By", ""], own.map((made) => [
        made.sheet, storedText(made), minute(made.entered), made.by, isOperator() && button("Undo", () => undo(made)),
      ]), { isNumber: (column) => column === 4 }));
    fill(list, !labels.length ? h("p.muted", null, "Nothing has been entered for this cell yet.")
      : table(["Sample or period", "Of", "Value", "Entered", "By", ""], labels.map((label) => [
        minute(label.start) + (label.end ? ` to ${minute(label.end)}` : ""),
        describe(label.target).label, h("b", null, valueText(label)), minute(label.entered), label.by,
        isOperator() && button("Remove", () => remove(label)),
      ]), { isNumber: (column) => column === 5 }));
    return imports;
  }

  const [preset] = await Promise.all([get("presets/conditions"), load()]);
  return [
    viewerNotice(),
    h("div.entries", null,
      panel("Enter an assay", forOperators(assayForm(name, targets, load))),
      panel("Label a period", forOperators(periodForm(name, targets, preset, load))),
      panel("Import a sheet", forOperators(importForm(name, load)))),
    panel("Latest entries", list),
    panel("Imports", imported),
  ];
}

// Page: enter assays, label periods, import a sheet of either, and remove mistakes.
import { ApiError, get, post, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, confirm, dateOrder, field, fields, form, input, numberInput, select, submit, suggestions } from "../shared/forms.js";
import { panel, row, table } from "../shared/parts.js";
import { dateTime, describe } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";
import { forOperators, viewerNotice } from "./cell-page.js";
import { cellNamed, isOperator, now } from "./state.js";

const MAX_SHEET_MB = 20;
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const minute = (moment) => dateTime(moment).slice(0, 16);
const timeInput = (name, moment) => input(name, { type: "datetime-local", required: true, value: moment && minute(moment) });
const iso = (local) => new Date(local).toISOString();
const valueText = ({ target, value, end }) => (end ? value : `${value} ${describe(target).unit}`.trim());

/** A text field with suggestions, since a camera collects labels before it has a model. */
function suggesting(label, name, id, texts, attributes) {
  return [field(label, input(name, { list: id, required: true, maxlength: 100, ...attributes })), suggestions(id, [...new Set(texts)])];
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
    const label = await post(`cameras/${name}/assays`, { ...assay, sampled: iso(sampled) });
    result.value = "";
    await changed();
    return `Saved ${valueText(label)}, sampled ${minute(label.start)}.`;
  }

  return form(add,
    fields(suggesting("Assay of", "target", "numbers", numbers, { value: numbers[0], placeholder: "Such as ash_pct", oninput: ({ target }) => showUnit(target.value) }),
      field("Result", result, unit)),
    // Left empty, since a result comes hours after its sample and "now" would nearly always be wrong.
    field("Sample taken", timeInput("sampled"), `When it left the cell, in ${ZONE} time`),
    row(submit("Save assay")));
}

function periodForm(name, targets, preset, changed) {
  const named = Object.keys(targets).filter((target) => targets[target].classes);

  async function add({ start, end, ...period }) {
    const label = await post(`cameras/${name}/periods`, { ...period, start: iso(start), end: iso(end) });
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
    const labels = await request("PUT", url("uploads/labels", { ...options, file_name: sheet.name }), sheet);
    await changed();
    return `Saved ${labels.length} from ${sheet.name}.`;
  }

  return form(add,
    field("Sheet", file, `CSV or Excel, up to ${MAX_SHEET_MB} MB: a column of sample times, and one for each assay`),
    fields(field("Sheet is for", select("camera", [name, ["", "Cells it names"]], name)), dateOrder()),
    row(submit("Import")));
}

export async function showEntries(name) {
  const { targets } = cellNamed(name).info;
  const list = h("div.stack");

  async function remove(label) {
    if (!(await confirm(`Remove ${valueText(label)} of ${minute(label.start)}?`, "Remove"))) return;
    await request("DELETE", url(`labels/${label.id}`)).then(load).catch((error) => list.prepend(failure(error)));
  }

  async function load() {
    const labels = await get(`cameras/${name}/labels`);
    fill(list, !labels.length ? h("p.muted", null, "Nothing has been entered for this cell yet.")
      : table(["Sample or period", "Of", "Value", "Entered", "By", ""], labels.map((label) => [
        minute(label.start) + (label.end ? ` to ${minute(label.end)}` : ""),
        describe(label.target).label, h("b", null, valueText(label)), minute(label.entered), label.by,
        isOperator() && button("Remove", () => remove(label)),
      ]), { isNumber: (column) => column === 5 }));
  }

  const [preset] = await Promise.all([get("presets/conditions"), load()]);
  return [
    viewerNotice(),
    h("div.entries", null,
      panel("Enter an assay", forOperators(assayForm(name, targets, load))),
      panel("Label a period", forOperators(periodForm(name, targets, preset, load))),
      panel("Import a sheet", forOperators(importForm(name, load)))),
    panel("Latest entries", list),
  ];
}

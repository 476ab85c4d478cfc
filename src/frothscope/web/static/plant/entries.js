// Page: enter assays, label periods, import a sheet of either, and remove mistakes.
import { get, post, repeat } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { confirm, field, fields, form, input, numberInput, submit, suggestions } from "../shared/forms.js";
import { notice, panel, row } from "../shared/parts.js";
import { describe, withUnit } from "../shared/quantities.js";
import { forOperators, viewerNotice } from "./cell-page.js";
import { draft, withDraft } from "./drafts.js";
import { entryList, valueText } from "./entry-list.js";
import { askingFirst, importForm, importList } from "./imports.js";
import { cellNamed, now } from "./state.js";
import { ZONE, minute, timeInput, zoned } from "./times.js";

/** A text field with suggestions, since a camera collects labels before it has a model. */
function suggesting(label, name, id, texts, attributes) {
  return [field(label, input(name, { list: id, required: true, maxlength: 100, ...attributes })), suggestions(id, [...new Set(texts)])];
}

function assayForm(name, targets, changed) {
  const numbers = Object.keys(targets).filter((target) => !targets[target].classes);
  const result = numberInput("value", { required: true });
  const [unit, kept] = [h("span"), draft(`assay ${name}`)];
  const showUnit = (target) => fill(unit, describe(target).unit ? `In ${describe(target).unit}` : "");
  showUnit(numbers[0] ?? "");

  async function add({ sampled, ...assay }) {
    const doubt = `No model of ${name} estimates ${assay.target}, so this assay will correct nothing. Save it for a later model?`;
    if (numbers.length && !numbers.includes(assay.target.trim()) && !(await confirm(doubt, "Save"))) return null;
    const label = await askingFirst((replace) => post(`cameras/${name}/assays`, { ...assay, sampled: zoned(sampled), replace }), "Keep both", "Replace");
    if (!label) return null;
    result.value = "";
    kept.forget();
    changed();
    const saved = `Saved ${valueText(label)} of ${label.target}, sampled ${minute(label.start)}. ${label.correction}`;
    return label.usual == null ? saved
      : notice(`${saved} It is far from the usual ${withUnit(label.target, label.usual)}. If it is mistyped, remove it below.`, "uncertain");
  }

  return withDraft(kept, form(add,
    fields(suggesting("Assay of", "target", "numbers", numbers, { value: numbers[0], placeholder: "Such as ash_pct", oninput: ({ target }) => showUnit(target.value) }),
      field("Result", result, unit)),
    // Left empty, since a result comes hours after its sample and "now" would nearly always be wrong.
    field("Sample taken", timeInput("sampled"), `When it left the cell, in ${ZONE} time`),
    field("Sample point", input("point", { maxlength: 100, placeholder: "This cell's froth" }), "Another stream, such as feed, is kept apart"),
    row(submit("Save assay"))));
}

function periodForm(name, targets, preset, changed) {
  const named = Object.keys(targets).filter((target) => targets[target].classes);
  const kept = draft(`period ${name}`);

  async function add({ start, end, ...period }) {
    const label = await askingFirst((replace) => post(`cameras/${name}/periods`, { ...period, start: zoned(start), end: zoned(end), replace }), "Replace");
    if (!label) return null;
    kept.forget();
    changed();
    return `Saved ${label.value}, from ${minute(label.start)} to ${minute(label.end)}.`;
  }

  return withDraft(kept, form(add,
    fields(suggesting("Label of", "target", "labelled", named, { value: named[0] ?? "condition" }),
      suggesting("It was", "value", "classes", [...named.flatMap((target) => targets[target].classes), ...preset], { placeholder: "Choose or type" })),
    h("div.fields.times", null, field("From", timeInput("start", now() - 600e3), `${ZONE} time`), field("To", timeInput("end", now()))),
    row(submit("Save label"))));
}

export async function showEntries(name, signal) {
  const { targets } = cellNamed(name).info;
  const load = () => Promise.all(lists.map((list) => list.load()));
  // A list that cannot be fetched is no reason to call a change unsaved. The next turn mends it.
  const changed = () => load().catch(() => {});
  const lists = [entryList(name, changed), importList(name, changed)];
  const [preset] = await Promise.all([get("presets/conditions"), load()]);
  repeat(load, 5000, signal);
  return [
    viewerNotice(),
    h("div.entries", null,
      panel("Enter an assay", forOperators(assayForm(name, targets, changed))),
      panel("Label a period", forOperators(periodForm(name, targets, preset, changed))),
      panel("Import a sheet", forOperators(importForm(name, changed)))),
    lists.map(({ element }) => element),
  ];
}

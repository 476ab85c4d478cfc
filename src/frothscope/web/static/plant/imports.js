// Importing a sheet of assays or labels, and undoing that.
import { ApiError, get, newestOnly, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox, choose, confirm, field, fieldFailure, fields, form, markFields, more, select, setOptions, submit, values } from "../shared/forms.js";
import { panel, row, table } from "../shared/parts.js";
import { sheetOptions } from "../shared/sheet-options.js";
import { operatorButton } from "./cell-page.js";
import { isOperator, state, whenChanged } from "./state.js";
import { ZONE, minute } from "./times.js";

const MAX_SHEET_MB = 20;
const AUTOMATIC = ["", "Automatic"];

const storedText = ({ stored }) => Object.entries(stored).flatMap(([camera, counts]) =>
  Object.entries(counts).map(([target, count]) => `${count} of ${target} for ${camera}`)).join(", ");

/** Send with `replace` unset, and again with the user's answer if the time is taken. Null if cancelled. */
export async function askingFirst(send, ...answers) {
  try {
    return await send(null);
  } catch (error) {
    if (error.status !== 409) throw error;
    const answer = await choose(error.message, ...answers);
    return answer ? send(answer === "Replace") : null;
  }
}

/** The page's zone. Where the plant file names another, either could be the sheet's, so it is asked. */
function zoneField() {
  const plantZone = state.plantZone && new Intl.DateTimeFormat("en", { timeZone: state.plantZone }).resolvedOptions().timeZone;
  const isOpen = Boolean(plantZone) && plantZone !== ZONE;
  const first = isOpen ? [["", "Choose"], [ZONE, `${ZONE}, as on this page`], [state.plantZone, `${state.plantZone}, as in the plant file`]] : [ZONE];
  const others = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].filter((zone) => zone !== ZONE && zone !== plantZone);
  const control = select("time_zone", [...first, ...others]);
  control.required = isOpen;
  return field("Time zone", control, "Of times that state none");
}

export function importForm(name, changed) {
  const file = h("input", { type: "file", required: true, accept: ".csv,.tsv,.txt,.xlsx,.xls,.ods" });
  const [time, point] = [select("time", [AUTOMATIC]), select("point", [AUTOMATIC])];
  const [columns, unread, reading] = [h("fieldset", { hidden: true }), h("div"), sheetOptions()];
  const ticked = () => [...columns.querySelectorAll(":checked")].map(({ value }) => value);

  function upload(path, options) {
    const [sheet] = file.files;
    if (sheet.size > MAX_SHEET_MB * 1e6) throw new ApiError(`${sheet.name} is over ${MAX_SHEET_MB} MB.`);
    return request("PUT", url(`uploads/${path}`, { ...options, file_name: sheet.name }), sheet);
  }

  const offerColumns = newestOnly(async () => {
    let names = [];
    fill(unread);
    markFields(reading);
    try {
      if (file.files.length) names = await upload("columns", values(reading));
    } catch (error) {
      fill(unread, fieldFailure(reading, error));
    }
    const before = ticked();
    setOptions(time, [AUTOMATIC, ...names]);
    setOptions(point, [AUTOMATIC, ["none", "None: all rows are of this froth"], ...names]);
    fill(columns, h("legend", null, "Store only these columns"), names.map((value) => checkbox(value, { value, checked: before.includes(value) })));
    columns.hidden = !names.length;
  });
  for (const element of [file, reading]) element.addEventListener("change", offerColumns);

  async function add(options) {
    fill(unread);
    const send = (replace) => upload("labels", { ...options, target: ticked(), replace });
    const labels = await askingFirst(send, "Keep both", "Replace").catch((error) => {
      if (error.parameters?.includes("target")) columns.closest("details").open = true;
      throw error;
    });
    if (!labels) return null;
    if (!labels.length) return `Nothing is new: all of ${file.files[0].name} was stored already.`;
    const [{ import_id }] = labels;
    const times = labels.map(({ start }) => start).sort();
    const span = [...new Set([times[0], times.at(-1)].map(minute))].join(" to ");
    changed();
    // The sheet is stored by now, whatever becomes of these.
    const [imports, corrections] = await Promise.all([get("imports"), get(`cameras/${name}/imports/${import_id}/corrections`)]).catch(() => [[], {}]);
    const made = imports.find(({ id }) => id === import_id);
    return [`Saved ${made ? storedText(made) : "the sheet"}.`, `Its times: ${span}.`, ...(made?.notes ?? []), ...Object.values(corrections)].join(" ");
  }

  return form(add,
    field("Sheet", file, `CSV or Excel, up to ${MAX_SHEET_MB} MB: a column of sample times, and one for each assay`),
    unread,
    fields(field("Sheet is for", select("camera", [name, ["", "Cells it names"]], name)), zoneField()),
    more("How to read the sheet", fields(field("Column of sample times", time), field("Column of sample points", point)), columns, reading),
    row(submit("Import")));
}

/** Returns the panel's `element`, and `load`. `changed` is called after an import is undone. */
export function importList(name, changed) {
  const [list, fault] = [h("div"), h("div")];
  const undoing = (made) => operatorButton("Undo", async () => {
    if (!(await confirm(`Remove ${storedText(made)}, and bring back what ${made.sheet} replaced?`, "Undo import"))) return;
    await request("DELETE", url(`imports/${made.id}`)).finally(changed);
  }, fault);
  const draw = whenChanged((own) => fill(list, !own.length ? h("p.muted", null, "No sheet has been imported for this cell.")
    : table(["Sheet", "Stored", "Imported", "By", ""], own.map((made) => [
      made.sheet, storedText(made), minute(made.entered), made.by, isOperator() && undoing(made),
    ]), { isNumber: (column) => column === 4 })));
  const load = newestOnly(async () => draw((await get("imports")).filter(({ stored }) => name in stored)));
  return { load, element: panel("Imports", fault, list) };
}

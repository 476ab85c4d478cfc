// Page: the doses to use, and the tests to run next.
import { ApiError, newestOnly } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, field, fieldFailure, form, input, more, numberInput, once, select, setOptions, submit, values } from "../shared/forms.js";
import { empty, heading, panel, row } from "../shared/parts.js";
import { withLabels } from "../shared/sheet-options.js";
import { recall, remember } from "./choices.js";
import { columnPicker, keptSheetOptions, sheetColumns, stillThere } from "./columns.js";
import { listFolder } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";
import { keptReport } from "./results.js";
import { addButton } from "./uploads.js";

const AIMS = [["maximise", "As high as possible"], ["minimise", "As low as possible"]];
const SIGNS = [["<=", "at most"], [">=", "at least"]];

/** Offer a sheet's columns. A chosen one that the sheet lacks stays, so that its limit cannot vanish unseen. */
const offer = (control, names) =>
  setOptions(control, [["", "Choose a column"], ...new Set([...names, control.value].filter(Boolean))]);

function limitList(kept, onchange) {
  const [list, rows] = [h("div.stack"), new Set()];
  let names = [];

  function add({ column = "", sign, value } = {}) {
    const controls = { column: select(null, [column]), sign: select(null, SIGNS, sign), value: input(null, { value, inputmode: "decimal" }) };
    offer(controls.column, names);
    [controls.column.ariaLabel, controls.sign.ariaLabel, controls.value.ariaLabel] = ["Limited column", "Kind of limit", "Limit"];
    const line = h("div.limit", null, Object.values(controls), button("Remove", once(() => {
      rows.delete(controls);
      line.remove();
      onchange();
    })));
    rows.add(controls);
    list.append(line);
  }

  kept.forEach(add);
  return {
    element: h("fieldset.stack", null, h("legend", null, "Limits"), list, row(button("Add a limit", once(() => add())))),
    offer(columns) {
      names = columns;
      for (const { column } of rows) offer(column, names);
    },
    read: () => [...rows].map(({ column, sign, value }) => ({ column: column.value, sign: sign.value, value: value.value.trim() })),
  };
}

export async function showDoses({ signal }) {
  const folder = await listFolder();
  const last = recall("doses") ?? {};
  if (!folder.sheets.length) {
    const text = "Add a sheet with one row per test: its doses, and its results such as ash and yield.";
    return [heading("Doses"), empty("No sheet yet", text, addButton("Add a sheet"))];
  }
  const sheet = select("name", folder.sheets, (last.labels ?? recall("pairing")?.labels)?.name);
  const vary = columnPicker("Settings", "One to six, such as frother and collector");
  const objective = select("objective", [last.objective ?? ""]);
  const problem = h("div");
  let picked = last.vary;

  const read = () => ({ ...withLabels(values(settings)), vary: picked, limits: limits.read() });
  const keep = () => remember("doses", read());
  const limits = limitList(last.limits ?? [{}], keep);
  const offerColumns = newestOnly(async () => {
    try {
      const { numbers, vary: guess } = await sheetColumns(read().labels);
      vary.offer(numbers, stillThere(picked, numbers, guess));
      offer(objective, numbers);
      limits.offer(numbers);
      fill(problem);
    } catch (error) {
      fill(problem, fieldFailure(settings, error));
    }
  });

  function onchange({ target }) {
    if (target.type === "checkbox") picked = vary.chosen();
    else if (target.name in read().labels) offerColumns();
    keep();
  }

  const settings = h("div.stack", { onchange, oninput: ({ target }) => target.type === "text" && keep() },
    field("Sheet", sheet, "A summary from the Campaign page adds the froth's quantities"),
    problem, vary.element,
    field("Improve", objective),
    field("Aim", select("aim", AIMS, last.aim)),
    limits.element,
    more("More options",
      field("Tests to run next", numberInput("next_tests", { value: last.next_tests ?? 3, min: 0, max: 12, step: 1 })),
      keptSheetOptions(sheet)));

  async function start() {
    const { labels, aim, objective: column, next_tests } = read();
    const given = limits.read().filter((limit) => limit.column || limit.value);
    if (given.some((limit) => !(limit.column && limit.value))) throw new ApiError("Each limit needs a column and a number.");
    const limit = given.map((one) => one.column + one.sign + one.value);
    keep();
    await startJob("doses", { labels, vary: vary.chosen(), [aim]: column, limit, next_tests: next_tests ?? 3 });
  }

  const result = await keptReport("doses", empty("No advice yet", "Say what should be best, and which limits must hold."));
  await offerColumns();
  return [
    heading("Doses", addButton("Add a sheet")),
    h("div.split", null,
      panel(null, form(start, settings, submit("Advise")), jobStatus("doses", folder, signal)),
      result),
  ];
}

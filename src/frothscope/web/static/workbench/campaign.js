// Page: set the readings against a sheet of doses and assays, and save one row per test.
import { ApiError, newestOnly, post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox, field, fieldFailure, fields, form, input, more, select, setOptions, submit, values } from "../shared/forms.js";
import { empty, heading, link, notice, panel, row, stack } from "../shared/parts.js";
import { withLabels } from "../shared/sheet-options.js";
import { keepFields, recall, remember } from "./choices.js";
import { columnPicker, keptSheetOptions, sheetColumns, stillThere } from "./columns.js";
import { askingToReplace, freeName, listFolder } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";
import { keptReport, originWarnings } from "./results.js";
import { addButton } from "./uploads.js";

export async function showCampaign({ signal }) {
  const folder = await listFolder();
  const last = recall("campaign") ?? {};
  if (!folder.readings.length) {
    return [heading("Campaign"), empty("No readings yet", "Measure the videos of your tests first.", link("Measure", "#measure"))];
  }
  const file = select("name", [...folder.sheets, ["", "None"]], last.labels === null ? "" : ((last.labels ?? recall("pairing")?.labels)?.name ?? folder.sheets[0]));
  const target = columnPicker("Results", "Assays such as ash and yield, or a class");
  const vary = columnPicker("Doses");
  const [key, time] = ["key", "time"].map((name) => select(name, last[name] ? [last[name]] : []));
  const text = (name, placeholder) => input(name, { value: last[name], placeholder });
  const figures = checkbox("Also figure files for print", { checked: last.figures });
  const problem = h("div");
  let picked = { target: last.target, vary: last.vary };
  let isOffered = false;

  const joining = () => withLabels(values(settings));
  const read = () => ({ ...joining(), ...picked, figures: figures.control.checked });
  const keep = () => remember("campaign", read());
  const offerColumns = newestOnly(async () => {
    const { labels } = joining();
    try {
      const sheet = labels ? await sheetColumns(labels) : { all: [], numbers: [], texts: [], target: [], vary: [] };
      const results = [...sheet.numbers, ...sheet.texts];
      target.offer(results, stillThere(picked.target, results, sheet.target));
      vary.offer(sheet.numbers, stillThere(picked.vary, sheet.numbers, sheet.vary));
      for (const control of [key, time]) setOptions(control, [["", "Automatic"], ...sheet.all]);
      fill(problem);
      isOffered = true;
    } catch (error) {
      fill(problem, fieldFailure(settings, error));
      isOffered = false;
    }
    target.element.hidden = vary.element.hidden = !(labels && isOffered);
  });

  function onchange({ target: control }) {
    if (control.name) offerColumns();
    else if (control !== figures.control) picked = { target: target.chosen(), vary: vary.chosen() };
    keep();
  }

  const settings = h("div.stack", { onchange, oninput: ({ target: control }) => control.type === "text" && keep() },
    field("Readings", select("readings", folder.readings, last.readings ?? recall("readings"))),
    field("Sheet", file),
    problem, target.element, vary.element,
    more("How to read the sheet", keptSheetOptions(file)),
    more("How to match it",
      field("Column of video names", key),
      field("Column of sample times", time),
      field("Time zone", text("time_zone", "Such as Australia/Perth")),
      fields(field("Sample window", text("sample_window", "Such as 30min")), field("Froth lag", text("lag", "Such as 5min")))),
    figures);

  async function start() {
    const chosen = { target: target.chosen(), vary: vary.chosen() };
    if (joining().labels && isOffered && !chosen.target.length) throw new ApiError("Tick at least one result.");
    keep();
    await startJob("campaign", { ...read(), ...chosen });
  }

  async function saveSummary({ output }) {
    const saved = await askingToReplace((replace) => post("summary", { ...joining(), output, replace }));
    return saved && stack(notice(`Saved ${saved.name}.`), originWarnings(saved.origin), row(link("Go on to doses", "#doses")));
  }

  const result = await keptReport("campaign", empty("No report yet", "It shows which quantities of the froth go with the assays and the doses."));
  await offerColumns();
  return [
    heading("Campaign", addButton("Add a sheet")),
    h("div.split", null,
      stack(
        panel(null, form(start, settings, submit("Make report")), jobStatus("campaign", folder, signal)),
        panel("One row per test",
          keepFields("summary", form(saveSummary,
            field("Save as", input("output", { required: true, value: freeName("summary", ".xlsx", folder) }),
              "Each quantity's median, spread and count, beside the sheet's columns"),
            submit("Save summary", "button"))))),
      result),
  ];
}

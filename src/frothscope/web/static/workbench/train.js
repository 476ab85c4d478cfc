// Page: train a model, and read its report.
import { get, newestOnly, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, input, more, select, submit } from "../shared/forms.js";
import { downloadLink, empty, heading, link, panel, row } from "../shared/parts.js";
import { reportSection } from "../shared/report.js";
import { failure } from "../shared/shell.js";
import { keepFields, recall, remember } from "./choices.js";
import { columnPicker, sheetChoice, sheetColumns } from "./columns.js";
import { freeName, listFolder, rememberedSelect } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";
import { originLines, originWarnings } from "./results.js";

const METHODS = [
  ["auto", "Automatic: the best of several"],
  ["nrbo-cnn-lstm", "NRBO-CNN-LSTM (ash paper)"],
  ["cnn-lstm", "CNN-LSTM without the search"],
  ["pso-rvfln", "PSO-RVFLN (condition paper)"],
  ["ridge", "Ridge"], ["elastic-net", "Elastic net"], ["pls", "Partial least squares"],
  ["gaussian-process", "Gaussian process"], ["trees", "Trees"], ["rvfln", "RVFLN"],
];
const BUDGETS = [["default", "Default"], ["quick", "Quick"], ["paper", "As in the paper"]];

async function trainingForm(folder) {
  const pairing = recall("pairing");
  if (!(pairing?.target && folder.sheets.includes(pairing.labels.name) && folder.readings.length)) {
    return [h("p", null, "Choose a sheet and a target first."), row(link("Choose labels", "#labels"))];
  }
  const [labels, { target, kind }] = [sheetChoice(pairing.labels.name), pairing];
  const change = h("a", { href: "#labels" }, "Change");
  let sheet;
  try {
    sheet = await sheetColumns(labels);
  } catch (error) {
    return [failure(error), row(link("Choose labels", "#labels"))];
  }
  // What is chosen among one sheet's columns, for one target, is kept for those alone.
  const ofTarget = `train/${labels.name}/${target}`;
  const others = (names) => names.filter((name) => name !== target);
  const [inputs, atOnce] = [
    ["inputs", "Further inputs", "Columns of the sheet, such as doses. Predict then needs them too"],
    ["known_at_once", "Known at once", "Further inputs that do not wait for the assay, such as flows"],
  ].map(([name, legend, hint]) => {
    const picker = columnPicker(legend, hint);
    picker.offer(others(sheet.numbers), recall(`${ofTarget}/${name}`) ?? []);
    picker.element.hidden = !others(sheet.numbers).length;
    picker.element.onchange = () => remember(`${ofTarget}/${name}`, picker.chosen());
    return picker;
  });
  const stem = target.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "model";
  const start = (settings) => startJob("train", { ...pairing, ...settings, labels, inputs: inputs.chosen(), known_at_once: atOnce.chosen() });
  return keepFields("train", form(start,
    h("p", null, "Learn ", h("b", null, target), ` of ${labels.name}${kind ? `, as a ${kind}` : ""}. `, change),
    field("Readings", rememberedSelect("readings", folder.readings)),
    field("Method", select("method", METHODS), "To follow a paper, also measure by its recipe"),
    inputs.element,
    more("More options",
      field("Search length", select("budget", BUDGETS), "Of NRBO and PSO"),
      field("Keep together by", rememberedSelect("group", [["", "Video"], ...others(sheet.all)], { key: `${ofTarget}/group` }),
        "A column, such as the day, whose rows are never split"),
      field("Assay delay", input("assay_delay", { placeholder: "Such as 2h" }), "From sample to result"),
      atOnce.element),
    field("Save as", input("output", { required: true, value: freeName(stem, ".froth", folder) })),
    submit("Train")));
}

export async function showTrain({ signal }) {
  const folder = await listFolder();
  const file = rememberedSelect("model", folder.models);
  const [results, body, actions] = [h("div"), h("div.stack"), h("span.row")];
  const report = panel(null, row(h("h2.grow", null, "Report"), file, actions), body);

  const showReport = newestOnly(async () => {
    const name = file.value;
    if (!name) return fill(results, empty("No model yet", "A model's report tells how well it estimates labels that it has not seen."));
    if (!results.contains(report)) fill(results, report);
    fill(actions);
    fill(body, h("p.muted", null, "Drawing the report…"));
    try {
      const { origin, sections } = await get("model", { name });
      fill(body, originWarnings(origin), sections.map(reportSection), originLines(origin));
      return fill(actions, downloadLink("Download report", url("report", { name })), link("Go on to predict", "#predict"));
    } catch (error) {
      return fill(body, failure(error));
    }
  });

  const settings = await trainingForm(folder);
  file.ariaLabel = "Model";
  file.addEventListener("change", showReport);
  showReport();
  return [heading("Train"), h("div.split", null, panel(null, settings, jobStatus("train", folder, signal, file)), results)];
}

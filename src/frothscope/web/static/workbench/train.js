// Page: train a model, and read its report.
import { get, newestOnly, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, input, more, select, setOptions, submit } from "../shared/forms.js";
import { downloadLink, empty, heading, link, panel, row } from "../shared/parts.js";
import { modelReport } from "../shared/report.js";
import { failure } from "../shared/shell.js";
import { freeName, listFolder, recall, remember, rememberedSelect } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";

const METHODS = [
  ["auto", "Automatic: the best of several"],
  ["nrbo-cnn-lstm", "NRBO-CNN-LSTM (ash paper)"],
  ["cnn-lstm", "CNN-LSTM without the search"],
  ["pso-rvfln", "PSO-RVFLN (condition paper)"],
  ["ridge", "Ridge"], ["elastic-net", "Elastic net"], ["pls", "Partial least squares"],
  ["gaussian-process", "Gaussian process"], ["trees", "Trees"], ["rvfln", "RVFLN"],
];
const BUDGETS = [["default", "Default"], ["quick", "Quick"], ["paper", "As in the paper"]];

function trainingForm(folder) {
  const { isMatched, ...pairing } = recall("pairing") ?? {};
  if (!isMatched) return [h("p", null, "Choose a sheet and a target first."), row(link("Choose labels", "#labels"))];
  const stem = pairing.target.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "model";
  const start = ({ inputs, ...settings }) =>
    startJob("train", { ...pairing, ...settings, inputs: inputs?.split(",").map((name) => name.trim()).filter(Boolean) });
  return form(start,
    h("p", null, "Learn ", h("b", null, pairing.target), ` of ${pairing.labels.name} from ${pairing.readings}. `,
      h("a", { href: "#labels" }, "Change")),
    field("Method", select("method", METHODS), "To follow a paper, also measure by its recipe"),
    more("More options",
      field("Search length", select("budget", BUDGETS), "Of NRBO and PSO"),
      field("Further inputs", input("inputs"), "Columns of the sheet, with commas between"),
      field("Keep together by", input("group"), "A column, such as the day, whose rows are never split"),
      field("Assay delay", input("assay_delay", { placeholder: "Such as 2h" }), "From sample to result")),
    field("Save as", input("output", { required: true, value: freeName(stem, ".froth", folder) })),
    submit("Train"));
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
      fill(body, modelReport(await get("model", { name })));
      return fill(actions, downloadLink("Download report", url("report", { name })), link("Go on to predict", "#predict"));
    } catch (error) {
      return fill(body, failure(error));
    }
  });

  const status = jobStatus("train", signal, (job, isNew) => {
    if (!isNew) return;
    folder.models = [...new Set([...folder.models, job.output])];
    remember("model", job.output);
    setOptions(file, folder.models, job.output);
    showReport();
  });
  file.ariaLabel = "Model";
  file.addEventListener("change", showReport);
  showReport();
  return [heading("Train"), h("div.split", null, panel(null, trainingForm(folder), status), results)];
}

// Page: estimate with a model.
import { url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, input, more, select, setOptions, submit } from "../shared/forms.js";
import { badge, downloadLink, empty, heading, link, panel, row, table } from "../shared/parts.js";
import { describe, interval, percent, title, withUnit } from "../shared/quantities.js";
import { freeName, listFolder, recall, recordingPicker, rememberedSelect, videoOptions } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";
import { sheetColumns } from "./kept.js";
import { sheetOptions, withLabels } from "../shared/sheet-options.js";
import { addButton } from "./uploads.js";

function estimates(target, prefix, rows) {
  const isNumber = `${prefix}lower` in rows[0];
  // The sheet's own columns stand between the video and the estimates.
  const names = Object.keys(rows[0]);
  const own = names.slice(0, names.findIndex((name) => /(^|_)estimate$/.test(name)));
  const cumulative = (cells) => {
    const [estimate, lower, upper, status] = ["estimate", "lower", "upper", "status"].map((name) => cells[`${prefix}cumulative_${name}`]);
    return [withUnit(target, estimate), estimate !== null && ` (${interval(target, { lower, upper })}) `, status !== "good" && badge(status)];
  };
  const hasMasses = `${prefix}cumulative_estimate` in rows[0];
  return table(
    [...own.map((name) => (name === "source" ? "Video" : title(name))),
      describe(target).label, isNumber ? "90 % interval" : "Probability", "Status", ...(hasMasses ? ["Cumulative"] : []), "Reason"],
    rows.map((cells) => {
      const [estimate, lower, upper, status, reason] =
        ["estimate", "lower", "upper", "status", "reason"].map((name) => cells[prefix + name]);
      const doubt = isNumber ? interval(target, { lower, upper }) : estimate && percent(cells[`${prefix}p_${estimate}`]);
      return [...own.map((name) => cells[name]),
        h("b", null, withUnit(target, estimate)), doubt, badge(status), ...(hasMasses ? [cumulative(cells)] : []), reason];
    }),
    { isNumber: (column) => column === own.length + 1 || (column === own.length && isNumber) });
}

export async function showPredict({ signal }) {
  const folder = await listFolder();
  if (!folder.models.length) {
    return [heading("Predict"), empty("No model yet", "Train one, or drop a .froth file on this page.", link("Train", "#train"))];
  }
  const picker = recordingPicker(folder.recordings, (name) => name === recall("recording"));
  const output = input("output", { required: true, value: freeName("estimates", ".csv", folder) });
  const results = h("div", null, empty("No estimates yet", "Tick the videos to estimate, or drop a new one on this page."));

  const sheet = select("name", [["", "None"], ...folder.sheets]);
  const mass = select("mass", [["", "Automatic"]]);
  sheet.onchange = async () => { // a sheet's fault is told when it is used
    const columns = sheet.value && (await sheetColumns({ name: sheet.value }).catch(() => null));
    setOptions(mass, [["", "Automatic"], ...(columns?.numbers ?? [])]);
  };

  async function start(settings) {
    const recordings = picker.chosen();
    fill(results); // or the last estimates would pass for these videos', should this job fail
    await startJob("predict", { ...withLabels(settings), recordings });
  }

  const status = jobStatus("predict", signal, ({ output: name, result: { model, targets, rows } }) => {
    folder.sheets = [...new Set([...folder.sheets, name])];
    output.value = freeName("estimates", ".csv", folder);
    fill(results, panel(null,
      row(h("h2.grow", null, `Estimates by ${model}`), downloadLink("Download Excel", url("excel", { name }))),
      targets.map((target) => estimates(target, targets.length > 1 ? `${target}_` : "", rows))));
  });
  return [
    heading("Predict", addButton("Add videos")),
    h("div.split", null,
      panel(null,
        form(start,
          field("Model", rememberedSelect("model", folder.models)),
          picker.element,
          field("View", select("view", [["", "As in training"], ...folder.views]), "Choose another if the camera has moved"),
          more("More options", videoOptions(),
            field("Sheet", sheet, "If the model takes further inputs, or to estimate its samples"),
            field("One estimate for", select("per_label", [["false", "Each video"], ["true", "Each row of the sheet"]]), "Such as a timed concentrate"),
            field("Column of masses", mass, "For the cumulative grade"),
            sheetOptions()),
          field("Save as", output),
          submit("Predict")),
        status),
      results),
  ];
}

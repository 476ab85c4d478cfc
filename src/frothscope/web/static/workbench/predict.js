// Page: estimate with a model.
import { ApiError, get, newestOnly, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, input, more, select, setOptions, submit } from "../shared/forms.js";
import { badge, downloadLink, empty, heading, link, panel, row, table } from "../shared/parts.js";
import { describe, interval, percent, title, withUnit } from "../shared/quantities.js";
import { withLabels } from "../shared/sheet-options.js";
import { failure } from "../shared/shell.js";
import { keepFields, recall } from "./choices.js";
import { keptSheetOptions, sheetChoice, sheetColumns } from "./columns.js";
import { freeName, listFolder, recordingPicker, rememberedSelect, videoOptions, viewSelect } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";
import { originLines, originWarnings } from "./results.js";
import { addButton } from "./uploads.js";

const quoted = (names) => names.map((name) => `“${name}”`).join(", ");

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
  const picker = recordingPicker("predict/videos", folder.recordings, (name) => name === recall("recording"));
  const model = rememberedSelect("model", folder.models);
  const sheet = select("name", [["", "None"], ...folder.sheets]);
  const sheetField = field("Sheet", sheet, " ");
  const mass = select("mass", []);
  const file = rememberedSelect("estimates", folder.estimates);
  const [modelFault, body, actions] = [h("div"), h("div.stack"), h("span.row")];
  const caption = h("h2.grow");
  let needed = [];

  async function offerMasses() { // a sheet's fault is told when it is used
    const columns = sheet.value && (await sheetColumns(sheetChoice(sheet.value)).catch(() => null));
    setOptions(mass, [["", "Automatic"], ...(columns?.numbers ?? [])], recall("predict/mass"));
  }

  const askForSheet = newestOnly(async () => {
    try {
      const needs = await get("model/needs", { name: model.value });
      needed = needs.columns;
      if (recall("predict/name") === null) sheet.value = needed.length && folder.sheets.includes(needs.sheet) ? needs.sheet : "";
      fill(modelFault);
    } catch (error) {
      needed = [];
      fill(modelFault, failure(error));
    }
    fill(sheetField.querySelector("small"),
      needed.length ? `This model needs each video's ${quoted(needed)}` : "Only to estimate the sheet's samples, or to give the assays so far");
    sheet.dispatchEvent(new Event("change"));
  });

  const showEstimates = newestOnly(async () => {
    const name = file.value;
    fill(caption, "Estimates");
    fill(actions);
    fill(body);
    try {
      const { origin, targets, rows } = await get("estimates", { name });
      const by = origin.inputs.model;
      fill(caption, `Estimates by ${origin.changed.includes(by) ? `an earlier ${by}` : by}`);
      fill(actions, downloadLink("Download Excel", url("excel", { name })));
      fill(body, originWarnings(origin),
        targets.map((target) => estimates(target, targets.length > 1 ? `${target}_` : "", rows)), originLines(origin));
    } catch (error) {
      fill(body, failure(error));
    }
  });

  async function start(asked) {
    if (needed.length && !asked.name) throw new ApiError(`This model needs a sheet with ${quoted(needed)}.`, 400, ["labels"]);
    await startJob("predict", { ...withLabels(asked), recordings: picker.chosen() });
  }

  const settings = keepFields("predict", form(start,
    field("Model", model), modelFault,
    picker.element,
    field("View", viewSelect(folder, "As in training", "predict/view", ""), "Choose another if the camera has moved"),
    sheetField,
    more("More options", videoOptions(),
      field("One estimate for", select("per_label", [["false", "Each video"], ["true", "Each row of the sheet"]]), "Such as a timed concentrate"),
      field("Column of masses", mass, "For the cumulative grade"),
      keptSheetOptions(sheet)),
    field("Save as", input("output", { required: true, value: freeName("estimates", ".csv", folder) })),
    submit("Predict")));
  model.addEventListener("change", askForSheet);
  sheet.addEventListener("change", offerMasses);
  file.ariaLabel = "Estimates";
  file.addEventListener("change", showEstimates);
  await Promise.all([askForSheet(), file.value && showEstimates()]);
  return [
    heading("Predict", addButton("Add videos")),
    h("div.split", null,
      panel(null, settings, jobStatus("predict", folder, signal, file)),
      file.value ? panel(null, row(caption, file, actions), body)
        : empty("No estimates yet", "Tick the videos to estimate, or drop a new one on this page.")),
  ];
}

// Page: measure recordings, and compare their readings.
import { get, newestOnly, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, fields, form, input, more, numberInput, select, setOptions, submit } from "../shared/forms.js";
import { downloadLink, empty, heading, panel, row } from "../shared/parts.js";
import { failure } from "../shared/shell.js";
import { comparison } from "./compare.js";
import { freeName, listFolder, noVideos, recordingPicker, remember, rememberedSelect, videoOptions } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";

const RECIPES = [["default", "Default"], ["ash-paper", "Ash paper"], ["condition-paper", "Condition paper"]];

export async function showMeasure({ signal }) {
  const folder = await listFolder();
  if (!folder.recordings.length && !folder.readings.length) return [heading("Measure"), noVideos()];
  const picker = recordingPicker(folder.recordings, () => true);
  const file = rememberedSelect("readings", folder.readings);
  const output = input("output", { required: true, value: freeName("readings", ".csv", folder) });
  const results = h("div.stack");

  const showResults = newestOnly(async () => {
    const name = file.value;
    if (!name) return fill(results, empty("No readings yet", "Measure some videos, and they are compared here."));
    const top = (...actions) => row(h("h2.grow", null, "Readings"), file, actions);
    try {
      const readings = await get("readings", { name });
      const actions = [downloadLink("Download Excel", url("excel", { name })), downloadLink("Download report", url("report", { name }))];
      return fill(results, comparison(readings, top(actions), signal));
    } catch (error) {
      return fill(results, panel(null, top(), failure(error)));
    }
  });

  const start = (settings) => startJob("measure", { ...settings, recordings: picker.chosen() });
  const status = jobStatus("measure", signal, (job, isNew) => {
    if (!isNew) return;
    folder.readings = [...new Set([...folder.readings, job.output])];
    remember("readings", job.output);
    setOptions(file, folder.readings, job.output);
    output.value = freeName("readings", ".csv", folder);
    showResults();
  });
  file.ariaLabel = "Readings";
  file.addEventListener("change", showResults);
  showResults();
  return [
    heading("Measure"),
    h("div.split", null,
      panel(null,
        form(start,
          picker.element,
          field("View", rememberedSelect("view", [["", "Whole picture, in pixels"], ...folder.views])),
          fields(field("Recipe", select("recipe", RECIPES)),
            field("Period (s)", numberInput("every_s", { value: 1, min: 0.001, required: true }), "One reading in each")),
          more("More options", videoOptions()),
          field("Save as", output),
          submit("Measure")),
        status),
      results),
  ];
}

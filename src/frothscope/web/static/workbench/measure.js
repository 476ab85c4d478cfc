// Page: measure recordings, and compare their readings.
import { get, newestOnly, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, fields, form, input, more, numberInput, select, submit } from "../shared/forms.js";
import { downloadLink, empty, heading, notice, panel, row } from "../shared/parts.js";
import { failure } from "../shared/shell.js";
import { keepFields } from "./choices.js";
import { comparison } from "./compare.js";
import { freeName, listFolder, noVideos, recordingPicker, rememberedSelect, usualView, videoOptions, viewSelect } from "./folder.js";
import { jobStatus, startJob } from "./jobs.js";

const RECIPES = [["default", "Default"], ["ash-paper", "Ash paper"], ["condition-paper", "Condition paper"]];

export async function showMeasure({ signal }) {
  const folder = await listFolder();
  if (!folder.recordings.length && !folder.readings.length) return [heading("Measure"), noVideos()];
  const picker = recordingPicker("measure/videos", folder.recordings, () => true);
  const file = rememberedSelect("readings", folder.readings);
  const output = input("output", { required: true, value: freeName("readings", ".csv", folder) });
  const results = h("div.stack");

  const showResults = newestOnly(async () => {
    const name = file.value;
    if (!name) return fill(results, empty("No readings yet", "Measure some videos, and they are compared here."));
    results.classList.add("outdated");
    const top = (...actions) => row(h("h2.grow", null, "Readings"), file, actions);
    try {
      const readings = await get("readings", { name });
      const actions = [downloadLink("Download Excel", url("excel", { name })), downloadLink("Download report", url("report", { name }))];
      fill(results, comparison(readings, top(actions), signal));
    } catch (error) {
      fill(results, panel(null, top(), failure(error)));
    }
    results.classList.remove("outdated");
  });

  const recipe = select("recipe", RECIPES);
  const download = notice(`This recipe first downloads VGG16's weights, ${folder.weights_download_mb} MB, from huggingface.co. You can cancel that.`);
  const announce = () => (download.hidden = !(recipe.value === "condition-paper" && folder.weights_download_mb));
  const settings = keepFields("measure", form((asked) => startJob("measure", { ...asked, recordings: picker.chosen() }),
    picker.element,
    field("View", viewSelect(folder, "Whole picture, in pixels", "view", usualView(folder))),
    fields(field("Recipe", recipe),
      field("Period (s)", numberInput("every_s", { value: 1, min: 0.001, required: true }), "One reading in each")),
    download,
    more("More options", videoOptions()),
    field("Save as", output),
    submit("Measure")));
  recipe.onchange = announce;
  announce();
  file.ariaLabel = "Readings";
  file.addEventListener("change", showResults);
  showResults();
  return [heading("Measure"), h("div.split", null, panel(null, settings, jobStatus("measure", folder, signal, file)), results)];
}

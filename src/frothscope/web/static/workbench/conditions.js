// Page: say which condition each video shows, and save that as a sheet.
import { get, put } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { field, form, input, setOptions, submit, suggestions } from "../shared/forms.js";
import { heading, link, panel, row } from "../shared/parts.js";
import { askingToReplace, listFolder, noVideos, remember, thumbnail } from "./folder.js";

const FILE = "conditions.csv";

export async function showConditions() {
  const folder = await listFolder();
  if (!folder.recordings.length) return [heading("Label by condition"), noVideos()];
  // A user's own sheet of that name cannot be edited here. Saving asks before replacing it.
  const saved = folder.sheets.includes(FILE) ? await get("conditions", { name: FILE }).catch(() => ({})) : {};
  const preset = await get("presets/conditions");
  const known = suggestions("known-conditions");
  const boxes = folder.recordings.map((name) =>
    input(null, { value: saved[name], list: known.id, maxlength: 100, placeholder: "No label", onchange: suggest }));

  function suggest() {
    const used = boxes.map((box) => box.value.trim()).filter(Boolean);
    setOptions(known, [...new Set([...used, ...preset])]);
  }

  async function save({ output }) {
    const conditions = { ...saved, ...Object.fromEntries(folder.recordings.map((name, i) => [name, boxes[i].value])) };
    if (!(await askingToReplace((replace) => put("conditions", { output, conditions, replace })))) return;
    remember("pairing", { labels: { name: output }, target: "condition", kind: "class" });
    location.hash = "#labels";
  }

  suggest();
  return [
    heading("Label by condition", link("Use an assay sheet", "#labels")),
    panel(null, form(save,
      h("p.muted", null, `Use your own words, or the condition paper's: ${preset.join(", ")}. Each condition needs several videos.`),
      h("div.gallery", null, folder.recordings.map((name, i) => h("div", null, thumbnail(name), field(name, boxes[i])))),
      known,
      row(field("Save as", input("output", { value: FILE, required: true }))),
      row(submit("Save labels")))),
  ];
}

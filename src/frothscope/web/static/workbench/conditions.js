// Page: say which condition each video shows, and save that as a sheet.
import { get, put } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, field, fields, form, input, select, setOptions, submit, suggestions } from "../shared/forms.js";
import { heading, link, panel, row } from "../shared/parts.js";
import { reload } from "../shared/shell.js";
import { stage } from "../shared/stage.js";
import { keepFields, recall, remember } from "./choices.js";
import { askingToReplace, freeName, listFolder, noVideos, thumbnail } from "./folder.js";
import { framePlayer } from "./scrubber.js";

export async function showConditions({ signal }) {
  const folder = await listFolder();
  if (!folder.recordings.length) return [heading("Label by condition"), noVideos()];
  const sheet = select(null, [...folder.conditions, ["", "New sheet"]], recall("conditions/sheet"));
  const start = sheet.value || null;
  const [saved, preset] = await Promise.all([start ? get("conditions", { name: start }) : {}, get("presets/conditions")]);
  // Each video's unsaved label is kept on its own, so that two tabs can label at once.
  const key = (name) => `condition/${sheet.value}/${name}`;
  const changed = () => folder.recordings.filter((name) => recall(key(name)) !== null);
  const known = suggestions("known-conditions");
  const unsaved = h("small");
  const boxes = folder.recordings.map((name) =>
    input(null, {
      value: recall(key(name)) ?? saved[name], list: known.id, maxlength: 100, placeholder: "No label",
      onchange: suggest,
      onfocus: () => watch(name),
      oninput({ target }) {
        remember(key(name), target.value === (saved[name] ?? "") ? null : target.value);
        count();
      },
    }));

  let watched = folder.recordings[0];
  const [picture, title] = [stage("The video to label"), h("h2", null, watched)];
  const { slider, fault } = framePlayer(() => watched, (source, size) => picture.show(source, size), signal);

  function watch(name) {
    if (name === watched && slider.isPlaying) return;
    fill(title, (watched = name));
    slider.restart(true);
  }

  function suggest() {
    const used = boxes.map((box) => box.value.trim()).filter(Boolean);
    setOptions(known, [...new Set([...used, ...preset])]);
  }

  const count = () => fill(unsaved, changed().length > 0 && `Kept, but not yet in the sheet: ${changed().length}.`);

  async function save({ output }) {
    const conditions = Object.fromEntries(changed().map((name) => [name, recall(key(name))]));
    const name = await askingToReplace((replace) => put("conditions", { output, start, conditions, replace }));
    if (!name) return;
    for (const video in conditions) remember(key(video), null);
    remember("conditions/sheet", name);
    remember("conditions/output", null);
    remember("pairing", { labels: { name }, target: "condition", kind: "class" });
    location.hash = "#labels";
  }

  sheet.onchange = () => {
    remember("conditions/sheet", sheet.value);
    remember("conditions/output", null);
    reload();
  };
  suggest();
  count();
  slider.restart();
  const output = input("output", { value: start ?? freeName("conditions", ".csv", folder), required: true });
  return [
    heading("Label by condition", link("Use an assay sheet", "#labels")),
    h("div.labelling", null,
      h("section.panel.watched", null, title, fault, picture.element, slider.element),
      panel(null, keepFields("conditions", form(save,
        h("p.muted", null, `Use your own words, or the condition paper's: ${preset.join(", ")}. Each condition needs several videos.`),
        h("div.gallery", null, folder.recordings.map((name, i) =>
          h("div", null, button(thumbnail(name), () => watch(name), { "aria-label": `Play ${name}`, tabindex: -1 }), field(name, boxes[i])))),
        known,
        fields(field("Start from", sheet), field("Save as", output)),
        row(submit("Save labels"), unsaved))))),
  ];
}

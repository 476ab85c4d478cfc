// The folder's files, and choosing among them.
import { ApiError, get, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox, confirm, field, input, numberInput, select } from "../shared/forms.js";
import { empty, link } from "../shared/parts.js";
import { recall, remember, withChoices } from "./choices.js";

let version;

/** `hasNews` tells whether a file or a choice has changed since this tab last looked. */
export async function listFolder() {
  const [folder, hasNewChoices] = await withChoices(() => get("folder"));
  fill(document.querySelector("#aside"), `Folder: ${folder.name}`);
  const before = version;
  version = JSON.stringify([folder.stamp, folder.recordings]);
  return { ...folder, hasNews: hasNewChoices || version !== before };
}

/** A select that starts at what was last chosen under `key`, on any page, or else at `usual`. */
export function rememberedSelect(name, options, { key = name, usual } = {}) {
  const control = select(name, options, recall(key) ?? usual);
  control.dataset.kept = key;
  control.addEventListener("change", () => remember(key, control.value));
  return control;
}

/** The view that was last saved or chosen, or else the folder's only one. */
export const usualView = ({ views }) => recall("view") ?? (views.length === 1 ? views[0] : "");

/** A chosen view whose file has gone stays chosen, since another scale must not take its place unseen. */
export function viewSelect(folder, none, key, usual) {
  const chosen = recall(key) ?? usual;
  const gone = chosen && !folder.views.includes(chosen) ? [[chosen, `${chosen} (not in the folder)`]] : [];
  return rememberedSelect("view", [["", none], ...folder.views, ...gone], { key, usual });
}

/** "readings.csv", or "readings-2.csv" if that is taken. */
export function freeName(stem, suffix, folder) {
  const taken = new Set([folder.views, folder.readings, folder.sheets, folder.models].flat());
  let name = stem + suffix;
  for (let n = 2; taken.has(name); n++) name = `${stem}-${n}${suffix}`;
  return name;
}

/** Run `save(replace)`. If the file exists, ask first. Resolves to false if the user declines. */
export async function askingToReplace(save) {
  try {
    return (await save(false)) ?? true;
  } catch (error) {
    if (error.status !== 409) throw error;
    return (await confirm(`${error.message} Replace it?`, "Replace")) && ((await save(true)) ?? true);
  }
}

export const thumbnail = (recording) =>
  h("img.thumbnail", { loading: "lazy", alt: "", src: url("thumbnail", { recording }) });

export const noVideos = () =>
  empty("No videos yet", "This step needs videos in the folder.", link("Add videos", "#videos"));

/** Tick boxes for recordings, kept under `key`. Returns the `element`, and `chosen()`, which refuses none. */
export function recordingPicker(key, names, isUsual) {
  const boxes = names.map((name) => checkbox(name, { value: name, checked: recall(key)?.[name] ?? isUsual(name) }));
  const inputs = boxes.map((box) => box.control);
  const all = checkbox(`All ${names.length}`, {
    onchange: ({ target }) => inputs.forEach((box) => (box.checked = target.checked)),
  });
  const ticked = () => inputs.filter((box) => box.checked).map((box) => box.value);
  const showAll = () => (all.control.checked = ticked().length === names.length);
  function onchange() {
    showAll();
    remember(key, Object.fromEntries(inputs.map((box) => [box.value, box.checked])));
  }
  showAll();
  return {
    element: h("fieldset", { onchange }, h("legend", null, "Videos"), all, h("div.picker", null, boxes)),
    chosen() {
      if (!ticked().length) throw new ApiError("Tick at least one video.");
      return ticked();
    },
  };
}

export const videoOptions = () => [
  field("Frame rate", numberInput("fps", { above: 0 }), "Frames a second, if the files have none or a wrong one"),
  field("Time in file names", input("name_time", { placeholder: "%Y%m%d_%H%M%S" }), "To match assays by time"),
  field("Bit depth", numberInput("bit_depth", { min: 8, max: 16, step: 1 }), "How many of 16 bits the camera fills, such as 12"),
];

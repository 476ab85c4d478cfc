// The folder's files, and the choices that carry over from page to page.
import { ApiError, get, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { checkbox, confirm, field, input, numberInput, select } from "../shared/forms.js";
import { empty, link } from "../shared/parts.js";

export async function listFolder() {
  const folder = await get("folder");
  fill(document.querySelector("#aside"), `Folder: ${folder.name}`);
  return folder;
}

export const recall = (key) => JSON.parse(sessionStorage.getItem(key));

export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));

/** A select that starts at what was last chosen under `name`, on any page. */
export function rememberedSelect(name, options) {
  const control = select(name, options, recall(name));
  control.addEventListener("change", () => remember(name, control.value));
  return control;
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

/** Tick boxes for recordings. Returns the `element`, and `chosen()`, which refuses none. */
export function recordingPicker(names, isTicked) {
  const boxes = names.map((name) => checkbox(name, { value: name, checked: isTicked(name) }));
  const inputs = boxes.map((box) => box.control);
  const all = checkbox(`All ${names.length}`, {
    onchange: ({ target }) => inputs.forEach((box) => (box.checked = target.checked)),
  });
  const ticked = () => inputs.filter((box) => box.checked).map((box) => box.value);
  const onchange = () => (all.control.checked = ticked().length === names.length);
  onchange();
  return {
    element: h("fieldset", null, h("legend", null, "Videos"), all, h("div.picker", { onchange }, boxes)),
    chosen() {
      if (!ticked().length) throw new ApiError("Tick at least one video.");
      return ticked();
    },
  };
}

export const videoOptions = () => [
  field("Frame rate", numberInput("fps", { min: 0 }), "Frames a second, if the files have none or a wrong one"),
  field("Time in file names", input("name_time", { placeholder: "%Y%m%d_%H%M%S" }), "To match assays by time"),
  field("Bit depth", numberInput("bit_depth", { min: 8, max: 16, step: 1 }), "How many of 16 bits the camera fills, such as 12"),
];

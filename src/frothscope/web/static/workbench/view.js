// Page: draw a view and save it.
import { get, newestOnly, post, put } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, fields, form, input, setOptions, submit } from "../shared/forms.js";
import { heading, panel } from "../shared/parts.js";
import { failure } from "../shared/shell.js";
import { viewEditor } from "../shared/view-editor.js";
import { askingToReplace, freeName, listFolder, noVideos, remember, rememberedSelect } from "./folder.js";
import { scrubber } from "./scrubber.js";

export async function showView() {
  const folder = await listFolder();
  if (!folder.recordings.length) return [heading("View"), noVideos()];
  const editor = viewEditor();
  const fault = h("div");
  const recording = rememberedSelect("recording", folder.recordings);
  const starts = () => [["", "New view"], ...folder.views];
  const saved = rememberedSelect("view", starts());
  const output = input("output", { required: true });

  const showFrame = newestOnly(async () => {
    try {
      const shown = await post("frame", { recording: recording.value, frame: slider.frame });
      slider.show(shown);
      editor.showPicture(shown.picture, shown.size_px);
      fill(fault);
    } catch (error) {
      editor.showPicture(null);
      fill(fault, failure(error));
    }
  });

  async function loadView() {
    output.value = saved.value || freeName("view", ".toml", folder);
    editor.load(saved.value ? await get("view", { name: saved.value }) : {});
  }

  async function save() {
    const name = output.value;
    const send = (view) => askingToReplace((replace) => put("view", { output: name, view, replace }));
    if (!(await editor.save(send))) return null;
    remember("view", name);
    Object.assign(folder, await listFolder());
    setOptions(saved, starts(), name);
    return `Saved ${name}.`;
  }

  const slider = scrubber(showFrame);
  recording.addEventListener("change", () => {
    slider.rewind();
    showFrame();
  });
  saved.addEventListener("change", () => loadView().catch((error) => fill(fault, failure(error))));
  await loadView();
  showFrame();
  return [
    heading("View", h("small", null, "One view serves every video from the same camera position.")),
    h("div.split.reverse", null,
      panel(null, fault, editor.canvas, slider.element),
      panel(null, form(save,
        fields(field("Video", recording), field("Start from", saved)),
        editor.settings, field("Save as", output), submit("Save view")))),
  ];
}

// Page: draw a view and save it.
import { get, put } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, confirm, field, fields, form, input, select, setOptions, submit } from "../shared/forms.js";
import { heading, notice, panel, row } from "../shared/parts.js";
import { failure } from "../shared/shell.js";
import { viewEditor } from "../shared/view-editor.js";
import { recall, remember } from "./choices.js";
import { askingToReplace, freeName, listFolder, noVideos, rememberedSelect, usualView } from "./folder.js";
import { framePlayer } from "./scrubber.js";

export async function showView({ signal }) {
  const folder = await listFolder();
  if (!folder.recordings.length) return [heading("View"), noVideos()];
  const draft = recall("view/draft");
  const editor = viewEditor(keepDraft);
  const { slider, fault } = framePlayer(() => recording.value, editor.showPicture, signal);
  const recording = rememberedSelect("recording", folder.recordings);
  const starts = () => [["", "New view"], ...folder.views];
  const saved = select(null, starts(), draft?.from ?? usualView(folder));
  const output = input("output", { required: true, oninput: keepDraft });
  const viewFault = h("div");
  const unsaved = row(h("small.grow", null, "This drawing is kept, but is not used until you save it."), button("Discard", loadView));
  let from = saved.value;

  function keepDraft() {
    unsaved.hidden = false;
    remember("view/draft", { from, output: output.value, drawing: editor.drawing() });
  }

  function dropDraft() {
    unsaved.hidden = true;
    return remember("view/draft", null);
  }

  async function loadView() {
    from = saved.value;
    output.value = from || freeName("view", ".toml", folder);
    if (!unsaved.hidden) dropDraft();
    try {
      editor.load(from ? await get("view", { name: from }) : {}, recall(`ruler/${from}`));
      fill(viewFault);
    } catch (error) {
      editor.load({});
      fill(viewFault, failure(error), notice("Mend that file, or draw the view again and save it."));
    }
  }

  async function save() {
    const name = await editor.save((view) => askingToReplace((replace) => put("view", { output: output.value, view, replace })));
    if (!name) return null;
    remember(`ruler/${name}`, editor.drawing().ruler);
    remember("view", name);
    remember("videos/view", null);
    dropDraft();
    Object.assign(folder, await listFolder());
    setOptions(saved, starts(), (from = output.value = name));
    fill(viewFault);
    return `Saved ${name}.`;
  }

  recording.addEventListener("change", () => slider.restart());
  saved.onchange = async () => {
    if (unsaved.hidden || (await confirm("The present drawing is not saved. Discard it?", "Discard"))) loadView();
    else saved.value = from;
  };
  unsaved.hidden = !draft;
  if (draft) {
    output.value = draft.output;
    editor.restore(draft.drawing);
  } else {
    await loadView();
  }
  slider.restart();
  return [
    heading("View", h("small", null, "One view serves every video from the same camera position.")),
    h("div.split.reverse", null,
      panel(null, fault, editor.canvas, slider.element),
      panel(null, form(save,
        fields(field("Video", recording), field("Start from", saved)), viewFault,
        editor.settings, field("Save as", output), submit("Save view"), unsaved))),
  ];
}

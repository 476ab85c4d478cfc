// Page: set a camera's view.
import { put } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { confirm, form, submit } from "../shared/forms.js";
import { notice, panel } from "../shared/parts.js";
import { viewEditor } from "../shared/view-editor.js";
import { forOperators, viewerNotice } from "./cell-page.js";
import { photoUrl } from "./readouts.js";
import { cellNamed, follow, isOperator, refresh, wantPhotos } from "./state.js";

export function showCameraView(name, signal) {
  wantPhotos(name, signal);
  const editor = viewEditor();
  const waiting = notice("There is no picture to draw on yet. The fields can still be filled in.");
  editor.load(cellNamed(name).info.view);
  editor.canvas.inert = !isOperator();
  // The first picture stays, since one that moves is hard to draw on.
  follow(() => {
    const { photo } = cellNamed(name);
    if (waiting.hidden || !photo) return;
    waiting.hidden = true;
    editor.showPicture(photoUrl(name, photo), photo.size_px);
  }, signal);

  async function send(view) {
    const question = `Measure ${name} in this view from now on? Its values, and the estimates that the control system gets, may step.`;
    if (!(await confirm(question, "Use this view"))) return null;
    await put(`cameras/${name}/view`, view);
    await refresh();
    return "Saved. It applies from the next reading.";
  }

  return [
    viewerNotice(),
    h("div.split.reverse", null,
      panel(null, waiting, editor.canvas),
      panel(null, forOperators(form(() => editor.save(send), editor.settings, submit("Save view"))))),
  ];
}

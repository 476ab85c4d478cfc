// Page: set a camera's view.
import { request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, confirm, form, submit } from "../shared/forms.js";
import { notice, panel, row } from "../shared/parts.js";
import { viewEditor } from "../shared/view-editor.js";
import { forOperators, viewerNotice } from "./cell-page.js";
import { draft, keptInBrowser } from "./drafts.js";
import { photoUrl } from "./readouts.js";
import { cellNamed, follow, isOperator, refresh, wantPhotos, whenChanged } from "./state.js";

const OVERTAKEN = "The view was changed elsewhere while you drew. Saving replaces that change.";

// The monitor adds the picture's size to a view by itself.
const textOf = ({ size_px, ...view }) => JSON.stringify(view);

export function showCameraView(name, signal) {
  wantPhotos(name, signal);
  const editor = viewEditor(() => kept.write({ base, drawing: editor.drawing() }));
  const waiting = notice("There is no picture to draw on yet. The scale and the lip can still be typed.");
  const [kept, differs] = [draft(`view ${name}`), h("div.stack")];
  const ruler = keptInBrowser(`ruler ${name}`);
  const inUse = () => cellNamed(name).info.view;
  let base; // the view that the drawing started from

  function startFrom(view) {
    base = textOf(view);
    kept.forget();
    fill(differs);
  }

  function showInUse() {
    editor.load(inUse(), ruler.read());
    startFrom(inUse());
  }

  const tell = (text) => fill(differs, notice(text, "uncertain"), row(button("Show the view in use", showInUse)));
  if (kept.read()) {
    base = kept.read().base;
    editor.restore(kept.read().drawing);
    tell("These changes are not saved yet.");
  }
  const noteChange = whenChanged((text) => {
    if (text === base) return;
    if (kept.read()) tell(OVERTAKEN);
    else showInUse();
  });
  follow(() => noteChange(textOf(inUse())), signal);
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
    if (!(await confirm(textOf(inUse()) === base ? question : `${OVERTAKEN} ${question}`, "Use this view"))) return null;
    const put = (stop_models) => request("PUT", url(`cameras/${name}/view`, { stop_models }), view);
    const saved = await put().catch(async (error) => {
      if (!error.parameters?.includes("stop_models")) throw error;
      const remedy = "Stop each model that does not fit this view? It gives no estimates until you retrain it on the Models page.";
      return (await confirm(`${error.message} ${remedy}`, "Stop and use this view")) && put(true);
    });
    if (!saved) return null;
    ruler.write(editor.drawing().ruler);
    startFrom(saved.view);
    await refresh();
    const stopped = Object.keys(saved.targets).filter((target) => saved.targets[target].is_stopped);
    return ["Saved. It applies from the next reading.", ...stopped.map((target) => `The model of ${target} is stopped.`)].join(" ");
  }

  return [
    viewerNotice(),
    h("div.split.reverse", null,
      panel(null, waiting, editor.canvas),
      panel(null, forOperators(differs, form(() => editor.save(send), editor.settings, submit("Save view"))))),
  ];
}

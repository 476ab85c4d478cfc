// Page: look through the recordings, with outlines, arrows and the reading at each place.
import { get, newestOnly, post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, checkbox } from "../shared/forms.js";
import { empty, figure, heading, notice, panel, row, stack } from "../shared/parts.js";
import { MAIN_STEMS, columnsOf, flagWords } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";
import { sizeChart } from "../shared/sizes.js";
import { arrow, stage } from "../shared/stage.js";
import { recall, remember } from "./choices.js";
import { listFolder, thumbnail, usualView, viewSelect } from "./folder.js";
import { scrubber } from "./scrubber.js";
import { addButton, limitText } from "./uploads.js";

const ARROW_TIMES_S = [5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01];
const LONGEST_ARROW_UNITS = 20;

export async function showVideos({ signal }) {
  const folder = await listFolder();
  const dropHint = `Drop videos or sheets anywhere on this page, up to ${limitText(folder)} each.`;
  if (!folder.recordings.length) {
    return [heading("Videos"), empty("No videos yet", `${dropHint} They are copied into the folder.`, addButton("Add videos"))];
  }
  let recording = folder.recordings.find((name) => name === recall("recording")) ?? folder.recordings[0];
  let bare, reading;
  const picture = stage("The chosen frame");
  const [title, fault, measured, arrowKey] = [h("h2.grow"), h("div"), h("div.stack"), h("small.arrow-key")];
  const sizes = sizeChart(signal);
  const side = panel("Reading from this frame", measured, sizes.element);
  const view = viewSelect(folder, "Whole picture", "videos/view", usualView(folder));
  const [outlines, arrows] = ["Outlines", "Motion arrows"].map((text) => checkbox(text, { checked: true, onchange: draw }));

  function draw() {
    picture.show(reading && outlines.control.checked ? reading.picture : bare?.picture, bare?.size_px);
    const moving = (arrows.control.checked && reading?.arrows) || [];
    // One fixed time would send fast froth's arrows off the picture, and hide slow froth's.
    const fits = (timeS) => moving.every(([, , dx, dy]) => Math.hypot(dx, dy) * timeS <= LONGEST_ARROW_UNITS * picture.unit);
    const timeS = ARROW_TIMES_S.find(fits) ?? ARROW_TIMES_S.at(-1);
    fill(arrowKey, arrows.control.checked && reading && (moving.length
      ? `Each arrow is as long as the froth there travels in ${timeS} s.`
      : `No arrows: the motion could not be measured here${reading.flags.length ? ` (${flagWords(reading.flags)})` : ""}.`));
    picture.draw(moving.map(([x, y, ...velocity]) => {
      const [dx, dy] = velocity.map((speed) => (speed * timeS) / 2);
      return arrow([x - dx, y - dy], [x + dx, y + dy], picture.unit);
    }));
  }

  const load = newestOnly(async (isOutdated) => {
    const look = { recording, ...slider.look };
    side.classList.add("outdated");
    fill(title, recording);
    bare = reading = null;
    try {
      bare = await post("frame", look);
      slider.show(bare);
      draw();
      if (isOutdated() || slider.isPlaying) return;
      reading = await post("reading", { ...look, view: view.value ? await get("view", { name: view.value }) : {} });
      if (isOutdated() || signal.aborted) return;
      const { values, flags } = reading;
      fill(measured,
        flags.length > 0 && notice(`Flagged: ${flagWords(flags)}.`, "uncertain"),
        h("dl.figures", null, columnsOf(MAIN_STEMS, Object.keys(values)).map((name) => figure(name, values[name]))));
      sizes.show(reading.sizes, "d32_mm" in values ? "mm" : "px");
      fill(fault);
    } catch (error) {
      fill(fault, failure(error));
      fill(measured, h("p.muted", null, "There is no reading."));
      sizes.show(null);
    }
    side.classList.remove("outdated");
    draw();
  });

  const slider = scrubber(load, signal);
  const reel = folder.recordings.map((name) =>
    button([thumbnail(name), name], ({ currentTarget }) => {
      for (const other of reel) other.ariaPressed = other === currentTarget;
      remember("recording", (recording = name));
      slider.restart();
    }, { "aria-pressed": String(name === recording) }));
  view.ariaLabel = "View";
  view.addEventListener("change", load);
  load();
  return [
    heading("Videos", h("small", null, dropHint), addButton("Add files")),
    h("div.library", null,
      panel(`${reel.length} in the folder`, h("div.reel", null, reel)),
      h("div.split.reverse", null,
        panel(null, row(title, outlines, arrows, view), fault, picture.element,
          stack(slider.element, arrowKey)),
        side)),
  ];
}

// Page: one cell's picture, values, bubble sizes and trends.
import { fill, h } from "../shared/dom.js";
import { panel } from "../shared/parts.js";
import { MAIN_STEMS, columnsOf, withUnit } from "../shared/quantities.js";
import { sizeChart } from "../shared/sizes.js";
import { controlPanels } from "./control.js";
import { estimateFigures, livePhoto, reasons, valueFigures } from "./readouts.js";
import { cellNamed, follow, wantPhotos, whenChanged } from "./state.js";
import { trends } from "./trends.js";

const corrections = ({ estimates }) =>
  Object.entries(estimates)
    .filter(([, { bias, estimate }]) => bias && estimate != null)
    .map(([target, { bias }]) => h("small", null, `The estimate of ${target} includes ${bias > 0 ? "+" : ""}${withUnit(target, bias)} from recent assays.`));

export function showLive(name, signal) {
  wantPhotos(name, signal);
  const [photo, sizes, values] = [livePhoto(name), sizeChart(signal), h("div.stack")];
  const readout = panel(null, values, sizes.element);
  photo.element.classList.add("large");
  const drawSizes = whenChanged((taken) => sizes.show(taken, taken?.unit));
  const drawValues = whenChanged((latest) => {
    readout.classList.toggle("is-bad", latest.status === "bad");
    fill(values, reasons(latest), estimateFigures(latest),
      valueFigures(latest, columnsOf(MAIN_STEMS, Object.keys(latest.values))), corrections(latest),
      Object.values(latest.estimates).some(({ lower }) => lower != null) && h("small", null, "Intervals are 90 %."));
  });
  follow(() => {
    const cell = cellNamed(name);
    photo.update(cell);
    drawValues({ ...cell.latest, tags: null, advice: null });
    drawSizes(cell.latest.status === "bad" ? null : cell.photo);
  }, signal);
  return [h("div.live", null, panel(null, photo.element), readout), controlPanels(name, signal), trends(cellNamed(name).info, signal)];
}

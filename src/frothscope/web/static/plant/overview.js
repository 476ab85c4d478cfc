// Page: all cells at a glance.
import { fill, h } from "../shared/dom.js";
import { heading, notice, row } from "../shared/parts.js";
import { columnsOf } from "../shared/quantities.js";
import { pageLink } from "../shared/shell.js";
import { bankProfile, banks } from "./bank.js";
import { adviceLine, tagFigures, withoutTagTimes } from "./control.js";
import { activeAlarms, alarmBadge, estimateFigures, livePhoto, readingTime, reasons, statusBadge, valueFigures } from "./readouts.js";
import { cellNamed, follow, state, wantPhotos, whenChanged } from "./state.js";

const MOST_TAGS = 3;

function card(name, signal) {
  const photo = livePhoto(name);
  const [top, body, flags] = [row(), h("div.stack"), h("div.row.flags")];
  photo.element.append(flags);
  const element = h("a.panel.cell", { href: pageLink("cell", name) }, top, photo.element, body);
  const draw = whenChanged(({ latest, alarms }) => {
    const has = (stem) => columnsOf([stem], Object.keys(latest.values))[0];
    const shown = [has("d32"), has("lip_velocity") ?? has("speed"), has("stability")].filter(Boolean);
    element.classList.toggle("in-alarm", alarms.length > 0 && latest.status !== "bad");
    element.classList.toggle("is-bad", latest.status === "bad");
    fill(top, h("h2.grow", null, name), statusBadge(latest), !state.isOffline && readingTime(latest));
    fill(body, estimateFigures(latest), valueFigures(latest, shown), reasons(latest),
      tagFigures(latest.tags, MOST_TAGS), adviceLine(latest));
    fill(flags, alarms.map(alarmBadge));
  });
  follow(() => {
    const cell = cellNamed(name);
    photo.update(cell);
    draw({ latest: withoutTagTimes(cell.latest), alarms: activeAlarms(name) });
  }, signal);
  return element;
}

export function showOverview({ signal }) {
  wantPhotos("*", signal);
  const [summary, general] = [h("span.muted"), h("div")];
  const drawGeneral = whenChanged((alarms) => fill(general, alarms.map(({ message }) => notice(message, "bad"))));
  follow(() => {
    const count = (status) => state.cells.filter(({ latest }) => latest.status === status).length;
    const counts = ["good", "uncertain", "bad"].filter(count).map((status) => `${count(status)} ${status}`);
    fill(summary, !state.isOffline && `Cameras: ${counts.join(", ")}. Intervals are 90 %.`);
    drawGeneral(activeAlarms(null));
  }, signal);
  const groups = banks(state.cells).map(({ bank, names }) =>
    h("section.stack", null, bank && bankProfile(bank, names, signal), h("div.cells", null, names.map((name) => card(name, signal)))));
  return [heading("Cells", summary), general, groups];
}

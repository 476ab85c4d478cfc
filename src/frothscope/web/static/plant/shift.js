// Page: the shift report. Its times stand in the address, so it can be reloaded or passed on.
import { get, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, submit } from "../shared/forms.js";
import { downloadLink, heading, panel } from "../shared/parts.js";
import { reportSection } from "../shared/report.js";
import { failure, pageLink, reload } from "../shared/shell.js";
import { now } from "./state.js";
import { ZONE, timeInput } from "./times.js";

const USUAL_MS = 12 * 3600 * 1000;

export function showShift({ argument, signal }) {
  const asked = argument.split(",").map((text) => new Date(text).getTime());
  const [start, end] = (asked.length === 2 && asked.every(Number.isFinite) ? asked : [now() - USUAL_MS, now()]).map((ms) => new Date(ms).toISOString());
  const body = h("div.stack.shift", null, h("p.muted", { role: "status" }, "Drawing the report…"));
  get("shift", { start, end, zone: ZONE }, signal).then(
    ({ sections }) => fill(body, sections.map((section) => panel(null, reportSection(section)))),
    (error) => fill(body, failure(error)));

  function choose(times) {
    const hash = pageLink("shift", [times.start, times.end].map((local) => new Date(local).toISOString()).join());
    if (hash === location.hash) reload();
    else location.hash = hash;
  }
  return [
    heading("Shift report", downloadLink("Download", url("shift.html", { start, end, zone: ZONE }))),
    panel(null, form(choose, h("div.row.times", null, field("From", timeInput("start", start)), field("To", timeInput("end", end)), submit("Show")))),
    body,
  ];
}

// Results, each with where it came from.
import { get, url } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { more } from "../shared/forms.js";
import { downloadLink, notes, notice, panel, row, stack } from "../shared/parts.js";
import { reportSection } from "../shared/report.js";

const DOWNLOADS = { html: "Download report", xlsx: "Download Excel", zip: "Download figures" };
const MOST_NAMED = 5;

/** What must be known before a result is believed: inputs that have changed, failures and warnings. */
export function originWarnings(origin) {
  if (!origin) return null;
  const { changed, warnings } = origin;
  const told = warnings.toReversed().map((text) => notice(text, "uncertain")); // failures are told last
  const names = [...changed.slice(0, MOST_NAMED), ...(changed.length > MOST_NAMED ? ["others"] : [])];
  return [
    changed.length > 0 && notice(
      `${new Intl.ListFormat("en").format(names)} ${changed.length > 1 ? "have" : "has"} changed since, so this result is out of date. Make it again.`,
      "uncertain"),
    told.slice(0, MOST_NAMED),
    told.length > MOST_NAMED && more(`More warnings: ${told.length - MOST_NAMED}`, told.slice(MOST_NAMED)),
  ];
}

export const originLines = (origin, otherwise = []) =>
  notes(origin?.lines ?? [...otherwise, "This file was made or changed outside the app, so any warnings from its making are not known."]);

/** A page's last report, or `placeholder`. */
export async function keptReport(page, placeholder) {
  const report = await get(`kept/${page}/result`);
  if (!report) return placeholder;
  const { id, origin, files, sections } = report;
  return stack(
    panel(null,
      row(h("h2.grow", null, "Result"),
        files.map((name) => downloadLink(DOWNLOADS[name.split(".").pop()], url(`kept/${page}/file`, { result: id, name })))),
      originWarnings(origin), originLines(origin)),
    sections.map((section) => panel(null, reportSection(section))));
}

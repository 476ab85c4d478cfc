// All of a cell's assays and labels, a page at a time, with a search and the outliers marked.
import { get, newestOnly, request, url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, checkbox, confirm } from "../shared/forms.js";
import { badge, notice, panel, row, table } from "../shared/parts.js";
import { describe, withUnit } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";
import { operatorButton } from "./cell-page.js";
import { isOperator, whenChanged } from "./state.js";
import { ZONE, minute } from "./times.js";

const PAGE_ROWS = 25;

export const valueText = ({ target, value, end }) => (end ? value : `${value} ${describe(target).unit}`.trim());

export const outlierText = (count, target) =>
  `${count} ${count === 1 ? "assay" : "assays"} of ${target} ${count === 1 ? "is" : "are"} far from the assays before and after.`;

/** Returns the panel's `element`, and `load`. `changed` is called after a removal. */
export function entryList(name, changed) {
  const [warning, list, place, fault] = [h("div.stack"), h("div.found"), h("span.grow", { role: "status" }), h("div")];
  const query = { text: "", only_outliers: false, skip: 0 };
  const ask = (changes) => {
    Object.assign(query, { skip: 0 }, changes);
    fill(fault);
    load().catch((error) => fill(fault, failure(error)));
  };
  const search = h("input", { type: "search", maxlength: 200, "aria-label": "Search", placeholder: "Search: 2026-03-01, ash, 9.1, a name", oninput: () => ask({ text: search.value }) });
  const onlyOutliers = checkbox("Only outliers", { onchange: ({ target }) => ask({ only_outliers: target.checked }) });
  const newer = button("Newer", () => ask({ skip: Math.max(query.skip - PAGE_ROWS, 0) }));
  const older = button("Older", () => ask({ skip: query.skip + PAGE_ROWS }));

  const removal = (label) => operatorButton("Remove", async () => {
    if (!(await confirm(`Remove ${valueText(label)} of ${minute(label.start)}?`, "Remove"))) return;
    await request("DELETE", url(`labels/${label.id}`)).finally(changed);
  }, fault);

  const draw = whenChanged(({ labels, total, skipped, usual, outliers }) => {
    fill(warning, Object.entries(outliers).map(([target, count]) => count > 0 && notice(`${outlierText(count, target)} Tick “Only outliers”, and remove any mistake.`, "uncertain")));
    fill(place, total > 0 && `${skipped + 1} to ${skipped + labels.length} of ${total}`);
    [newer.disabled, older.disabled] = [skipped === 0, skipped + labels.length >= total];
    fill(list, !total ? h("p.muted", null, Object.keys(outliers).length ? "Nothing is found." : "Nothing has been entered for this cell yet.")
      : table(["Sample or period", "Of", "Value", "Entered", "By", ""], labels.map((label) => [
        minute(label.start) + (label.end ? ` to ${minute(label.end)}` : ""),
        describe(label.target).label,
        [h("b", null, valueText(label)), label.id in usual && [" ", badge("uncertain", "outlier"), ` usually ${withUnit(label.target, usual[label.id])}`]],
        minute(label.entered), label.by, isOperator() && removal(label),
      ]), { isNumber: (column) => column === 5, rowClass: (i) => labels[i].id in usual && "outlier" }));
  });

  const load = newestOnly(async (isOutdated) => {
    const page = await get(`cameras/${name}/labels/search`, { ...query, zone: ZONE, most: PAGE_ROWS });
    if (isOutdated()) return;
    query.skip = page.skipped;
    draw(page);
  });
  return { load, element: panel("Entries", warning, row(search, onlyOutliers, place, newer, older), fault, list) };
}

// Page: choose a sheet and a target, and see how the sheet meets the readings.
import { newestOnly, post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, fieldFailure, fields, input, markFields, more, select, setOptions, suggestions, values } from "../shared/forms.js";
import { badge, empty, heading, link, notice, panel, row, table } from "../shared/parts.js";
import { title } from "../shared/quantities.js";
import { withLabels } from "../shared/sheet-options.js";
import { reload } from "../shared/shell.js";
import { recall, remember } from "./choices.js";
import { keptSheetOptions } from "./columns.js";
import { listFolder, rememberedSelect } from "./folder.js";
import { addButton } from "./uploads.js";

const KINDS = [["", "Automatic"], ["number", "Number"], ["class", "Class"]];
const WAYS = { name: "by file name", time: "by time", interval: "by period" };

function matches(target, { how, is_class, rows, notes }) {
  const hasLabel = ({ value }) => value !== null && value !== "";
  const count = (some) => new Set(some.map(({ source }) => source)).size;
  const shown = ({ value }) => (is_class ? value : String(Number(value.toPrecision(6))));
  return panel(null,
    row(h("h2.grow", null, `${count(rows.filter(hasLabel))} of ${count(rows)} videos have a label, matched ${WAYS[how]}`),
      h("a.button.primary", { href: "#train" }, "Go on to train")),
    notes.map((note) => notice(note, "uncertain")),
    table(["Video", "Readings", "Place in the sheet", title(target)],
      rows.map((match) => [
        match.source, match.readings, match.places.join(", "),
        hasLabel(match) ? shown(match) : badge("uncertain", "no label"),
      ]),
      { isNumber: (column) => column === 1 || (column === 3 && !is_class) }));
}

export async function showLabels({ signal }) {
  const folder = await listFolder();
  const actions = () => [addButton("Add a sheet"), link("Label videos by condition", "#conditions")];
  if (!folder.sheets.length) {
    const text = "Add a CSV or Excel sheet with a column of video names or sample times, and a column of assays. Or say which condition each video shows.";
    return [heading("Labels"), empty("No sheet yet", text, row(actions()))];
  }
  if (!folder.readings.length) {
    const text = "A sheet is matched to readings, so measure the videos first.";
    return [heading("Labels", actions()), empty("No readings yet", text, link("Measure", "#measure"))];
  }
  const last = folder.sheets.includes(recall("pairing")?.labels.name) ? recall("pairing") : {};
  const sheet = select("name", folder.sheets, last.labels?.name);
  const kind = select("kind", KINDS, last.kind);
  const read = () => withLabels(values(settings));
  const [target, key, time] = ["target", "key", "time"].map((name) => select(name, last[name] ? [last[name]] : []));
  const zones = suggestions("zones", Intl.supportedValuesOf("timeZone"));
  const text = (name, placeholder, list) => input(name, { value: last[name], placeholder, list });
  const result = h("div");

  const update = newestOnly(async (isOutdated) => {
    result.classList.add("outdated");
    try {
      const { columns } = await post("sheet", read().labels);
      const names = Object.keys(columns);
      setOptions(target, [["", "Choose a column"], ...names.filter((name) => columns[name] !== "time")]);
      for (const control of [key, time]) setOptions(control, [["", "Automatic"], ...names]);
      const pairing = read();
      const match = pairing.target && (await post("match", pairing));
      if (isOutdated() || signal.aborted) return;
      markFields(settings);
      fill(result, match ? matches(pairing.target, match)
        : empty("Choose a target", "It is the column that the model learns to estimate, such as ash or the condition."));
    } catch (error) {
      fill(result, fieldFailure(settings, error));
    }
    result.classList.remove("outdated");
  });

  function keep() {
    const { readings, ...pairing } = read(); // the readings are one choice, on all pages
    remember("pairing", pairing);
  }

  /** What was said of one sheet or target does not hold for the next. */
  function onchange({ target: control }) {
    if (control.name === "name") {
      remember("pairing", { labels: { name: control.value } });
      return reload();
    }
    if (control === target) kind.value = "";
    keep();
    return update();
  }

  const settings = h("div.stack", { onchange, oninput: ({ target: control }) => control.type === "text" && keep() },
    field("Readings", rememberedSelect("readings", folder.readings)),
    field("Sheet", sheet),
    fields(field("Target", target), field("Kind of target", kind)),
    more("How to read the sheet", keptSheetOptions(sheet)),
    more("How to match it",
      field("Column of video names", key),
      field("Column of sample times", time, "With times, validation runs forward"),
      field("Time zone", text("time_zone", "Such as Australia/Perth", "zones")), zones,
      fields(field("Sample window", text("sample_window", "Such as 30min"), "Of a composite sample"),
        field("Froth lag", text("lag", "Such as 5min"), "From froth to sample"))));
  update();
  return [heading("Labels", actions()), h("div.split", null, panel(null, settings), result)];
}

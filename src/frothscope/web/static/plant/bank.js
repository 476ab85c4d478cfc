// A bank's cells side by side, in the order in which the pulp passes them.
import { fill, h } from "../shared/dom.js";
import { panel } from "../shared/parts.js";
import { columnsOf, digits, title } from "../shared/quantities.js";
import { cellNamed, follow, whenChanged } from "./state.js";

const BAR_PX = 44;

/** Each bank of several cells, and then all other cells together, without a `bank`. */
export function banks(cells) {
  const groups = new Map();
  for (const { info } of cells) {
    const isAlone = cells.filter((other) => other.info.bank === info.bank).length < 2;
    const bank = isAlone ? "" : info.bank;
    groups.set(bank, [...(groups.get(bank) ?? []), info.name]);
  }
  return [...groups].map(([bank, names]) => ({ bank, names })).sort((a, b) => !a.bank - !b.bank);
}

function bars({ column, values }, names) {
  const most = Math.max(...values, 0) || 1;
  const bar = (value) => {
    const element = h("div.bar");
    element.style.height = `${(BAR_PX * Math.max(value ?? 0, 0)) / most}px`;
    return element;
  };
  const plot = h("div.profile", null, values.map((value, i) => h("div", null, digits(value), bar(value), h("small", { title: names[i] }, names[i]))));
  plot.style.height = `${BAR_PX + 42}px`;
  return h("div", null, h("h3", null, title(column)), plot);
}

/** Lip velocity and bubble size down a bank. Pixels of different cameras are never compared. */
export function bankProfile(bank, names, signal) {
  const profiles = h("div.profiles");
  const draw = whenChanged((found) => fill(profiles, found.length ? found.map((one) => bars(one, names))
    : h("p.muted", null, "Give the views a scale and a lip direction, to compare lip velocity and bubble size down the bank.")));
  follow(() => {
    const all = names.map((name) => cellNamed(name).latest.values);
    const known = [...new Set(all.flatMap(Object.keys))].filter((column) => column.includes("_mm"));
    draw(columnsOf(["lip_velocity", "d32"], known).map((column) => ({ column, values: all.map((values) => values[column] ?? null) })));
  }, signal);
  return panel(`Bank ${bank}`, profiles);
}

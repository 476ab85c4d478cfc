// Columns' names as labels and units, and numbers and times as text.
import { QUANTITIES, UNITS } from "./catalogue.js";

/** A measured quantity's label, unit and meaning. A user's "ash_pct" gives "Ash" and "%". */
export function describe(name) {
  if (Object.hasOwn(QUANTITIES, name)) return QUANTITIES[name];
  const [ending, unit] = Object.entries(UNITS).find(([each]) => name.endsWith(each)) ?? ["", ""];
  const words = name.slice(0, name.length - ending.length).replaceAll("_", " ");
  return { label: words.replace(/^(?!pH)./, (first) => first.toUpperCase()), unit };
}

export function title(name) {
  const { label, unit } = describe(name);
  return unit ? `${label} (${unit})` : label;
}

/** Of `stems` such as "d32" or "speed", the columns that `names` holds, whatever their unit. */
export const columnsOf = (stems, names) =>
  stems.flatMap((stem) => names.filter((name) => new RegExp(`^${stem}(_(mm|px|pct)(_s)?)?$`).test(name)));

export const MAIN_STEMS = [
  "d32", "d50", "bubble_count", "lip_velocity", "speed", "stability", "burst_area", "air_recovery", "grey_mean",
];

/** A number to a few significant digits; a dash for no value. Text passes. */
export function digits(value, count = 3) {
  if (typeof value !== "number") return value ?? "–";
  const size = Math.abs(value);
  const text = size >= 10 ** (count - 1) || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(count);
  return text.replace("-", "−");
}

/** A grade of 65.43 % needs one more digit than one of 6.54 %, or its interval would vanish. */
export const estimateDigits = (value) => digits(value, Math.abs(value) >= 10 ? 4 : 3);

export const withUnit = (name, value) =>
  typeof value === "number" ? `${estimateDigits(value)} ${describe(name).unit}`.trim() : digits(value);

export const interval = (name, { lower, upper }) =>
  lower == null ? "" : `${estimateDigits(lower)} to ${withUnit(name, upper)}`;

export const percent = (share) => `${Math.round(100 * share)} %`;

export const flagWords = (flags) => flags.map((flag) => flag.replaceAll("_", " ")).join(", ");

/** Year first and 24 hours, in the browser's zone: the same to read in any country. */
export function dateTime(moment) {
  const date = new Date(moment);
  const local = new Date(date - 60000 * date.getTimezoneOffset());
  return local.toISOString().slice(0, 19).replace("T", " ");
}

export const clock = (moment) => dateTime(moment).slice(11);

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / size))} ${unit}`;
}

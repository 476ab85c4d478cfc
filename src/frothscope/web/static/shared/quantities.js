// Columns' names as labels and units, and numbers and times as text.

const UNITS = [
  ["_pct_s", "%/s"], ["_mm_s", "mm/s"], ["_px_s", "px/s"], ["_m3_h", "m³/h"], ["_g_t", "g/t"],
  ["_ppm", "ppm"], ["_pct", "%"], ["_mm", "mm"], ["_px", "px"], ["_deg", "°"], ["_s", "s"],
];
const SCALES = [
  [/^(red|green|blue|grey)_(mean|median)$/, "of 255"],
  [/^(stability|saturation|circularity)$/, "of 1"],
  [/^bubble_count$/, "in view"],
];
const LABELS = { bubble_count: "Bubbles", burst_area: "Bursting", grey_mean: "Grey level" };

/** "lip_velocity_mm_s" gives the label "Lip velocity" and the unit "mm/s". */
export function describe(name) {
  const [suffix, unit] = UNITS.find(([ending]) => name.endsWith(ending)) ?? [""];
  const stem = name.slice(0, name.length - suffix.length);
  const words = stem.replaceAll("_", " ");
  return {
    label: Object.hasOwn(LABELS, stem) ? LABELS[stem]
      : words.replace(/^(?!d\d|pH)./, (first) => first.toUpperCase()),
    unit: unit ?? SCALES.find(([pattern]) => pattern.test(name))?.[1] ?? "",
  };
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
  const text = size >= 10 ** (count - 1) || value === 0 ? value.toFixed(0) : value.toPrecision(count);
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

// Labelled fields, and forms that show their own faults.
import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { notice, row } from "./parts.js";
import { failure } from "./shell.js";

const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;
const bounds = new WeakMap();
let count = 0;

export function field(label, control, hint) {
  control.id = `field-${++count}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field", null,
    h("label", { for: control.id }, label), control, hint && h("small", { id: `${control.id}-hint` }, hint));
}

export const fields = (...children) => h("div.fields", null, children);

export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });

/**
 * A field for a number, within `min` or `above`, and `max`; `step: 1` asks for a whole one.
 * It is text, since the browser's own field reads 12,5 as 125 in some languages.
 */
export function numberInput(name, { min, above, max, step, ...attributes } = {}) {
  const control = input(name, { inputmode: (min ?? above) >= 0 ? "decimal" : null, ...attributes });
  bounds.set(control, { min, above, max, step });
  return control;
}

/** A number field's value, with a point or a comma: null if it is empty, and NaN if it is unclear. */
export function numberIn({ value }) {
  const text = value.trim().replace("−", "-");
  if (!text) return null;
  return /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) && !THOUSANDS.test(text) ? Number(text.replace(",", ".")) : NaN;
}

function numberFault(control) {
  const [value, text, { min, above, max, step }] = [numberIn(control), control.value.trim(), bounds.get(control)];
  if (value === null) return null;
  if (THOUSANDS.test(text)) return `is unclear. Write ${text.replace(",", ".")} or ${text.replace(",", "")}`;
  if (!Number.isFinite(value)) return "must be a number";
  if (step === 1 && !Number.isInteger(value)) return "must be a whole number";
  if (value <= (above ?? -Infinity)) return `must be above ${above}`;
  if (value < (min ?? -Infinity)) return `must be at least ${min}`;
  return value > (max ?? Infinity) ? `must be at most ${max}` : null;
}

function checkNumbers(element) {
  for (const control of element.querySelectorAll("input")) {
    const fault = bounds.has(control) && numberFault(control);
    if (!fault) continue;
    mark(control);
    throw new ApiError(`“${control.labels[0]?.textContent ?? control.ariaLabel}” ${fault}.`);
  }
}

function mark(control) {
  control.ariaInvalid = "true";
  control.closest("details")?.setAttribute("open", "");
}

/** Options are values, or [value, text] pairs. */
export function setOptions(control, options, chosen = control.value) {
  return fill(control, options.map((option) => {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: value === chosen }, text);
  }));
}

export const select = (name, options, chosen) => setOptions(h("select", { name }), options, chosen);

/** Suggestions for each text field whose `list` is `id`. */
export const suggestions = (id, texts = []) => setOptions(h("datalist", { id }), texts);

export const dateOrder = (chosen) =>
  field("Date order", select("day_first", [["", "Automatic"], ["true", "Day first"], ["false", "Month first"]], chosen));

export const checkbox = (text, attributes) =>
  h("label.check", null, h("input", { type: "checkbox", ...attributes }), text);

export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);

/** Wrap a click's handler, so that the second click of a double click does nothing. */
export const once = (onclick) => (event) => (event.detail > 1 ? event.preventDefault() : onclick?.(event));

export const submit = (text, selector = "button.primary") => h(selector, { onclick: once() }, text);

export const more = (summary, ...children) =>
  h("details", null, h("summary", null, summary), h("div.stack", null, children));

/** Buttons of which one is pressed. `options` are [value, text] pairs. */
export function choices(label, options, chosen, onchoose) {
  const buttons = options.map(([value, text]) =>
    button(text, ({ target }) => {
      for (const other of buttons) other.ariaPressed = other === target;
      onchoose(value);
    }, { "aria-pressed": String(value === chosen) }));
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}

/** The named fields within an element: numbers as numbers, and empty ones as null. */
export function values(element) {
  return Object.fromEntries([...element.querySelectorAll("input[name], select[name]")].map((control) => [
    control.name,
    bounds.has(control) ? numberIn(control) : control.value || null,
  ]));
}

/** Open and mark the fields for an error's parameters, and return the words that point to them. */
export function markFields(element, parameters = []) {
  const names = [];
  for (const label of element.querySelectorAll("label[for]")) {
    const control = label.nextElementSibling;
    control.ariaInvalid = null;
    // A form has its sheet under `name`, and the library knows it as `labels`.
    if (parameters.includes(control.name) || (control.name === "name" && parameters.includes("labels"))) {
      mark(control);
      names.push(`“${label.textContent}”`);
    }
  }
  return names.length ? ` See ${names.join(" or ")}.` : "";
}

/** An error's notice, which points to its fields within `element`. */
export function fieldFailure(element, error) {
  const shown = failure(error);
  shown.append(markFields(element, error.parameters));
  return shown;
}

/** A form. What `act(values)` returns is shown as its outcome, and so is what it throws. */
export function form(act, ...children) {
  const outcome = h("div");
  const element = h("form.stack", { onsubmit }, children, outcome);
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(outcome);
    markFields(element);
    try {
      checkNumbers(element);
      const said = await act(values(element));
      fill(outcome, typeof said === "string" ? notice(said) : said);
    } catch (error) {
      fill(outcome, fieldFailure(element, error));
    }
    element.ariaBusy = null;
    outcome.scrollIntoView({ block: "nearest" });
  }
  return element;
}

/** Ask before a step that matters. Resolves to whether the user agreed. */
export const confirm = async (question, action) => Boolean(await choose(question, action));

/** Resolves to the one of `actions` that the user chose, or to "" for none. */
export function choose(question, ...actions) {
  const buttons = actions.map((value, place) => h(place ? "button" : "button.primary", { value }, value));
  const dialog = h("dialog", { "aria-label": question, onclick: once() },
    h("form.stack", { method: "dialog" }, h("p", null, question), row(buttons, h("button", { autofocus: true }, "Cancel"))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

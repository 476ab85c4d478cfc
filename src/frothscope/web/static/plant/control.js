// A cell's tags and advice, and the settings of a simulated cell.
import { put } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { field, form, numberIn, numberInput, submit } from "../shared/forms.js";
import { badge, figure, notice, panel, row, table } from "../shared/parts.js";
import { describe, digits, title } from "../shared/quantities.js";
import { cellNamed, follow, isOperator, whenChanged } from "./state.js";

// A setting is shown as it is to be typed, not rounded further.
const exact = (name, value) => `${Number(value.toPrecision(6))} ${describe(name).unit}`.trim();

/** A tag's time changes every second, which is no reason to draw anything again. */
export const withoutTagTimes = (latest) => ({
  ...latest,
  tags: Object.fromEntries(Object.entries(latest.tags).map(([name, { value, reason }]) => [name, { value, reason }])),
});

export function tagFigures(tags, most) {
  const shown = Object.entries(tags).slice(0, most);
  const below = ({ value, reason }) => value == null && reason && h("span.under", { title: reason }, badge("bad", "missing"));
  return shown.length > 0 && h("dl.figures", null, shown.map(([name, tag]) => figure(name, tag.value, { below: below(tag) })));
}

export function adviceLine({ advice }, { withCause = true } = {}) {
  if (!advice) return null;
  const { status, reason, settings, moved, action } = advice;
  const moves = moved.map((name) => `${describe(name).label} to ${exact(name, settings[name])}`).join(", ");
  const hasSettings = Object.keys(settings).length > 0;
  return [
    status === "bad" && h("p.advice.muted", null, withCause ? `No advice: ${reason}` : "No advice"),
    hasSettings && h("p.advice", { class: moves && "move" }, moves ? `Advice: ${moves}` : "Advice: no move"),
    action && h("p.advice.move", null, `Site action: ${action}`),
  ];
}

function advicePanel(name, signal) {
  const body = h("div.stack");
  const draw = whenChanged((advice) => fill(body, adviceLine({ advice }, { withCause: false }), advice.reason !== advice.action && h("p", null, advice.reason)));
  follow(() => draw(cellNamed(name).latest.advice), signal);
  return panel("Advice", body, h("small", null, "frothscope changes nothing in the control system."));
}

function tagsPanel(name, { tags }, signal) {
  // The rows stay, so that a long table keeps its place.
  const cells = Object.keys(tags).map((tag) => ({ tag, value: h("span"), state: h("span") }));
  const drawers = cells.map(({ value, state }) => whenChanged(([number, reason]) => {
    fill(value, digits(number, 4));
    fill(state, number == null && [badge("bad", "missing"), " ", reason]);
  }));
  follow(() => {
    const heard = cellNamed(name).latest.tags;
    cells.forEach(({ tag }, i) => drawers[i]([heard[tag].value, heard[tag].reason]));
  }, signal);
  const rows = cells.map(({ tag, value, state }) => [title(tag) + (tags[tag].is_assay ? ", by analyser" : ""), value, state]);
  return panel("Tags", table(["Tag", "Value", ""], rows, { isNumber: (column) => column === 1 }));
}

function simulatorPanel(name, settings, signal) {
  const forms = settings.map(([setting, { simulated: [min, max] }]) => {
    const entry = numberInput("value", { min, max, required: true });
    let known = null;
    // The field follows the setting, unless another value is being typed.
    const show = whenChanged((value) => {
      if (value == null) return;
      if (numberIn(entry) === known) entry.value = value;
      known = value;
    });
    follow(() => show(cellNamed(name).latest.tags[setting].value), signal);
    const act = async ({ value }) => void (await put(`cameras/${name}/simulated`, { setting, value }));
    return form(act, row(field(title(setting), entry), submit("Set")));
  });
  return panel("Simulated cell",
    isOperator() ? h("p.muted", null, "Change a setting. The froth answers within two minutes, twenty times as fast as a real cell.")
      : notice("To change the settings, open the link that “frothscope serve” printed."),
    h("fieldset.stack", { disabled: !isOperator() }, forms));
}

export function controlPanels(name, signal) {
  const { info } = cellNamed(name);
  const simulated = Object.entries(info.tags).filter(([, tag]) => tag.simulated);
  const panels = [
    info.advice && advicePanel(name, signal),
    Object.keys(info.tags).length > 0 && tagsPanel(name, info, signal),
    simulated.length > 0 && simulatorPanel(name, simulated, signal),
  ].filter(Boolean);
  return panels.length > 0 && h("div.control", null, panels);
}

// The heading and tabs that one cell's pages share.
import { fill, h } from "../shared/dom.js";
import { button } from "../shared/forms.js";
import { empty, link, notice, row } from "../shared/parts.js";
import { failure, pageLink } from "../shared/shell.js";
import { activeAlarms, alarmBadge, readingTime, statusBadge } from "./readouts.js";
import { cellNamed, follow, isOperator } from "./state.js";

const TABS = { cell: "Live", assays: "Assays and labels", view: "View", models: "Models" };

/** A page whose content is `show(name, signal)`. */
export const cellPage = (tab, show) => ({
  title: TABS[tab],
  parent: "cells",
  async show({ argument: name, signal }) {
    if (!cellNamed(name)) return empty("No such cell", `The plant has no camera called ${name}.`, link("All cells", "#cells"));
    document.title = `${name} · ${document.title}`;
    const status = h("div.row.grow");
    follow(() => {
      const { latest } = cellNamed(name);
      fill(status, readingTime(latest), statusBadge(latest), activeAlarms(name).map(alarmBadge));
    }, signal);
    const tabs = Object.entries(TABS).map(([page, text]) =>
      h("a", { href: pageLink(page, name), "aria-current": page === tab && "page" }, text));
    return [row(h("h1", null, name), status, h("div.tabs", { role: "navigation", "aria-label": name }, tabs)), await show(name, signal)];
  },
});

export const viewerNotice = () => !isOperator() && notice("Only an operator can make changes. Log in as one or, if there are no logins, open the link that “frothscope serve” printed.");

/** A button that is off for a viewer, and does nothing while `act` runs. A failure is shown in `fault`. */
export function operatorButton(text, act, fault, { disabled, ...attributes } = {}) {
  return button(text, async ({ currentTarget: pressed }) => {
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    fill(fault);
    try {
      await act();
    } catch (error) {
      fill(fault, failure(error)).scrollIntoView({ block: "nearest" });
    }
    pressed.ariaBusy = null;
  }, { ...attributes, disabled: disabled || !isOperator() });
}

/** Controls that a viewer sees, but cannot use. */
export const forOperators = (...children) => h("fieldset.stack", { disabled: !isOperator() }, children);

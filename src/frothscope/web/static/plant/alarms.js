// The newest unacknowledged alarm on every page, and the page of all alarms.
import { get, newestOnly, post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { badge, heading, panel, row, table } from "../shared/parts.js";
import { clock, dateTime } from "../shared/quantities.js";
import { failure, pageLink } from "../shared/shell.js";
import { operatorButton } from "./cell-page.js";
import { follow, isOperator, now, refresh, state, whenChanged } from "./state.js";

const SETTLE_MS = 800;

const cellLink = ({ camera }) => (camera ? h("a", { href: pageLink("cell", camera) }, camera) : "Monitor");

const stateBadge = ({ cleared }) => (cleared ? badge("cleared") : badge("alarm", "active"));

// A bare time of day would pass for today's.
const timeSince = (moment) => (dateTime(moment).slice(0, 10) === dateTime(now()).slice(0, 10) ? clock : dateTime)(moment);

const activeFirst = (alarms) => [...alarms].sort((a, b) => Boolean(a.cleared) - Boolean(b.cleared));

function acknowledgeButton(alarms, fault, text = "Acknowledge") {
  return isOperator() && operatorButton(text, async () => {
    // Another screen may have taken some of them meanwhile.
    for (const { id } of alarms) if (state.alarms.some((alarm) => alarm.id === id)) await post(`alarms/${id}/acknowledge`);
    await refresh();
  }, fault);
}

/** Keep the buttons off for a moment, since nobody has read an alarm that has only just come under the finger. */
function settle(element) {
  const buttons = element.querySelectorAll("button");
  for (const one of buttons) one.disabled = true;
  setTimeout(() => buttons.forEach((one) => (one.disabled = false)), SETTLE_MS);
}

export function alarmLine() {
  const element = h("div.alarm-line", { role: "alert" });
  const draw = whenChanged((unseen) => {
    const [alarm] = activeFirst(unseen);
    const fault = h("div");
    element.hidden = !alarm;
    fill(element, alarm && [
      stateBadge(alarm),
      h("p", null, `${timeSince(alarm.raised)} `, cellLink(alarm), " ", h("b", null, alarm.name), `: ${alarm.message}`),
      unseen.length > 1 && h("a", { href: "#alarms" }, `${unseen.length - 1} more`),
      acknowledgeButton([alarm], fault),
      fault,
    ]);
    settle(element);
  });
  follow(() => draw(state.alarms.filter(({ acknowledged }) => !acknowledged)));
  return element;
}

function alarmTable(alarms, nothing, fault) {
  if (!alarms.length) return h("p.muted", null, nothing);
  return table(["State", "Raised", "Cell", "Alarm", "Cleared", "Acknowledged"], alarms.map((alarm) => [
    stateBadge(alarm), dateTime(alarm.raised), cellLink(alarm),
    [h("b", null, alarm.name), `: ${alarm.message}`],
    alarm.cleared && dateTime(alarm.cleared),
    alarm.acknowledged ? `${dateTime(alarm.acknowledged)} ${alarm.acknowledged_by ?? ""}` : acknowledgeButton([alarm], fault),
  ]));
}

export function showAlarms({ signal }) {
  const [standing, past, fault] = [h("div.stack"), h("div"), h("div")];
  const loadPast = newestOnly(async () => {
    try {
      const over = (await get("alarms/history")).filter(({ id, cleared }) => cleared && !state.alarms.some((listed) => listed.id === id));
      fill(past, alarmTable(over, "There are no earlier alarms."));
    } catch (error) {
      fill(past, failure(error));
    }
  });
  const draw = whenChanged(({ alarms, isOffline }) => {
    const unseen = alarms.filter(({ acknowledged }) => !acknowledged);
    fill(standing,
      row(h("h2.grow", null, "Active or unacknowledged"), unseen.length > 1 && acknowledgeButton(unseen, fault, `Acknowledge all ${unseen.length}`)),
      alarmTable(activeFirst(alarms), isOffline ? "Unknown, as there is no connection." : "No alarm is active or waits to be acknowledged.", fault));
    settle(standing);
    loadPast();
  });
  follow(() => draw({ alarms: state.alarms, isOffline: state.isOffline }), signal);
  return [heading("Alarms"), panel(null, standing, fault), panel("Earlier", past)];
}

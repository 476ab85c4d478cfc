// A cell's picture, status and values, as both the overview and its own page show them.
import { url } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { badge, figure, notice } from "../shared/parts.js";
import { clock, duration, estimateDigits, interval, percent } from "../shared/quantities.js";
import { now, state } from "./state.js";

const FRESH_PERIODS = 3;

export const activeAlarms = (name) => state.alarms.filter(({ camera, cleared }) => camera === name && !cleared);

export const alarmBadge = ({ name }) => badge("alarm", name);

export const statusBadge = ({ status }) =>
  state.isOffline ? badge("stale", "no connection") : status !== "good" && badge(status);

export const readingTime = ({ timestamp }) => {
  const ageS = (now() - new Date(timestamp)) / 1000;
  return timestamp && h("small", null, ageS > 3600 ? `${duration(ageS)} ago` : clock(timestamp));
};

/** Why the cell's values or estimates are in doubt, each reason once. A bad cell's is on its picture. */
export function reasons(latest) {
  if (latest.status === "bad") return null;
  const doubted = [...Object.values(latest.estimates), latest].filter(({ status, reason }) => status !== "good" && reason);
  const statuses = new Map(doubted.map(({ reason, status }) => [reason, status]));
  return [...statuses].map(([reason, status]) => notice(reason, status));
}

export function estimateFigures({ estimates, status: ofCamera }) {
  const figures = Object.entries(estimates).map(([target, estimate]) => {
    const { estimate: value, probabilities, status } = estimate;
    const doubt = value == null ? "" : probabilities ? `${percent(probabilities[value])} likely` : interval(target, estimate);
    const below = h("span.under", null, doubt, " ", status !== "good" && ofCamera !== "bad" && badge(status));
    return figure(target, value, { format: estimateDigits, below });
  });
  return figures.length > 0 && h("dl.figures.estimates", null, figures);
}

export const valueFigures = ({ values, uncertain }, names) => h("dl.figures", null, names.map((name) =>
  figure(name, values[name], { below: values[name] !== null && uncertain?.includes(name) && h("span.under", null, badge("uncertain")) })));

export const photoUrl = (name, photo) => url(`cameras/${name}/photo`, { at: photo.timestamp });

/** The outlined picture. It is veiled while the cell is bad, and shows its age once it is old. */
export function livePhoto(name) {
  const image = h("img", { alt: `Froth in ${name}, with bubble outlines` });
  const [veil, age] = [h("div.veil"), h("span.age")];
  let shown;
  image.onerror = () => (shown = null);

  function update({ info, latest, photo }) {
    if (photo && photo.timestamp !== shown && !state.isOffline) {
      shown = photo.timestamp;
      image.src = photoUrl(name, photo);
    }
    const ageS = (now() - new Date(shown)) / 1000;
    const isBad = latest.status === "bad";
    fill(veil, h("b", null, state.isOffline ? "NO CONNECTION" : isBad ? "NO VALID READING" : "Waiting for a picture"), isBad && latest.reason);
    veil.hidden = Boolean(shown) && !isBad;
    fill(age, `◷ Picture is ${duration(ageS)} old`);
    age.hidden = !shown || ageS <= FRESH_PERIODS * info.every_s;
  }

  return { element: h("div.photo", null, image, veil, age), update };
}

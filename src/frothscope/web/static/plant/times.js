// Times as they are entered: in the browser's zone.
import { input } from "../shared/forms.js";
import { dateTime } from "../shared/quantities.js";

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const minute = (moment) => dateTime(moment).slice(0, 16);

export const timeInput = (name, moment) =>
  input(name, { type: "datetime-local", required: true, min: "2000-01-01T00:00", max: "2199-01-01T00:00", value: moment && minute(moment) });

/** A time field's value with its offset from UTC, in which the server's refusals then speak. */
export function zoned(local) {
  const minutes = -new Date(local).getTimezoneOffset();
  const offset = new Date(60000 * Math.abs(minutes)).toISOString().slice(11, 16);
  return `${local}${minutes < 0 ? "-" : "+"}${offset}`;
}

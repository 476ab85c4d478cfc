// The plant's present state, asked for once a second and shared by everything on the screen.
import { get, newestOnly, repeat } from "../shared/api.js";
import { clock } from "../shared/quantities.js";
import { showOffline } from "../shared/shell.js";

const PATIENCE_MS = 5000;
const changes = new EventTarget();
let photos = null;
let clockOffsetMs = 0;

/** `cells` and `alarms` as the server last gave them, `isOffline`, and the visitor's `role`. */
export const state = { cells: [], alarms: [], isOffline: false, role: null, heardAt: null, plantZone: null };

/** The server's time, since a tablet's own clock may be wrong. */
export const now = () => Date.now() + clockOffsetMs;

export const cellNamed = (name) => state.cells.find(({ info }) => info.name === name);

export const isOperator = () => state.role === "operator";

/** Call `draw` now and at each change, until `signal` aborts. */
export function follow(draw, signal) {
  changes.addEventListener("change", draw, { signal });
  draw();
}

/** Ask for one camera's pictures, or "*" for all, until `signal` aborts. They cost the monitor time. */
export function wantPhotos(name, signal) {
  photos = name;
  signal.addEventListener("abort", () => (photos = null));
  refresh();
}

// No last good value lingers.
function blanked({ info, latest, photo }) {
  const lost = { status: "bad", reason: "" };
  const each = (object, value) => Object.fromEntries(Object.keys(object).map((name) => [name, value]));
  const advice = latest.advice && { status: "bad", reason: "no connection", settings: {}, moved: [], action: "" };
  const emptied = { values: each(latest.values, null), estimates: each(latest.estimates, lost), tags: each(latest.tags, lost), advice };
  return { info, photo, latest: { ...latest, ...lost, ...emptied } };
}

function loseTouch() {
  Object.assign(state, { isOffline: true, cells: state.cells.map(blanked) });
  const since = state.heardAt ? ` since ${clock(state.heardAt)}` : "";
  showOffline(`✕ No connection to the server${since}. Nothing here is current. Trying again.`);
}

export const refresh = newestOnly(async () => {
  try {
    const screen = await get("screen", { photos }, AbortSignal.timeout(PATIENCE_MS));
    const names = ({ cells }) => JSON.stringify(cells.map(({ info }) => [info.name, info.bank, info.tags, info.advice]));
    // The monitor has restarted with another plant file.
    if (state.heardAt && names(screen) !== names(state)) return location.reload();
    clockOffsetMs = new Date(screen.now) - Date.now();
    Object.assign(state, { cells: screen.cells, alarms: screen.alarms, plantZone: screen.time_zone, isOffline: false, heardAt: now() });
    showOffline(null);
  } catch (error) {
    if (error.status === 401) location.reload();
    loseTouch();
  }
  changes.dispatchEvent(new Event("change"));
});

/** Start asking. Resolves at the first answer. */
export function connect(role) {
  state.role = role;
  repeat(refresh, 1000);
  // A tablet that wakes must not show what it knew before it slept.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden || now() - state.heardAt < PATIENCE_MS) return;
    loseTouch();
    changes.dispatchEvent(new Event("change"));
    refresh();
  });
  return new Promise((resolve) => follow(() => state.heardAt && resolve()));
}

/** Wrap `draw(value)` so that it runs only when the value differs, which keeps focus and selection. */
export function whenChanged(draw) {
  let last;
  return (value) => {
    const text = JSON.stringify(value ?? null);
    if (text !== last) draw(value);
    last = text;
  };
}

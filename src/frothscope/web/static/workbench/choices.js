// What the user has chosen, typed or drawn. It is kept with the folder, so every tab and restart has it.
import { request, url } from "../shared/api.js";

let choices = {};
let unsent = {};
let sending = Promise.resolve();

export const recall = (key) => choices[key] ?? null;

/** Null forgets a choice. */
export function remember(key, value) {
  choices[key] = unsent[key] = value;
  return sendChoices();
}

/** Changes go in order. Those that fail stay, for the next call. */
export const sendChoices = () => (sending = sending.then(async () => {
  const sent = { ...unsent };
  if (!Object.keys(sent).length) return;
  await request("PATCH", url("choices"), sent);
  for (const key in sent) if (unsent[key] === sent[key]) delete unsent[key];
}).then(() => null, (error) => error));

/** Take the `choices` in what `fetchKept()` gives. Returns that, and whether any is news to this tab. */
export async function withChoices(fetchKept) {
  await sendChoices();
  const before = { ...choices };
  const answer = await fetchKept();
  const meanwhile = Object.entries(choices).filter(([key, value]) => value !== before[key]);
  const known = choices;
  choices = { ...answer.choices, ...unsent, ...Object.fromEntries(meanwhile) };
  const differs = (key) => JSON.stringify(known[key] ?? null) !== JSON.stringify(recall(key));
  return [answer, Object.keys({ ...known, ...choices }).some(differs)];
}

addEventListener("pagehide", () => Object.keys(unsent).length && fetch(url("choices"), {
  method: "PATCH", keepalive: true, headers: { "Content-Type": "application/json" }, body: JSON.stringify(unsent),
}));

/** Restore the named fields within `element`, and keep their changes. A select may get its options later. */
export function keepFields(page, element) {
  for (const control of element.querySelectorAll(":is(input, select)[name]:not([data-kept], [data-kept] *)")) {
    const key = `${page}/${control.name}`;
    const value = recall(key);
    control.addEventListener("input", () => remember(key, control.value));
    if (value === null) continue;
    if (control.options?.length === 0) control.add(new Option(value));
    if (control.options && ![...control.options].some((option) => option.value === value)) continue;
    // A choice that acts must not hide.
    if (value && value !== control.value) control.closest("details")?.setAttribute("open", "");
    control.value = value;
  }
  return element;
}

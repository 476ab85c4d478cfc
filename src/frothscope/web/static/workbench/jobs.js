// Starting long work, and showing its progress. It goes on if the page is left or reloaded.
import { post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, markFields } from "../shared/forms.js";
import { notes, notice, row, stack } from "../shared/parts.js";
import { dateTime, percent } from "../shared/quantities.js";
import { failure, reload } from "../shared/shell.js";
import { sendChoices } from "./choices.js";
import { askingToReplace } from "./folder.js";

const changes = new EventTarget();
let latest = {};

/** Null says that the server cannot be asked. */
export function showJobs(jobs) {
  latest = jobs;
  changes.dispatchEvent(new Event("change"));
}

export async function startJob(kind, settings) {
  await sendChoices();
  const job = await askingToReplace((replace) => post(kind, replace ? { ...settings, replace } : settings));
  if (job) showJobs({ ...latest, [kind]: job });
}

function elapsed({ started }) {
  const seconds = Math.max(0, Math.floor((Date.now() - new Date(started)) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * The state of the last job of a kind. When one ends well, the page is built afresh.
 * "Saved" stands only while the select `file` shows what that job saved.
 */
export function jobStatus(kind, folder, signal, file) {
  const [element, text, bar] = [h("div"), h("span.grow"), h("progress", { "aria-label": "Progress" })];
  const cancel = button("Cancel", () => post("jobs/cancel").catch((error) => element.append(failure(error))));
  const before = folder.jobs[kind];
  let shown, wasActive;

  function update() {
    const job = latest?.[kind];
    if (!job) {
      shown = null;
      return fill(element, wasActive && !latest && notice("The job's progress is unknown while there is no connection.", "uncertain"));
    }
    wasActive = job.state === "running" || job.state === "cancelling";
    if (job.share === null) bar.removeAttribute("value");
    else bar.value = job.share;
    cancel.disabled = job.state === "cancelling";
    fill(text, cancel.disabled ? "Stopping at the end of this step" : [job.step, job.share !== null && `: ${percent(job.share)}`],
      h("br"), h("small", null, `At work for ${elapsed(job)}`));
    if (shown === job.id + job.state + file?.value) return;
    shown = job.id + job.state + file?.value;
    if (job.state === "done" && !(before?.id === job.id && before.state === "done")) {
      return reload().then(() => document.querySelector(".split > :last-child")?.scrollIntoView());
    }
    const since = h("small", null, `Started ${dateTime(job.started)}, to make ${job.output}.`);
    const resumed = job.is_resumed && notice("This measurement was interrupted when frothscope stopped, and was resumed.");
    const outcome = {
      done: () => file?.value === job.output && [notice(`Saved ${job.output}.`), resumed],
      cancelled: () => [notice("Cancelled. Nothing was saved."), since],
      interrupted: () => [notice(`This job was interrupted when frothscope stopped. Nothing was saved. ${job.error ?? "Start it again."}`, "uncertain"), since],
      failed: () => [notice(job.error + markFields(element.parentElement ?? document, job.parameters), "bad"), notes(job.notes), since],
    }[job.state];
    fill(element, stack(outcome ? outcome() : [resumed, row(text, cancel), bar]));
    if (element.isConnected) element.scrollIntoView({ block: "nearest" });
  }

  latest = folder.jobs;
  changes.addEventListener("change", update, { signal });
  file?.addEventListener("change", update);
  update();
  return element;
}

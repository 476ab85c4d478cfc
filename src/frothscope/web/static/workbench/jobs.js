// Starting long work, and showing its progress. It goes on if the page is left or reloaded.
import { post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, markFields } from "../shared/forms.js";
import { notes, notice, row, stack } from "../shared/parts.js";
import { percent } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";
import { askingToReplace } from "./folder.js";

const changes = new EventTarget();
let latest = {};

export function showJobs(jobs) {
  latest = jobs;
  changes.dispatchEvent(new Event("change"));
}

export async function startJob(kind, settings) {
  const job = await askingToReplace((replace) => post(kind, replace ? { ...settings, replace } : settings));
  if (job) showJobs({ ...latest, [kind]: job });
}

/** The state of the last job of a kind. `onDone(job, isNew)` is called once for each that ends well. */
export function jobStatus(kind, signal, onDone) {
  const [element, text, bar] = [h("div"), h("span.grow"), h("progress", { "aria-label": "Progress" })];
  const cancel = button("Cancel", () => post("jobs/cancel").catch((error) => element.append(failure(error))));
  const before = latest[kind]?.state === "done" ? latest[kind].id : null;
  let shown;

  function update() {
    const job = latest[kind];
    if (!job) return;
    if (job.share === null) bar.removeAttribute("value");
    else bar.value = job.share;
    cancel.disabled = job.state === "cancelling";
    fill(text, cancel.disabled ? "Stopping at the end of this step" : [job.step, job.share !== null && `: ${percent(job.share)}`]);
    if (shown === job.id + job.state) return;
    shown = job.id + job.state;
    const outcome = {
      done: () => notice(`Saved ${job.output}.`),
      cancelled: () => notice("Cancelled. Nothing was saved."),
      failed: () => notice(job.error + markFields(document, job.parameters), "bad"),
    }[job.state];
    const warnings = job.state === "done" ? job.notes.map((note) => notice(note, "uncertain")) : notes(job.notes);
    fill(element, outcome ? stack(outcome(), warnings) : stack(row(text, cancel), bar));
    if (element.isConnected) element.scrollIntoView({ block: "nearest" });
    if (job.state === "done") onDone(job, job.id !== before);
  }

  changes.addEventListener("change", update, { signal });
  update();
  return element;
}

// Page: every model of a cell with its scores; train another, and start or stop any.
import { get, newestOnly, post, repeat } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { confirm, more } from "../shared/forms.js";
import { badge, empty, link, notes, notice, panel, row } from "../shared/parts.js";
import { title } from "../shared/quantities.js";
import { scoreTable } from "../shared/report.js";
import { pageLink } from "../shared/shell.js";
import { operatorButton, viewerNotice } from "./cell-page.js";
import { outlierText } from "./entry-list.js";
import { follow, refresh, state, whenChanged } from "./state.js";
import { minute } from "./times.js";

const warningOf = ({ beats_baseline, is_worse, doubt }) => [
  doubt && `It is outdated, and its estimates are uncertain: ${doubt}.`,
  !beats_baseline && "It does not beat its baseline.",
  is_worse && "It scores worse than the running model on the same labels.",
].filter(Boolean).join(" ");

export async function showModels(name, signal) {
  const [fault, list] = [h("div"), h("div.stack")];
  const opened = new Set();
  let answer;

  const action = (text, path, body, { question, ...attributes } = {}) => operatorButton(text, async () => {
    if (question && !(await confirm(question, text))) return;
    await post(`cameras/${name}/models/${path}`, body);
    await Promise.all([load(), refresh()]);
  }, fault, attributes);

  function startOrStop(model, isNew) {
    const { target, name: file } = model;
    if (model.state === "running") {
      return action("Stop", "stop", { target }, { question: `Stop estimating ${target} in ${name}? The control system, alarms and advice will get no value of it.` });
    }
    const warning = warningOf(model);
    return action(model.is_previous ? "Switch back" : "Start", "switch", { target, model: file },
      { question: `Estimate ${target} in ${name} with ${file}? ${warning}`, disabled: Boolean(model.misfit), class: isNew && !warning && "primary" });
  }

  function entry(model, isNew, isOffline) {
    const { target, name: file, headings, misfit } = model;
    const rows = model.rows.map((one) => (one.role === "rival" ? { ...one, name: `${one.name}, on the same labels` } : one));
    const origin = model.is_in_plant_file ? "From the plant file" : model.saved ? `Saved ${minute(model.saved)}` : "Its file is gone";
    const warning = warningOf(model);
    const details = more("How it was validated", notes([model.verdict, model.basis, ...model.notes]));
    details.open = opened.has(file);
    details.ontoggle = () => opened[details.open ? "add" : "delete"](file);
    return h("div.model", { role: "group", "aria-label": file },
      row(h("h3", null, file), !isOffline && model.state !== "spare" && badge(model.state === "running" ? "running" : "bad", model.state), isNew && badge("new"),
        h("small.grow", null, `${origin}, trained on ${model.label_count} labels`), startOrStop(model, isNew)),
      misfit && notice(`It cannot be started. ${misfit}`, "bad"),
      warning && notice(warning, "uncertain"),
      scoreTable(target, headings, rows), details);
  }

  function section(target, { models, retraining, outliers, isOffline }) {
    const own = models.filter((model) => model.target === target);
    const last = retraining?.target === target ? retraining : {};
    const doubt = outliers[target] > 0 && `${outlierText(outliers[target], target)} One mistyped assay can spoil a model.`;
    return panel(null,
      row(h("h2.grow", null, title(target)),
        action(own.length ? "Retrain from history" : "Train from history", "retrain", { target },
          { question: doubt && `${doubt} Train all the same?`, disabled: retraining?.state === "running" })),
      doubt && notice([doubt, " ", h("a", { href: pageLink("assays", name) }, "Check the assays")], "uncertain"),
      last.state === "running" && !isOffline && [notice(`Training since ${minute(last.started)}. Nothing changes until you start the new model.`), h("progress", { "aria-label": "Training" })],
      last.state === "failed" && notice(`The training of ${minute(last.started)} failed. ${last.reason}`, "bad"),
      !own.some((model) => model.state === "running") && h("p.muted", null, "No model estimates this now."),
      own.map((model) => entry(model, last.state === "done" && model.name.startsWith(`${last.model}:`), isOffline)));
  }

  const draw = whenChanged((known) => {
    const targets = [...new Set([...known.models.map(({ target }) => target), ...Object.keys(known.outliers)])];
    fill(list, known.faults.map((text) => notice(text, "bad")), targets.length ? targets.map((target) => section(target, known))
      : empty("No model yet", "Once this cell has assays or labelled periods, a model can be trained on them here.", link("Enter assays", pageLink("assays", name))));
  });
  const redraw = () => draw({ ...answer, isOffline: state.isOffline });

  const load = newestOnly(async () => {
    const [found, { outliers }] = await Promise.all([get(`cameras/${name}/models`), get(`cameras/${name}/labels/search`, { most: 1 })]);
    answer = { ...found, outliers };
    redraw();
  });
  await load();
  follow(redraw, signal);
  repeat(load, 3000, signal);
  return [viewerNotice(), fault, list];
}

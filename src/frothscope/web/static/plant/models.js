// Page: a cell's running models; retrain one, see the new beside the running, switch, and switch back.
import { get, post, repeat } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button, confirm } from "../shared/forms.js";
import { empty, link, notes, notice, panel, row, stack } from "../shared/parts.js";
import { clock, title } from "../shared/quantities.js";
import { scoreTable } from "../shared/report.js";
import { failure, pageLink } from "../shared/shell.js";
import { viewerNotice } from "./cell-page.js";
import { isOperator, whenChanged } from "./state.js";

function validation(target, heading, file, { verdict, beats_baseline, basis, headings, rows, notes: lines }) {
  return stack(
    h("h3", null, heading, " ", h("small", null, file)),
    notice(verdict, beats_baseline ? null : "bad"), scoreTable(target, headings, rows), notes([basis, ...lines]));
}

export async function showModels(name, signal) {
  const [fault, list] = [h("div"), h("div.stack")];
  const labelled = (await get(`cameras/${name}/labels`)).map(({ target }) => target);

  function action(text, path, target, { question, ...attributes } = {}) {
    return button(text, async () => {
      if (question && !(await confirm(question, text))) return;
      try {
        await post(`cameras/${name}/models/${path}`, { target });
        fill(fault);
        await load();
      } catch (error) {
        fill(fault, failure(error));
      }
    }, { ...attributes, disabled: attributes.disabled || !isOperator() });
  }

  function section(target, about, running, retraining) {
    const last = retraining?.target === target ? retraining : {};
    const isReady = last.state === "done";
    const onHistory = isReady && last.running_on_history;
    const warning = !isReady ? ""
      : !last.new.beats_baseline ? "The new model does not beat its baseline."
      : last.is_worse ? "The new model scores worse than the running one." : "";
    return panel(null,
      row(h("h2.grow", null, title(target)),
        about?.can_switch_back && action("Switch back", "switch-back", target, { question: `Estimate ${target} in ${name} with the earlier model?` }),
        action(about ? "Retrain from history" : "Train from history", "retrain", target, { disabled: retraining?.state === "running" }),
        isReady && action("Switch to the new model", "switch", target, { class: !warning && "primary", question: `Estimate ${target} in ${name} with the new model? ${warning}` })),
      warning && notice(warning, "uncertain"),
      last.state === "running" && [notice(`Training since ${clock(last.started)}. Nothing changes until you switch.`), h("progress", { "aria-label": "Training" })],
      last.state === "failed" && notice(`Training failed. ${last.reason}`, "bad"),
      h("div.beside", null,
        !running ? h("p.muted", null, "No model estimates this yet.")
          : validation(target, onHistory ? "Running model, scored on the history" : "Running model, as validated in training", about.model, onHistory || running),
        isReady && validation(target, "New model, on history that it had not seen", last.model, last.new)));
  }

  const draw = whenChanged(({ targets, running, retraining }) => {
    const names = [...new Set([...Object.keys(targets), ...labelled])];
    fill(list, names.length ? names.map((target) => section(target, targets[target], running[target], retraining))
      : empty("No model yet", "Once this cell has assays or labelled periods, a model can be trained on them here.", link("Enter assays", pageLink("assays", name))));
  });

  const load = async () => draw(await get(`cameras/${name}/models`));
  await load();
  repeat(load, 2000, signal);
  return [viewerNotice(), fault, list];
}

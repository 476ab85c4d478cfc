// One cell's history, from an hour to a year.
import { get, newestOnly, repeat } from "../shared/api.js";
import { chart } from "../shared/charts.js";
import { fill, h } from "../shared/dom.js";
import { choices, select } from "../shared/forms.js";
import { panel, row, stack } from "../shared/parts.js";
import { columnsOf, dateTime, title } from "../shared/quantities.js";
import { failure } from "../shared/shell.js";
import { now } from "./state.js";
import { classTrend, numberTrend, quantityTrend } from "./trend-charts.js";

const [HOUR_S, DAY_S] = [3600, 86400];
const SPANS = [[HOUR_S, "1 h"], [8 * HOUR_S, "8 h"], [DAY_S, "24 h"], [7 * DAY_S, "7 d"], [30 * DAY_S, "30 d"], [365 * DAY_S, "1 year"]];
const POINTS = 600;
const LEAST_PAUSE_S = 5;
const [MONTH, DAY, TIME] = ["{MMM} {YYYY}", "{D} {MMM}", "{HH}:{mm}"].map((template) => uPlot.fmtDate(template));

const tickLabels = (_plot, ticks, _axis, _space, stepS) =>
  ticks.map((tick) => new Date(1000 * tick)).map((date) =>
    (stepS >= 28 * DAY_S ? MONTH : stepS >= DAY_S || TIME(date) === "00:00" ? DAY : TIME)(date));

let spanS = HOUR_S;

export function trends({ name, quantities, targets, tags, advice }, signal) {
  const advised = advice?.settings ?? [];
  const known = [...Object.keys(quantities), ...Object.keys(tags).filter((tag) => !tags[tag].is_assay)];
  const usual = columnsOf(["d32", "lip_velocity", "stability", "burst_area", "speed", "grey_mean"], known);
  const first = [...new Set([...advised.filter((each) => known.includes(each)).slice(0, 2), ...usual])].slice(0, 4);
  const bandOf = (each) => (each === advice?.target ? advice.between : null);
  const [fault, none] = [h("div"), h("p.muted", { hidden: true }, "There are no readings in this period.")];
  const grid = h("div.trends");
  let drawnAt = 0;
  let drawnChoice;

  const ofTargets = Object.entries(targets).map(([target, about]) => ({
    top: [h("h3", null, title(target)), about.classes && h("small", null, "Bars along the top are labelled periods")],
    plot: chart(`Trend of ${target}`, about.classes ? 130 : 230).until(signal),
    names: () => about.series,
    shape: (trend) => (about.classes ? classTrend : numberTrend)(target, about, trend, bandOf(target)),
    isWide: true,
  }));
  const ofQuantities = first.map((quantity, i) => {
    const choice = select(null, known.map((each) => [each, title(each)]), quantity);
    Object.assign(choice, { ariaLabel: `Quantity of trend ${i + 1}`, onchange: () => load() });
    return {
      top: choice,
      plot: chart(`Trend ${i + 1}`, 170).until(signal),
      names: () => [choice.value, ...(advised.includes(choice.value) ? [`advice_${choice.value}`] : [])],
      shape: (trend) => quantityTrend(choice.value, trend, bandOf(choice.value)),
    };
  });
  const all = [...ofTargets, ...ofQuantities];

  const load = newestOnly(async (isOutdated) => {
    const endS = now() / 1000;
    const range = [endS - spanS, endS];
    const [start, end] = range.map((time) => new Date(1000 * time).toISOString());
    const series = [...new Set(all.flatMap(({ names }) => names()))];
    const choice = `${spanS} ${series}`;
    try {
      const trend = await get(`cameras/${name}/trend`, { start, end, points: POINTS, series });
      if (isOutdated() || signal.aborted) return;
      for (const { plot, shape } of all) {
        const { data, series: lines, yScale = {}, ...options } = shape(trend);
        plot.draw({
          ...options,
          x: { values: tickLabels, space: 70 },
          scales: { x: { range }, y: yScale },
          cursor: { sync: { key: name }, drag: { x: false }, y: false },
          series: [{ label: "Time", value: (_, time) => (time == null ? "" : dateTime(1000 * time)) }, ...lines],
        }, data);
      }
      none.hidden = Object.values(trend.series).some(({ mean }) => mean.some((value) => value !== null));
      grid.hidden = !none.hidden && !trend.assays.length;
      fill(fault);
      [drawnAt, drawnChoice] = [endS, choice];
    } catch (error) {
      fill(fault, failure(error));
      // The old curves would stand under the new period or quantity.
      if (choice !== drawnChoice) [grid.hidden, none.hidden, drawnAt] = [true, true, 0];
    }
    grid.ariaBusy = "false";
  });

  const spans = choices("Period", SPANS, spanS, (chosen) => {
    spanS = chosen;
    grid.ariaBusy = "true";
    load();
  });
  fill(grid, all.map(({ top, plot, isWide }) => h("div.stack", { class: isWide && "wide" }, row(top), plot.element)));
  // Again once a step has passed, but not under the pointer of someone who is reading values off.
  const isRead = () => matchMedia("(hover: hover)").matches && grid.querySelector(".u-over:hover");
  const isDue = () => now() / 1000 - drawnAt > Math.max(Math.min(spanS / POINTS, 300), LEAST_PAUSE_S) * (isRead() ? 6 : 1);
  repeat(() => isDue() && load(), 1000, signal);
  return panel(null, row(h("h2.grow", null, "Trends"), spans), stack(fault, none, grid));
}

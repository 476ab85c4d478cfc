// The three kinds of trend. Each turns the server's history into uPlot's series and data.
import { GREY, INK, line } from "../shared/charts.js";
import { describe } from "../shared/quantities.js";

const BAND = "#8b949e48";
const CLASS_STYLES = [[INK, []], [INK, [7, 4]], [GREY, []], [INK, [2, 3]], [GREY, [7, 4]], [GREY, [2, 3]]];
const seconds = (moment) => new Date(moment) / 1000;

// A value between two gaps has no line, so it gets a dot.
const LONE_POINTS = {
  show: false,
  size: 4,
  fill: INK,
  filter: ({ data }, series) =>
    [...data[series].keys()].filter((i) => data[series][i] != null && !Number.isFinite(data[series][i - 1] ?? data[series][i + 1])),
};

const middles = ({ times_s, step_s }) => times_s.map((time) => time + step_s / 2);

function banded(label, unit, lowLabel, highLabel) {
  const edge = (text) => line(text, unit, { stroke: BAND, width: 0.1, fill: null, points: { show: false } });
  return {
    series: [line(label, unit, { points: LONE_POINTS }), edge(lowLabel), edge(highLabel)],
    bands: [{ series: [3, 2], fill: BAND }],
    y: { label: unit },
  };
}

export function quantityTrend(name, trend) {
  const { mean, low, high } = trend.series[name];
  return { ...banded("Mean", describe(name).unit, "Least", "Greatest"), data: [middles(trend), mean, low, high] };
}

export function numberTrend(target, { series }, trend) {
  const { unit } = describe(target);
  const drawn = banded("Estimate", unit, "90 % from", "to");
  const assays = trend.assays.filter((assay) => assay.target === target).sort((a, b) => seconds(a.start) - seconds(b.start));
  const size = assays.length > 300 ? 3 : assays.length > 60 ? 6 : 9;
  drawn.series.push(line("Laboratory assay", unit, {
    paths: () => null,
    fill: "white",
    points: { show: true, size, width: size > 3 ? 2 : 1, fill: "white" },
  }));
  const data = uPlot.join([
    [middles(trend), ...series.map((name) => trend.series[name].mean)],
    [assays.map(({ start }) => seconds(start)), assays.map(({ value }) => value)],
  ]);
  return { ...drawn, data };
}

export function classTrend(target, { series, classes }, trend) {
  const periods = trend.periods.filter((period) => period.target === target);

  function shadePeriods(plot) {
    const { ctx, bbox } = plot;
    const place = (moment) => Math.min(Math.max(plot.valToPos(seconds(moment), "x", true), bbox.left), bbox.left + bbox.width);
    ctx.save();
    Object.assign(ctx, { font: `${12 * devicePixelRatio}px system-ui, sans-serif`, textAlign: "center", textBaseline: "bottom" });
    for (const { start, end, value } of periods) {
      const [left, width] = [place(start), place(end) - place(start)];
      ctx.fillStyle = BAND;
      ctx.fillRect(left, bbox.top, Math.max(width, 1), bbox.height);
      ctx.fillStyle = INK;
      if (ctx.measureText(value).width < width || periods.length < 6) ctx.fillText(value, left + width / 2, bbox.top - 1);
    }
    ctx.restore();
  }

  return {
    series: classes.map((name, i) => {
      const [stroke, dash] = CLASS_STYLES[i % CLASS_STYLES.length];
      return line(name, "%", { stroke, dash, points: LONE_POINTS });
    }),
    y: { label: "% likely" },
    yScale: { range: [0, 100] },
    hooks: { drawAxes: [shadePeriods] },
    data: [middles(trend), ...series.map((name) => trend.series[name].mean.map((share) => share && 100 * share))],
  };
}

// The three kinds of trend. Each turns the server's history into uPlot's series and data.
import { INK, line } from "../shared/charts.js";
import { describe, percent } from "../shared/quantities.js";

const BAND = "#8b949e48";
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
  const edge = (text) => line(text, unit, { stroke: BAND, width: 0.1, class: "band", points: { show: false } });
  return {
    series: [line(label, unit, { points: LONE_POINTS }), edge(lowLabel), edge(highLabel)],
    bands: [{ series: [3, 2], fill: BAND }],
    y: { label: unit },
  };
}

const DASHED = { dash: [5, 4], width: 1, points: { show: false } };

/** Add the ends of the band that the advice aims at, as two lines. */
function withAim(drawn, between, unit) {
  if (!between) return drawn;
  const ends = ["Band from", "to"].map((label) => line(label, unit, { ...DASHED, class: "dashed" }));
  return { ...drawn, series: [...drawn.series, ...ends], data: [...drawn.data, ...between.map((end) => drawn.data[0].map(() => end))] };
}

export function quantityTrend(name, trend, between) {
  const [{ mean, low, high }, advised, { unit }] = [trend.series[name], trend.series[`advice_${name}`], describe(name)];
  const drawn = { ...banded("Mean", unit, "Least", "Greatest"), data: [middles(trend), mean, low, high] };
  if (advised) {
    drawn.series.push(line("Advised", unit, { ...DASHED, class: "dashed" }));
    drawn.data.push(advised.mean);
  }
  return withAim(drawn, between, unit);
}

export function numberTrend(target, { series }, trend, between) {
  const { unit } = describe(target);
  const drawn = banded("Estimate", unit, "Lower (90 %)", "Upper (90 %)");
  const assays = trend.assays.filter((assay) => assay.target === target).sort((a, b) => seconds(a.start) - seconds(b.start));
  const size = assays.length > 300 ? 3 : assays.length > 60 ? 6 : 9;
  drawn.series.push(line("Laboratory assay", unit, {
    class: "dots",
    paths: () => null,
    points: { show: true, size, width: size > 3 ? 2 : 1, fill: "white" },
  }));
  const data = uPlot.join([
    [middles(trend), ...series.map((name) => trend.series[name].mean)],
    [assays.map(({ start }) => seconds(start)), assays.map(({ value }) => value)],
  ]);
  return withAim({ ...drawn, data }, between, unit);
}

/** The classes' probabilities, stacked. The labelled periods are bars along the top. */
export function classTrend(target, { series, classes }, trend) {
  const periods = trend.periods.filter((period) => period.target === target);
  const shares = series.map((name) => trend.series[name].mean);
  // Each area reaches down to zero, and the next is painted over it.
  const stacked = shares.map((own, i) =>
    own.map((share, step) => (share === null ? null : 100 * shares.slice(i).reduce((sum, other) => sum + other[step], 0))));

  function markPeriods(plot) {
    const { ctx, bbox } = plot;
    const place = (moment) => Math.min(Math.max(plot.valToPos(seconds(moment), "x", true), bbox.left), bbox.left + bbox.width);
    const thickness = 3 * devicePixelRatio;
    ctx.save();
    Object.assign(ctx, { font: `${11 * devicePixelRatio}px system-ui, sans-serif`, textAlign: "center", textBaseline: "bottom", fillStyle: INK });
    for (const { start, end, value } of periods) {
      const [left, width] = [place(start), place(end) - place(start)];
      ctx.fillRect(left, bbox.top - thickness - 1, Math.max(width, 1), thickness);
      if (ctx.measureText(value).width < width || periods.length < 6) ctx.fillText(value, left + width / 2, bbox.top - thickness - 2);
    }
    ctx.restore();
  }

  return {
    series: classes.map((label, i) => {
      const fill = `hsl(212 9% ${82 - (54 * i) / Math.max(classes.length - 1, 1)}%)`;
      const value = (_plot, top, _series, step) => (top == null ? "" : percent(shares[i][step]));
      return { label, value, fill, stroke: fill, width: 1, points: { show: false } };
    }),
    y: { label: "% likely" },
    yScale: { range: [0, 100] },
    padding: [20, null, null, null],
    hooks: { draw: [markPeriods] },
    data: [middles(trend), ...stacked],
  };
}

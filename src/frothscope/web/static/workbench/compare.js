// Recordings side by side.
import { chart, line } from "../shared/charts.js";
import { fill, h, svg } from "../shared/dom.js";
import { checkbox, select } from "../shared/forms.js";
import { panel, row, stack, table } from "../shared/parts.js";
import { digits } from "../shared/quantities.js";
import { originLines, originWarnings } from "./results.js";

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES = [[], [8, 5], [2, 4]];
const FIRST_SHOWN = 4;

function spreadBar(spread, low, high) {
  if (spread[1] === null) return null;
  const [x1, cx, x2] = spread.map((value) => `${(100 * (value - low)) / (high - low || 1)}%`);
  return svg("svg", { class: "spread", role: "img", "aria-label": `${digits(spread[0])} to ${digits(spread[2])}` },
    svg("line", { x1, x2, y1: 8, y2: 8 }), svg("circle", { cx, cy: 8, r: 4.5 }));
}

export function comparison({ origin, setup, recipe, count, grid, quantities, along, recordings }, top, signal) {
  const quantity = select(null, quantities);
  const spreads = h("div");
  const courses = chart("The ticked recordings over time", 300).until(signal);
  const colour = (i) => COLOURS[i % COLOURS.length];
  const ticks = recordings.map(({ source }, i) => {
    const swatch = h("span.swatch");
    swatch.style.background = colour(i);
    return checkbox([swatch, source], { checked: i < FIRST_SHOWN, onchange: drawCourses });
  });

  function drawCourses() {
    const shown = [...recordings.entries()].filter(([i]) => ticks[i].control.checked);
    const style = (i) => ({ stroke: colour(i), dash: DASHES[Math.floor(i / COLOURS.length) % DASHES.length] });
    courses.draw({
      x: { label: along },
      y: { label: quantity.value },
      scales: { x: { time: false } },
      series: [line(along, along === "frame" ? "" : "s"), ...shown.map(([i, { source }]) => line(source, "", style(i)))],
    }, shown.length ? uPlot.join(shown.map(([, { course }]) => [course.x, course[quantity.value]])) : [[]]);
  }

  function draw() {
    const each = recordings.map(({ spread }) => spread[quantity.value]);
    const known = each.flat().filter((value) => value !== null);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    fill(spreads, table(
      ["Recording", `Median ${quantity.value}`, "Middle 80 % of readings"],
      each.map((spread, i) => [ticks[i], digits(spread[1]), spreadBar(spread, low, high)]),
      { isNumber: (column) => column === 1 }));
    drawCourses();
  }

  quantity.ariaLabel = "Quantity";
  quantity.onchange = draw;
  if (quantities.length) draw();
  return stack(
    panel(null, top, originWarnings(origin),
      table(grid[0], grid.slice(1), { isNumber: (column) => column > 0 && column < grid[0].length - 1 }),
      h("small", null, `Medians of ${count} readings, by the recipe ${recipe}.`),
      originLines(origin, setup)),
    quantities.length > 0 &&
      panel(null, row(h("h2.grow", null, "Compare"), quantity), h("div.compared", null, spreads, courses.element)));
}

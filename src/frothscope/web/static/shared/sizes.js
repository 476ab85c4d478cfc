// The size distribution of one picture's bubbles.
import { GREY, chart, line } from "./charts.js";
import { h } from "./dom.js";
import { stack } from "./parts.js";

export function sizeChart(signal) {
  const bars = chart("Bubble size distribution", 180).until(signal);
  const none = h("p.muted", { hidden: true }, "No sizes are measured.");

  function show(sizes, unit) {
    bars.element.hidden = !sizes?.edges.length;
    none.hidden = !bars.element.hidden;
    if (bars.element.hidden) return;
    bars.draw({
      x: { label: `Diameter (${unit})` },
      y: { label: "% of area", size: 32 },
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false }, y: { range: (_, low, high) => [0, high * 1.1] } },
      series: [{}, line("Share", "%", { fill: GREY, width: 1, points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }) })],
    }, [sizes.edges, [...sizes.area_pct, 0]]);
  }

  return { element: stack(h("h2", null, "Bubble sizes"), bars.element, none), show };
}

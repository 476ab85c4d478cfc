// uPlot charts in the app's style, as wide as their place on the page.
import { h } from "./dom.js";
import { digits } from "./quantities.js";

export const INK = "#1b2025";
export const GREY = "#8b949e";

const AXIS = {
  stroke: "#555e68",
  font: "12px system-ui, sans-serif",
  labelFont: "12.5px system-ui, sans-serif",
  labelSize: 18,
  grid: { stroke: "#e0e3e6", width: 1 },
  ticks: { show: false },
  gap: 5,
};

export const line = (label, unit, style) => ({
  label,
  class: "line",
  stroke: INK,
  width: 1.5,
  value: (_, value) => (value == null ? "" : `${digits(value)} ${unit}`),
  ...style,
});

/** Returns the `element`, and `draw(options, data)`, whose `x` and `y` options are the axes. */
export function chart(label, height) {
  const element = h("div.chart", { role: "img", "aria-label": label });
  let plot;
  const resizes = new ResizeObserver(() => {
    if (element.clientWidth) requestAnimationFrame(() => plot?.setSize({ width: element.clientWidth, height }));
  });
  resizes.observe(element);
  return {
    element,
    draw({ x, y, ...options }, data) {
      const width = element.clientWidth || 280; // first, since a layout without the old plot would scroll the page
      plot?.destroy();
      const axes = [{ ...AXIS, size: 28, ...x }, { ...AXIS, size: 48, ...y }];
      plot = new uPlot({ width, height, axes, ...options }, data, element);
      return plot;
    },
    /** uPlot listens on the window, so a chart outlives its page unless it is destroyed. */
    until(signal) {
      signal.addEventListener("abort", () => {
        resizes.disconnect();
        plot?.destroy();
        plot = null;
      });
      return this;
    },
  };
}

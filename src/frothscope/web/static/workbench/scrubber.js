// A slider through a recording's frames.
import { fill, h } from "../shared/dom.js";
import { row } from "../shared/parts.js";

export function scrubber(oninput) {
  const slider = h("input.grow", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Frame", oninput });
  const place = h("output.muted");
  return {
    element: row(slider, place),
    get frame() {
      return slider.valueAsNumber;
    },
    rewind() {
      slider.value = 0;
      fill(place);
    },
    show({ frame, frame_count, time_s }) {
      // Where a file does not state its length, the slider grows as it is used.
      slider.max = frame_count ? frame_count - 1 : 2 * frame + 250;
      fill(place, `Frame ${frame}`, time_s !== null && ` · ${time_s.toFixed(2)} s`);
    },
  };
}

// A slider through a recording's frames. The server plays them, so any format that it reads will do.
import { newestOnly, post } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { button } from "../shared/forms.js";
import { row } from "../shared/parts.js";
import { failure } from "../shared/shell.js";

const USUAL_FPS = 25;
const PLAYING_PX = 800;

/** `oninput()` is to fetch `look`, and to pass the answer to `show`. */
export function scrubber(oninput, signal) {
  const slider = h("input.grow", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Frame", oninput: () => play(false) });
  const place = h("output.muted");
  const toggle = button("Play", () => play(!timer));
  let [timer, fps] = [null, USUAL_FPS];

  function play(isWanted) {
    clearInterval(timer);
    fill(toggle, isWanted ? "Pause" : "Play");
    // By the clock, so that a slow computer drops frames and the froth keeps its speed.
    const [first, began] = [slider.valueAsNumber, performance.now()];
    timer = isWanted && setInterval(() => {
      const frame = (first + Math.floor((fps * (performance.now() - began)) / 1000)) % (Number(slider.max) + 1);
      if (frame === slider.valueAsNumber) return;
      slider.value = frame;
      oninput();
    }, 1000 / USUAL_FPS);
    oninput();
  }

  signal.addEventListener("abort", () => clearInterval(timer));
  return {
    element: row(toggle, slider, place),
    get look() {
      return { frame: slider.valueAsNumber, longest_px: timer ? PLAYING_PX : undefined };
    },
    get isPlaying() {
      return Boolean(timer);
    },
    /** Go to the start of another recording. */
    restart(isPlaying = false) {
      slider.value = slider.max = 0;
      fill(place);
      play(isPlaying);
    },
    show({ frame, frame_count, time_s, duration_s }) {
      // Where a file does not state its length, the slider grows as it is used.
      slider.max = frame_count ? frame_count - 1 : 2 * frame + 250;
      fps = frame_count && duration_s ? frame_count / duration_s : USUAL_FPS;
      fill(place, `Frame ${frame}`, time_s !== null && ` · ${time_s.toFixed(2)} s`);
    },
  };
}

/** A scrubber of bare pictures. `show(picture, size)` gets each, and nothing if there is a fault. */
export function framePlayer(recording, show, signal) {
  const fault = h("div");
  const slider = scrubber(newestOnly(async () => {
    try {
      const shown = await post("frame", { recording: recording(), ...slider.look });
      slider.show(shown);
      show(shown.picture, shown.size_px);
      fill(fault);
    } catch (error) {
      show(null);
      fill(fault, failure(error));
    }
  }), signal);
  return { slider, fault };
}

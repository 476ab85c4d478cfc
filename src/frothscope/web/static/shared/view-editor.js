// Drawing a view on a picture. The fields hold the view, so the keyboard can do all that a pointer can.
import { ApiError } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { button, choices, field, fields, input, more, numberIn, numberInput, values } from "./forms.js";
import { notice, row, stack } from "./parts.js";
import { arrow, caption, stage, stroke } from "./stage.js";

const TOOLS = {
  region: ["Region", "Drag a rectangle over the froth to measure."],
  polygon: ["Polygon", "Click each corner of the froth to measure."],
  ruler: ["Ruler", "Drag along something of known length at the froth's surface, then enter its length."],
  lip: ["Lip arrow", "Drag in the direction in which the froth overflows."],
  card: ["Grey card", "Drag a rectangle inside a grey card that the froth's lamp lights. It corrects colour."],
};
const BOX = ["x", "y", "width", "height"];
// On the screen. Anything shorter is a slip of the hand.
const LEAST_DRAG_PX = 16;
const LEAST_SIDE_PX = 16;

const rectangle = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
const outlineOf = ({ region, polygon }) => (polygon?.length ? polygon : region && rectangle(region));

/**
 * Returns the `canvas` and its `settings` to place, `showPicture`, `load(view, ruler)` and `save(send)`.
 * `onedit()` hears each of the user's changes; `drawing()` gives all that `restore` needs to show them again.
 */
export function viewEditor(onedit = () => {}) {
  const picture = stage("The picture to draw the view on");
  const help = h("span.muted.grow", null, TOOLS.region[1]);
  const rulerLength = () => numberInput(null, { above: 0, onfocus: noteScale, oninput: scaleFromRuler });
  const [rulerMm, rulerPx] = [rulerLength(), rulerLength()];
  const positive = (name) => numberInput(name, { above: 0 });
  const whole = (name, min = 0) => numberInput(name, { min, max: 100000, step: 1 });
  const scale = positive("mm_per_px");
  const settings = h("div.stack", { oninput: typed },
    fields(field("Left (px)", whole("x")), field("Top (px)", whole("y")),
      field("Width (px)", whole("width", LEAST_SIDE_PX)), field("Height (px)", whole("height", LEAST_SIDE_PX))),
    fields(field("Ruler length (mm)", rulerMm), field("Ruler length (px)", rulerPx),
      field("Scale (mm/px)", scale, "Empty: lengths in pixels"),
      field("Lip direction (°)", numberInput("lip_deg", { min: -360, max: 360 }), "0 is right, 90 is down")),
    more("Polygon, grey card and air recovery",
      field("Polygon corners (px)", input("polygon", { placeholder: "10,10 200,10 120,150", pattern: "\\s*(\\d+,\\d+\\s*)*" })),
      field("Grey card: left, top, width, height (px)", input("reference_patch", { pattern: "\\s*(\\d+,\\s*){3}\\d+\\s*" })),
      fields(field("Lip length (mm)", positive("lip_length_mm")), field("Air rate (m³/h)", positive("air_rate_m3_h"))),
      field("Overflow height (mm)", positive("overflow_height_mm"))));
  let tool = "region";
  let [start, beforeDrag] = [null, null];
  let ruler = null;
  let earlierScale = "";
  // The picture on show, its size, and that of the one which a loaded view was drawn on.
  let shownSource = null;
  let shownSize = null;
  let drawnSize = null;
  let isSameScene = false;
  const otherSize = h("div.stack", { hidden: true });

  /** A view keeps the size that it was drawn on, and the picture is stretched to it. */
  function fitPicture() {
    const differs = Boolean(drawnSize && shownSize && `${drawnSize}` !== `${shownSize}`);
    picture.show(shownSource, shownSize && (drawnSize ?? shownSize));
    otherSize.hidden = !differs || isSameScene;
    if (differs) {
      fill(otherSize,
        notice(`This view was drawn on ${drawnSize.join(" × ")} px, but the picture is ${shownSize.join(" × ")} px.`),
        row(button("Same scene: rescale the view", () => { isSameScene = true; fitPicture(); onedit(); }),
          button("Start a new view", () => { load({}); onedit(); })));
    }
    redraw();
  }

  function load({ region, polygon, reference_patch, size_px, same_scene, ...rest }, keptRuler) {
    for (const control of settings.querySelectorAll("input")) control.value = "";
    [ruler, drawnSize, isSameScene] = [null, size_px ?? null, same_scene ?? false];
    set({ ...rest, ...box(region), polygon: polygon?.join(" "), reference_patch: reference_patch?.join(",") });
    showRuler(keptRuler);
    if (`${rulerScale()}` !== scale.value) showRuler(null); // the file has been given another scale
    fitPicture();
  }

  function showRuler(kept) {
    [ruler, rulerMm.value, rulerPx.value] = [kept?.ends ?? null, kept?.mm ?? "", kept?.px ?? ""];
  }

  const drawing = () => ({
    texts: Object.fromEntries([...settings.querySelectorAll("[name]")].map(({ name, value }) => [name, value])),
    ruler: { ends: ruler, mm: rulerMm.value, px: rulerPx.value },
    size: drawnSize ?? shownSize,
    isSameScene,
  });

  function restore(kept) {
    [drawnSize, isSameScene] = [kept.size, kept.isSameScene];
    showRuler(kept.ruler);
    set(kept.texts);
    fitPicture();
  }

  function set(changes) {
    for (const [name, value] of Object.entries(changes)) settings.querySelector(`[name=${name}]`).value = value ?? "";
    redraw();
  }

  const box = (region) => Object.fromEntries(BOX.map((name, i) => [name, region?.[i]]));
  const corners = (text) => [...(text ?? "").matchAll(/(\d+),(\d+)/g)].map(([, x, y]) => [+x, +y]);

  function view() {
    const { x, y, width, height, polygon, reference_patch, ...rest } = values(settings);
    const hasBox = [x, y, width, height].some((value) => value !== null);
    const [left, top] = [x ?? 0, y ?? 0];
    const [right, bottom] = picture.size ?? [];
    return {
      ...rest,
      region: hasBox ? [left, top, width ?? right - left, height ?? bottom - top] : null,
      polygon: polygon && corners(polygon),
      reference_patch: reference_patch && reference_patch.split(",").map(Number),
      size_px: drawnSize ?? shownSize,
      same_scene: isSameScene,
    };
  }

  /** Check the view against its picture, and pass it to `send`. */
  async function save(send) {
    const [drawn, { size }] = [view(), picture];
    if (size && outlineOf(drawn)?.some(([x, y]) => x > size[0] || y > size[1])) {
      throw new ApiError(`The view reaches outside the picture, which is ${size.join(" × ")} px.`);
    }
    if (drawn.polygon?.length < 3) throw new ApiError("A polygon needs at least three corners.", 400, ["polygon"]);
    if (drawn.reference_patch?.slice(2).some((side) => side < 4)) {
      throw new ApiError("The grey card must be at least 4 px wide and high.", 400, ["reference_patch"]);
    }
    return send(drawn);
  }

  function typed({ target }) {
    if (target.name === "mm_per_px") rulerMm.value = "";
    set(target.name === "polygon" ? box(null) : BOX.includes(target.name) ? { polygon: null } : {});
    onedit();
  }

  function rulerScale() {
    const ratio = numberIn(rulerMm) / numberIn(rulerPx);
    return ratio > 0 && Number.isFinite(ratio) ? Number(ratio.toPrecision(5)) : null;
  }

  function noteScale() {
    earlierScale = scale.value;
  }

  /** A length that is deleted digit by digit must not leave the scale of its first digit. */
  function scaleFromRuler() {
    set({ mm_per_px: rulerScale() ?? earlierScale });
  }

  function redraw() {
    if (!picture.size) return;
    const { size, unit } = picture;
    const { lip_deg, ...shown } = view();
    const outline = shown.region?.some(Number.isNaN) ? null : outlineOf(shown);
    const path = (points) => `M${points.join("L")}Z`;
    const points = outline ?? rectangle([0, 0, ...size]);
    const centre = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    const angle = (lip_deg * Math.PI) / 180;
    const along = (length) => [centre[0] + length * unit * Math.cos(angle), centre[1] + length * unit * Math.sin(angle)];
    picture.draw(
      outline?.length > 2 && svg("path", { class: "outside", d: path(rectangle([0, 0, ...size])) + path(outline) }),
      outline && stroke(path(outline)),
      shown.reference_patch?.length === 4 && stroke(path(rectangle(shown.reference_patch))),
      Number.isFinite(lip_deg) && [arrow(along(-7), along(7), unit), caption(along(11), "lip", unit)],
      ruler && [
        stroke(`M${ruler[0]}L${ruler[1]}`),
        caption([(ruler[0][0] + ruler[1][0]) / 2, (ruler[0][1] + ruler[1][1]) / 2 - 1.5 * unit],
          rulerMm.value ? `${rulerMm.value} mm` : `${rulerPx.value} px`, unit),
      ]);
  }

  function pointed(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.marks.getScreenCTM().inverse());
    return [point.x, point.y].map((value, axis) => Math.min(Math.max(value, 0), picture.size[axis]));
  }

  function drag(end) {
    const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
    if (Math.hypot(dx, dy) * picture.marks.getScreenCTM().a < LEAST_DRAG_PX) return;
    const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((i) => Math.round(pick(start[i], end[i]))));
    const dragged = [...low, high[0] - low[0], high[1] - low[1]];
    if (tool === "region") {
      set({ ...box(dragged), polygon: null });
    } else if (tool === "card") {
      set({ reference_patch: dragged.join(",") });
    } else if (tool === "lip") {
      set({ lip_deg: Math.round((Math.atan2(dy, dx) * 180) / Math.PI + 360) % 360 });
    } else if (tool === "ruler") {
      if (ruler && ruler[0] !== start) rulerMm.value = ""; // that was the length of something else
      ruler = [start, end];
      rulerPx.value = Math.hypot(dx, dy).toFixed(1);
      scaleFromRuler();
      redraw();
    }
  }

  picture.element.classList.add("drawing");
  picture.marks.onpointerdown = (event) => {
    if (!picture.size) return;
    start = pointed(event);
    beforeDrag = JSON.stringify(drawing());
    noteScale();
    picture.marks.setPointerCapture(event.pointerId);
    if (tool === "polygon") {
      set({ ...box(null), polygon: [...(view().polygon ?? []), start.map(Math.round)].join(" ") });
    }
  };
  picture.marks.onpointermove = (event) => start && drag(pointed(event));
  picture.marks.onlostpointercapture = () => {
    start = null;
    if (JSON.stringify(drawing()) !== beforeDrag) onedit();
    if (tool === "ruler" && ruler && !rulerMm.value) rulerMm.focus();
  };

  const tools = choices("Tool", Object.entries(TOOLS).map(([name, [text]]) => [name, text]), tool, (chosen) => {
    tool = chosen;
    fill(help, TOOLS[tool][1]);
  });
  const wholePicture = button("Whole picture", () => {
    set({ ...box(null), polygon: null });
    onedit();
  });
  return {
    canvas: stack(row(tools, help, wholePicture), otherSize, picture.element),
    settings,
    save,
    showPicture(source, size) {
      [shownSource, shownSize] = [source, size ?? shownSize];
      fitPicture();
    },
    load,
    drawing,
    restore,
  };
}

"""Accuracy of the bubble network, on outside data and on simulated truth.

python benchmarks/accuracy_bubbles.py
"""

import runpy
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import pandas as pd
from skimage import data

import frothscope
from frothscope.analysis import Meter
from frothscope.core import PRESETS, Clip, Flag, Frame, Image, Picture, View
from frothscope.imaging.segmentation import Survey, bubble_sizes, segment_bubbles
from frothscope.simulate import LOOKS, Foam, Scene, random_still, random_wall

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
#: The froth ends above these rows (model-labelled).
LIP_ROWS = {"f1111": 460, "f5231": 405, "f4111": 290}
PHOTOGRAPHS = ("brick", "grass", "gravel", "camera", "astronaut", "coffee", "moon", "page", "text")


def frames(video: Path) -> Iterator[Image]:
    with av.open(video) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def show(title: str, scores: dict[str, float]) -> None:
    print(f"{title}:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()), flush=True)


def reading(rgb: Image, view: View | None = None) -> tuple[dict[str, float], frozenset[Flag]]:
    meter = Meter(PRESETS["default"], view or View())
    found = meter.measure(Clip((Picture(Frame.of(rgb), meter.view),)))
    return dict(zip(meter.columns, found.values, strict=True)), found.flags


def against_outside_labels(folder: Path) -> None:
    score = runpy.run_path(str(SHARED / "tools/score.py"))
    boxes = pd.read_csv(DATA / "tracked/boxes.csv")
    frothscope.segment(DATA / "tracked/tracked.mp4", folder / "tracked", progress=False)
    show("tracked.mp4", score["bubbles"](folder / "tracked", boxes))
    for part in ("calibration", "test"):
        frothscope.segment(DATA / "frothseg" / part / "images", folder / part, progress=False)
        show(f"frothseg/{part}", score["masks"](folder / part, DATA / "frothseg" / part / "labels"))


def beside_a_lip(folder: Path) -> None:
    frothscope.segment(DATA / "lip", folder / "lip", progress=False)
    for path in sorted(DATA.glob("lip/*.jpg")):
        row, rgb = LIP_ROWS[path.name[:5]], np.asarray(cv2.imread(path, cv2.IMREAD_COLOR_RGB))
        labels = np.asarray(cv2.imread(folder / f"lip/{path.stem}.png", cv2.IMREAD_UNCHANGED))
        (whole, flags), (above, _) = reading(rgb), reading(rgb, View(region=(0, 0, 800, row)))
        print(
            f"{path.stem}: {(labels[row:] > 0).mean():.2%} outlined past the lip;",
            f"d32 {whole['d32_px']:.1f} px, and {above['d32_px']:.1f} above it;",
            *sorted(flags - {Flag.TOO_FEW_FRAMES, Flag.NO_FRAME_RATE}),
        )


def on_fine_froth() -> None:
    for region in (None, (100, 50, 900, 950)):
        found = frothscope.analyze(DATA / "fine/fine.mp4", view=View(region=region), progress=False)
        print(f"Fine froth, region {region}:")
        print(found[["time_s", "froth_pct", "bubble_cover_pct", "d32_px", "flags"]].round(1))


def across_resolutions() -> None:
    def d32_px(pictures: list[Image], zoom: float) -> float:
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        resized = (cv2.resize(p, None, fx=zoom, fy=zoom, interpolation=method) for p in pictures)
        return float(np.mean([bubble_sizes(segment_bubbles(p)).d32_px for p in resized])) / zoom

    videos = [DATA / "tracked/tracked.mp4", DATA / "compressed/compressed.avi"]
    changes = []
    for video in videos + sorted(DATA.glob("grades/*.mp4"))[::6]:
        pictures = list(islice(frames(video), 0, 26, 25))
        half, full, twice = (d32_px(pictures, zoom) for zoom in (0.5, 1, 2))
        changes.append([half / full - 1, twice / full - 1])
    half, twice = np.abs(changes).max(axis=0)
    print(f"Largest change of d32 in {len(changes)} real clips: half {half:.3f}, twice {twice:.3f}")


def against_simulated_truth() -> None:
    for diameter_px in (6, 9, 12, 16, 20, 30, 50, 80, 200):
        rows = []
        for seed, look in enumerate(LOOKS, 10):
            foam = Foam(diameter_px=diameter_px, finest=max(0.18, 4 / diameter_px))
            scene = Scene(foam=foam, look=look, burst_pct_s=0, seed=seed)
            found = reading(scene.rgb(0))[0]
            truth = bubble_sizes(scene.labels(0), least_diameter_px=found["least_diameter_px"])
            if np.isfinite(found["d32_px"]):
                rows.append(
                    {
                        "d32": found["d32_px"] / scene.d32_px(0) - 1,
                        "d50": found["d50_px"] / float(truth.by_number_px(0.5)) - 1,
                        "count": found["bubble_count"] / truth.count - 1,
                    }
                )
        errors = pd.DataFrame(rows)
        print(
            f"Simulated {diameter_px} px bubbles, {len(rows)} of {len(LOOKS)} looks with sizes:",
            *(f"{name} {errors[name].min():+.1%} to {errors[name].max():+.1%}" for name in errors),
            flush=True,
        )


def froth_or_not() -> None:
    kinds = ("grades", "tracked", "compressed")
    videos = [v for kind in kinds for v in DATA.glob(f"{kind}/*") if v.suffix != ".csv"]
    groups = {
        "real frames": (p for video in videos for p in islice(frames(video), 0, None, 25)),
        "frothseg/calibration": (cv2.imread(p) for p in DATA.glob("frothseg/calibration/images/*")),
        "simulated froth": (random_still(seed).rgb for seed in range(100)),
        "simulated walls": (random_wall(seed).rgb for seed in range(100)),
        "photographs of other things": (getattr(data, name)() for name in PHOTOGRAPHS),
    }
    for name, pictures in groups.items():
        verdicts = [Survey(picture).is_froth() for picture in pictures]
        print(f"Taken for froth, {name}: {sum(verdicts)} of {len(verdicts)}", flush=True)


if __name__ == "__main__":
    against_simulated_truth()
    if DATA.is_dir():
        with TemporaryDirectory() as scratch:
            against_outside_labels(Path(scratch))
            beside_a_lip(Path(scratch))
        on_fine_froth()
        across_resolutions()
        froth_or_not()
    else:
        print("The other checks need ../shared/data.")

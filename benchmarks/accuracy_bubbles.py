"""Accuracy of the bubble network, on outside data and on simulated truth.

python benchmarks/accuracy_bubbles.py
"""

import runpy
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from skimage import data

from frothscope.core import Image
from frothscope.imaging.segmentation import Survey, bubble_sizes, segment_bubbles
from frothscope.simulate import LOOKS, Foam, Scene, random_still, random_wall

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
PHOTOGRAPHS = ("brick", "grass", "gravel", "camera", "astronaut", "coffee", "moon", "page", "text")


def frames(video: Path) -> Iterator[Image]:
    with av.open(video) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def show(title: str, rows: list[dict[str, float]]) -> None:
    means = pd.DataFrame(rows).mean()
    print(
        f"{title} ({len(rows)}):", ", ".join(f"{k} {v:.3f}" for k, v in means.items()), flush=True
    )


def against_outside_labels() -> None:
    score = runpy.run_path(str(SHARED / "tools/score.py"))
    boxes = pd.read_csv(DATA / "tracked/boxes.csv").groupby("frame")
    rows = [
        score["box_scores"](segment_bubbles(rgb), truth[score["CORNERS"]].to_numpy())
        for (_, truth), rgb in zip(boxes, frames(DATA / "tracked/tracked.mp4"), strict=False)
    ]
    show("tracked.mp4, frames", rows)
    for part in ("calibration", "test"):
        folder = DATA / "frothseg" / part
        rows = [
            score["mask_scores"](
                segment_bubbles(np.asarray(cv2.imread(path, cv2.IMREAD_GRAYSCALE))),
                score["read_labels"](folder / "labels" / path.name),
            )
            for path in sorted(folder.glob("images/*.png"))
        ]
        show(f"frothseg/{part}, stills", rows)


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
    for diameter_px in (6, 12, 30, 80, 200):
        rows = []
        for seed, look in enumerate(LOOKS):
            foam = Foam(diameter_px=diameter_px, finest=max(0.18, 4 / diameter_px))
            scene = Scene(foam=foam, look=look, burst_pct_s=0, seed=seed)
            found, truth = (
                bubble_sizes(segment_bubbles(scene.rgb(0))),
                bubble_sizes(scene.labels(0)),
            )
            errors = {
                "d32": found.d32_px / truth.d32_px - 1,
                "d50": float(found.by_number_px(0.5) / truth.by_number_px(0.5)) - 1,
                "count": len(found.labels) / len(truth.labels) - 1,
            }
            rows.append(errors | {"|d32|": abs(errors["d32"])})
        show(f"Relative error, simulated {diameter_px} px bubbles, looks", rows)


def froth_or_not() -> None:
    videos = [video for suffix in ("mp4", "avi") for video in DATA.glob(f"*/*.{suffix}")]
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
        against_outside_labels()
        across_resolutions()
        froth_or_not()
    else:
        print("The other checks need ../shared/data.")

"""How well the mask keeps the values to the froth, and what it costs ordinary clips.

    python benchmarks/accuracy_mask.py [PART...]

The parts are intruders and ordinary; both by default. They read ../shared.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from frothscope import analyze
from frothscope.core import INTRUDING, Flag
from frothscope.imaging.segmentation import bubble_sizes, segment_bubbles
from frothscope.simulate import Dirt, Scraper, behind, write_video
from frothscope.sources import find_recordings

DATA = Path(__file__).resolve().parents[2] / "shared/data"
ROWS, COLUMNS, FRAMES, FPS = 480, 640, 13, 25
#: Real froth, and its step in pixels a frame.
FROTHS = {"clip02": (0, 2), "clip05": (4, -3), "clip09": (-5, 1), "clip20": (2, 6)}


def crossing(seconds: float, start_s: float, **looks: object) -> Scraper:
    return Scraper(period_s=1000, crossing_s=seconds, start_s=start_s, **looks)


#: Each covers a third of the view at most, so its values are to be given.
OBJECTS = {
    "paddle": crossing(2, -0.8, width=0.33, direction_deg=270),
    "dark paddle": crossing(8, -4, width=0.33, direction_deg=0, rgb=(70, 60, 55), wear=0.15),
    "resting paddle": crossing(900, -300, width=0.33, rgb=(200, 200, 190)),
    "quick blade": crossing(0.35, 0.08, width=0.25),
    "entering blade": crossing(1.2, 0.25, direction_deg=20, rgb=(120, 80, 50), wear=0.2),
    "rough plate": crossing(2.5, -1, direction_deg=180, rgb=(110, 110, 110), wear=0.3),
    "glove": crossing(2, -0.8, width=0.65, length=0.65, direction_deg=0, rgb=(230, 150, 40)),
    "grey glove": crossing(2, -0.8, width=0.5, length=0.5, direction_deg=200, rgb=(100, 100, 100)),
    "rod": crossing(1.5, -0.5, width=0.06, direction_deg=30, rgb=(30, 30, 30)),
    "dark ball": crossing(1.2, -0.4, width=0.25, length=0.3, direction_deg=180, rgb=(60, 60, 60)),
    "thin rod": crossing(1.5, -0.5, width=0.05, direction_deg=140, rgb=(50, 50, 50)),
    "mud": Dirt(cover=0.33, patch=0.5, seed=2),
}
DIRT = {
    "pale splashes": Dirt(cover=0.2, patch=0.15, rgb=(180, 175, 160), blur_px=4, seed=3),
    "spots": Dirt(cover=0.1, patch=0.06, seed=4),
    "few specks": Dirt(cover=0.03, patch=0.025, blur_px=0.7, seed=4),
    "white specks": Dirt(cover=0.15, patch=0.025, blur_px=0.7, rgb=(200, 200, 200), seed=5),
    "fine film": Dirt(cover=0.5, patch=0.04, opacity=0.3, seed=6),
    "broad film": Dirt(cover=0.4, patch=0.25, opacity=0.5, blur_px=3, seed=7),
}
LIMITS = {"speed %": 3, "stability": 0.05, "bursts %/s": 10, "grey %": 10, "d32 %": 10}


def sliding(name: str) -> list[np.ndarray]:
    """Return one real frame that slides past, with a sensor's noise."""
    rgb = next(find_recordings([DATA / f"grades/{name}.mp4"])[0].frames()).to_rgb()
    step, rng = np.array(FROTHS[name]), np.random.default_rng(0)
    corners = np.maximum(step, 0) * FRAMES - step * np.arange(FRAMES)[:, None]
    crops = (rgb[y : y + ROWS, x : x + COLUMNS] for x, y in corners)
    return [(c + rng.normal(0, 2, (ROWS, COLUMNS, 1))).clip(0, 255).astype(np.uint8) for c in crops]


def intruders(scratch: Path) -> None:
    """Errors against the froth in sight, as measured in the same frame without the intruder."""
    rows = []
    for froth, step in FROTHS.items():
        frames = sliding(froth)
        grey, labels = cv2.cvtColor(frames[0], cv2.COLOR_RGB2GRAY), segment_bubbles(frames[0])
        sizes = bubble_sizes(labels, are_round=True)
        diameters_px = np.zeros(labels.max() + 1)
        diameters_px[sizes.labels] = sizes.diameters_px
        for name, intruder in (OBJECTS | DIRT).items():
            hidden = (behind(rgb, [intruder], i / FPS) for i, rgb in enumerate(frames))
            video = write_video(scratch / "hidden.mp4", hidden, fps=FPS, crf=18)
            found = analyze(video, jobs=1, progress=False).iloc[0]
            layer = intruder.layer(grey.shape, 0)
            seen = layer[0] < 0.05 if layer else np.ones(grey.shape, bool)
            errors = (
                100 * (found.speed_px_s / FPS / np.hypot(*step) - 1),
                1 - found.stability,
                found.burst_area_pct_s,
                100 * (found.grey_mean / grey[seen].mean() - 1),
                100 * (found.d32_px / diameters_px[labels[seen & (labels > 0)]].mean() - 1),
            )
            rows.append((froth, name, *errors, found["flags"]))
    table = pd.DataFrame(rows, columns=["froth", "intruder", *LIMITS, "flags"])
    errors = table[list(LIMITS)].abs()
    table["wrong"], table["empty"] = (
        (errors > pd.Series(LIMITS)).any(axis=1),
        errors.isna().any(axis=1),
    )
    is_object = table.intruder.isin(list(OBJECTS))
    print(table[table.wrong | (table["empty"] & is_object)].round(2).to_string())
    print("within each limit:", (errors <= pd.Series(LIMITS))[is_object].sum().to_dict())
    for kind, own in (("one object", is_object), ("dirt", ~is_object)):
        counts = table[own][["wrong", "empty"]].sum().to_dict()
        print(f"{kind}: {own.sum()} clips, {counts}; worst {errors[own].max().round(2).to_dict()}")


def ordinary(scratch: Path) -> None:
    """The real clips' readings that lose a value, or are flagged by the mask."""
    videos = [*DATA.glob("grades/*.mp4"), *DATA.glob("tracked/*.mp4"), *DATA.glob("compressed/*")]
    table = analyze(sorted(videos), jobs=1, progress=False)
    masks = INTRUDING | {Flag.LITTLE_FROTH, Flag.NOT_FROTH, Flag.FINE_FROTH, Flag.WINDOW_FILM}
    flagged = table["flags"].map(lambda cell: bool(masks & set(cell.split())))
    touched = flagged | table.select_dtypes("number").isna().any(axis=1)
    print(table[touched][["source", "time_s", "froth_pct", "flags"]].to_string())
    print(f"{touched.sum()} of {len(table)} readings")


if __name__ == "__main__":
    for part in (intruders, ordinary):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{part.__name__}: {part.__doc__}")
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))

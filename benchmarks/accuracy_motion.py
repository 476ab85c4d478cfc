"""Accuracy of velocity, stability, burst rate, texture and the picture flags.

    python benchmarks/accuracy_motion.py [PART...]

The parts are tracked, shifts, fixtures, awkward, bursts, real, grades and speed; all by default.
All but `bursts` read ../shared, and `awkward` needs ffmpeg.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from frothscope.analysis import analyze
from frothscope.core import UNUSABLE, Clip, Frame, Measured, Picture, Recipe, View
from frothscope.measure import FAMILIES, picture_flags
from frothscope.simulate import Camera, Foam, Scene, write_video
from frothscope.sources import find_recordings

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA, TOOLS = SHARED / "data", SHARED / "tools"
TRACKED, COMPRESSED = DATA / "tracked/tracked.mp4", DATA / "compressed/compressed.avi"
REAL = [TRACKED, COMPRESSED, DATA / "grades/clip01.mp4", DATA / "grades/clip02.mp4"]
EVERYTHING = Recipe(bubbles="none", colour="none")
CHANGE = Recipe(bubbles="none", colour="none", texture=False)
VELOCITY = Recipe(bubbles="none", colour="none", texture=False, stability=False)
TEXTURE = Recipe(bubbles="none", colour="none", motion="none", stability=False)
XY = ["velocity_x_px_s", "velocity_y_px_s"]


def read(sources: object, recipe: Recipe, **options: object) -> pd.DataFrame:
    return analyze(sources, recipe=recipe, jobs=1, progress=False, **options)


def frames_of(path: Path, count: int) -> list[Frame]:
    return list(islice(find_recordings([path])[0].frames(fps=None), count))


def clip_of(pictures: Iterable[np.ndarray], fps: float = 25) -> Clip:
    frames = (
        Frame.of(np.rint(rgb).clip(0, 255).astype(np.uint8), index=i, time_us=round(i * 1e6 / fps))
        for i, rgb in enumerate(pictures)
    )
    return Clip(tuple(Picture(frame, View()) for frame in frames))


def measured(family: str, clip: Clip) -> Measured:
    if voiding := picture_flags(clip, EVERYTHING) & FAMILIES[family].VOIDED_BY:
        return Measured(flags=voiding)
    return FAMILIES[family].measure(clip, EVERYTHING, View())


def moved(rgb: np.ndarray, shift_px: np.ndarray) -> np.ndarray:
    matrix = np.c_[np.eye(2), shift_px]
    return cv2.warpAffine(
        rgb.astype(np.float32), matrix, rgb.shape[1::-1], borderMode=cv2.BORDER_REFLECT
    )


def error_pct(clip: Clip, shift_px: np.ndarray) -> str:
    found = measured("motion", clip)
    if not found.values:
        return ",".join(found.flags)
    error = np.array([found.values[name] for name in XY]) / 25 - shift_px
    return f"{100 * np.hypot(*error) / np.hypot(*shift_px):.2f}"


def tracked(scratch: Path) -> None:
    """Velocity per frame against the publisher's tracks, also with the region moved."""
    boxes = DATA / "tracked/boxes.csv"
    command = [sys.executable, TOOLS / "score.py", "velocity", scratch / "tracked.csv", boxes]
    for corner in ((150, 80), (153, 80), (150, 83), (147, 78), (155, 84)):
        table = read(TRACKED, VELOCITY, view=View(region=(*corner, 550, 400)), per_frame=True)
        table.to_csv(scratch / "tracked.csv")
        scores = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        print(corner, scores, end="")


def shifts(scratch: Path) -> None:
    """Error in % for a real frame shifted by a known step, the worst of three directions."""
    table = {}
    for path in REAL:
        rgb = frames_of(path, 4)[-1].to_rgb()
        steps_px = [0.2, 0.5, 1, 1.7, 3.3, 10, 40] + [
            rgb.shape[1] * s for s in (0.2, 0.3, 0.5, 0.7)
        ]
        table[path.name] = [
            max(
                error_pct(clip_of([rgb, moved(rgb, step * way)]), step * way)
                for way in np.array([(1, 0), (0, -1), (-0.8, 0.6)])
            )
            for step in steps_px
        ]
    print(pd.DataFrame(table, [*steps_px[:7], "width/5", "0.3", "0.5", "0.7"]).T.to_string())


def fixtures(scratch: Path) -> None:
    """Error in % with part of the picture fixed, for one step and for half a second."""
    rgb, wall = frames_of(REAL[3], 1)[0].to_rgb(), frames_of(REAL[2], 1)[0].to_rgb()[::-1]
    rng = np.random.default_rng(0)
    x = np.broadcast_to(np.linspace(0, 1, rgb.shape[1]), rgb.shape[:2])
    specks = cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 4)
    covers = {
        "patterned wall 30 %": (x < 0.3, wall),
        "patterned wall 75 %": (x < 0.75, wall),
        "plain wall 60 %": (x < 0.6, 110),
        "dirt 15 %": (specks > specks.std(), 30),
        "clear dirt": (0.4 * (specks > 0), 60),
        "glare": (np.exp(-(((x - 0.5) / 0.15) ** 2)), 400),
    }
    table = {}
    for (name, (cover, fixed)), step, count in product(covers.items(), (0.3, 1.5, 6, 40), (2, 13)):
        shift_px, share = step * np.array([0.6, 0.8]), cover[..., None].astype(np.float32)
        noise = (rng.normal(0, 2, (*x.shape, 1)).astype(np.float32) for _ in range(count))
        clip = clip_of(
            moved(rgb, i * shift_px) * (1 - share) + fixed * share + grain
            for i, grain in enumerate(noise)
        )
        if count * step < 200:
            table.setdefault(f"{step} px x {count - 1}", {})[name] = error_pct(clip, shift_px)
    print(pd.DataFrame(table).to_string())


def awkward(scratch: Path) -> None:
    """The awkward files' worst error in %, and the readings without a velocity."""
    subprocess.run([sys.executable, TOOLS / "awkward_videos.py", scratch / "awkward"], check=True)
    manifest = pd.read_csv(scratch / "awkward/manifest.csv").query("expected != 'error'")
    for per_frame in (False, True):
        tables = [
            read(
                scratch / "awkward" / case.file,
                CHANGE,
                per_frame=per_frame,
                fps=case.fps if case.expected == "need_fps" else None,
            )
            for case in manifest.itertuples()
        ]
        table = pd.concat(tables)
        table["error"] = np.hypot(*(table[XY].to_numpy() - (50, -25)).T) / np.hypot(50, 25) * 100
        print("per frame" if per_frame else "per second")
        print(table.groupby("source").error.agg(["mean", "max"]).nlargest(5, "max").round(2))
        print(table[table.error.isna() & (table.frame > 0)].groupby(["source", "flags"]).size())


def bursts(scratch: Path) -> None:
    """Simulated H.264 video: burst rate as a ratio to the truth, and stability."""
    usual = {"diameter": 40, "rate": 15, "look": "metallic", "fps": 25, "exposure": 1.0}
    variants = {
        "diameter": (12, 20, 80, 140),
        "rate": (0, 3, 15, 60),
        "look": ("coal", "pale", "watery"),
        "fps": (10, 60),
        "exposure": (0.75, 1.25),
    }
    for key, choices in variants.items():
        for choice in choices:
            case = usual | {key: choice}
            scene = Scene(
                foam=Foam(diameter_px=case["diameter"]),
                look=case["look"],
                camera=Camera(exposure=case["exposure"]),
                velocity_px_s=(-20, 60),
                burst_pct_s=case["rate"],
                seed=100,
            )
            fps, seconds = case["fps"], 8 if case["diameter"] > 50 or case["rate"] == 3 else 4
            frames = scene.frames(fps=fps, count=fps * seconds)
            table = read(write_video(scratch / "sim.mp4", frames, fps=fps), CHANGE, every_s=0.5)
            truth = 100 * np.mean([2 * scene.burst_share(t, t + 0.5) for t in table.time_s])
            rate = table.burst_area_pct_s.mean(skipna=False)
            print(
                f"{key} {choice}: {rate:.1f} for {truth:.1f} %/s, "
                f"ratio {rate / (truth or np.nan):.2f}, stability {table.stability.mean():.3f}"
            )


def real(scratch: Path) -> None:
    """Values, flags and losses on the real clips; stability of rigid motion with noise."""
    table = read([*sorted(DATA.glob("grades/*.mp4")), TRACKED, COMPRESSED], EVERYTHING)
    table["set"] = table.source.str.replace(r"clip\d+", "grades", regex=True)
    shown = ["speed_px_s", "stability", "burst_area_pct_s", "sharpness", "glare_pct"]
    print(table.groupby("set")[shown].quantile([0.05, 0.5, 0.95]).round(2).to_string())
    lost = table[[*shown, "texture_contrast"]].isna()
    print(f"{lost.any(axis=1).sum()} of {len(table)} readings lose a value:", lost.sum().to_dict())
    print(table.groupby(["set", "flags"], dropna=False).size().to_string())
    rng = np.random.default_rng(0)
    for path in REAL:
        rgb = frames_of(path, 1)[0].to_rgb()
        clip = clip_of(
            moved(rgb, np.array([2.3, 3.1]) * i) + rng.normal(0, 5, (*rgb.shape[:2], 1))
            for i in range(6)
        )
        dimmed = picture_flags(clip_of([rgb / 2])) & UNUSABLE
        print(path.name, "rigid, noise 5:", dict(measured("stability", clip).values), *dimmed)


def grades(scratch: Path) -> None:
    """Accuracy in % from texture alone, with the exposure changed and the clips encoded again."""
    sheet = pd.read_csv(next(DATA.glob("grades/*.csv")))
    exposures = {}
    for gain in (1, 0.75, 1.25):
        paths = [DATA / "grades" / name for name in sheet.video]
        if gain != 1:
            paths = [write_video(scratch / p.name, exposed(p, gain), crf=23) for p in paths]
        table = read(paths, TEXTURE).groupby("source").first().loc[sheet.video]
        exposures[gain] = table.filter(like="texture_").to_numpy()
    for gain in (0.75, 1.25):
        drift = (exposures[gain] - exposures[1]) / exposures[1].std(axis=0)
        print(f"exposure x {gain}: values move by {np.sqrt(np.mean(drift**2)):.2f} of their spread")
    order, classes = sheet.recording_order.to_numpy(), sheet.grade.to_numpy(str)
    splits = {
        "last 5": [order >= 15],
        "last 7": [order >= 13],
        "four blocks": [order // 5 == block for block in range(4)],
    }
    models = [
        RidgeClassifier(10),
        LogisticRegression(),
        SVC(C=5),
        ExtraTreesClassifier(random_state=0),
    ]
    for model, (name, folds) in product(models, splits.items()):
        right = {gain: [] for gain in exposures}
        for held in folds:
            fitted = make_pipeline(StandardScaler(), model).fit(exposures[1][~held], classes[~held])
            for gain, values in exposures.items():
                right[gain].extend(fitted.predict(values[held]) == classes[held])
        print(
            type(model).__name__,
            name,
            {g: round(100 * float(np.mean(r)), 1) for g, r in right.items()},
        )


def exposed(path: Path, gain: float) -> Iterator[np.ndarray]:
    return (cv2.convertScaleAbs(frame.to_rgb(), alpha=gain) for frame in frames_of(path, 13))


def speed(scratch: Path) -> None:
    """CPU milliseconds for half a second of 1080p, and Farneback's for the same frames."""
    rgbs = [cv2.resize(frame.to_rgb(), (1920, 1080)) for frame in frames_of(TRACKED, 28)[15:]]
    greys = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in rgbs]
    started = time.process_time()
    cv2.calcOpticalFlowFarneback(*greys[:2], None, 0.5, 3, 25, 3, 7, 1.5, 0)
    print(f"Farneback: {12e3 * (time.process_time() - started):.0f}")
    for _ in ("warm", "timed"):
        clip, spent = clip_of(rgbs), {}
        for picture in clip.pictures:
            _ = picture.luma, clip.still.grey
        for family in ("quality", "motion", "stability", "texture"):
            started = time.process_time()
            measured(family, clip)
            spent[family] = round(1e3 * (time.process_time() - started))
    print(spent)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = [tracked, shifts, fixtures, awkward, bursts, real, grades, speed]
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{part.__name__}: {part.__doc__}")
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))

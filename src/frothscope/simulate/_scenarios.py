"""The two papers' experiments, simulated: a folder of videos, and a sheet that labels them."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError, PathLike, parallel_map, progress_bar
from frothscope.simulate._intruders import Intruder, Scraper, behind
from frothscope.simulate._scene import Scene, named_look
from frothscope.simulate._settings import LOOKS, Camera, Foam, Look
from frothscope.simulate._sheets import ASSAY_NOISE_PCT, write_sheet
from frothscope.simulate._video import write_video

FROTHER_UL = (28.98, 33.12, 37.26, 41.41, 45.55)
COLLECTOR_UL = (110.63, 119.85, 129.07, 138.29, 147.51)
YIELD_NOISE_PCT = 0.8
_AGEING_TIME_S = 6.0
_SCRAPER = Scraper(period_s=3.3, crossing_s=0.7, width=0.2)

_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Cell:
    """The state of a flotation cell. Lengths are for a picture whose shorter side is 480 px."""

    foam: Foam
    look: Look
    speed_px_s: float
    burst_pct_s: float
    defocus_px: float = 0.0
    exposure: float = 1.0
    #: As the coal floats off, the froth grows coarser and paler, in the end by this share.
    ageing: float = 0.0
    intruders: tuple[Intruder, ...] = ()


@dataclass(frozen=True)
class _Test:
    video: str
    cell: _Cell
    labels: dict[str, object]


_METALLIC = LOOKS["metallic"]
_CONDITIONS = {
    "normal": _Cell(
        Foam(diameter_px=58, spread=0.18, cover=1.3, squeeze=0.3, finest=0.25),
        replace(_METALLIC, crease=0.3, baldness=0.05, mottle=0.0, riders=0.5),
        speed_px_s=55,
        burst_pct_s=4,
    ),
    "underloaded": _Cell(
        Foam(diameter_px=95, spread=0.4, cover=1.5, squeeze=0.42, finest=0.2),
        replace(
            _METALLIC, sheen=0.2, roundness=0.1, crease=-0.3, baldness=0.55, mottle=0.5, grain=0.05
        ),
        speed_px_s=130,
        burst_pct_s=8,
    ),
    "overloaded": _Cell(
        Foam(diameter_px=100, spread=0.55, irregularity=0.24, finest=0.14),
        replace(_METALLIC, tint=(1.1, 1.0, 0.9), brightness=0.37, baldness=0.0, riders=7.0),
        speed_px_s=45,
        burst_pct_s=28,
    ),
    "collapsing": _Cell(
        Foam(diameter_px=50, spread=0.75, cover=0.5, finest=1.0, clustering=0.9),
        replace(_METALLIC, baldness=0.5, pulp=0.85, pulp_gloss=0.7),
        speed_px_s=30,
        burst_pct_s=55,
    ),
    "viscous": _Cell(
        Foam(diameter_px=40, spread=0.45, cover=0.7, irregularity=0.28, stretch=0.4, swell=0.3),
        replace(_METALLIC, sheen=0.25, sheen_width=0.5, fillet_px=1.6, shadow=0.45, grain=0.08),
        speed_px_s=14,
        burst_pct_s=18,
    ),
    "sunken": _Cell(
        Foam(diameter_px=46, spread=0.3),
        replace(_METALLIC, brightness=0.28),
        speed_px_s=22,
        burst_pct_s=5,
        defocus_px=4.0,
    ),
}
#: The condition paper's six working conditions, in its order.
CONDITIONS = tuple(_CONDITIONS)


def write_campaign(
    folder: PathLike,
    *,
    seed: int = 0,
    size_px: tuple[int, int] = (640, 480),
    duration_s: float = 4.0,
    fps: float = 25.0,
    look: Look | str = "coal",
    progress: bool = False,
) -> Path:
    """Write the ash paper's 25 tests, five doses of frother by five of collector.

    As the paper observed, lower ash goes with darker froth and smaller bubbles. But the feed varies
    from test to test, the lamp drifts, a scraper passes, and the froth ages, so that neither the
    doses nor any one quantity tells the ash.

    Returns
    -------
    Path
        `assays.csv`, beside the videos. `ash_pct` and `yield_pct` are the laboratory's values, with
        their noise; the columns that start with `true_` are what the simulator knows.
    """
    rng = np.random.default_rng(seed)
    ore = named_look(look)
    doses_ul = np.array(list(product(FROTHER_UL, COLLECTOR_UL)))
    frother, collector = np.array(list(product(np.linspace(-1, 1, 5), repeat=2))).T
    dosed = 0.42 * collector - 0.3 * frother + 0.12 * (frother * collector + collector**2 - 0.5)
    feed_ash, slimes, air = _unrelated(rng, [frother, collector, dosed], count=3)
    excess = dosed + 0.33 * feed_ash
    yield_pct = 72 + 5 * collector + 3 * frother - 2.5 * collector**2 - 1.5 * frother**2
    yield_pct += 1.2 * air - 1.2 * feed_ash
    # Slimes make the froth paler and finer; ash makes it paler and coarser.
    paleness = np.exp(0.2 * excess + 0.12 * slimes)
    coarseness = np.exp(0.26 * excess - 0.165 * slimes)
    lamp = np.exp(0.04 * np.sin(np.linspace(0, 9, len(doses_ul)) + rng.uniform(0, 2 * np.pi)))
    tests = []
    for i, (frother_ul, collector_ul) in enumerate(doses_ul):
        wetness = rng.lognormal(0, 0.05)
        cell = _Cell(
            Foam(
                diameter_px=42 * coarseness[i] * rng.lognormal(0, 0.015),
                spread=rng.normal(0.35, 0.015),
                finest=0.25,
            ),
            replace(
                ore,
                brightness=ore.brightness * paleness[i],
                sheen=ore.sheen * paleness[i],
                lamps=tuple(replace(one, width=one.width * wetness) for one in ore.lamps),
            ),
            speed_px_s=50 * np.exp(0.03 * (yield_pct[i] - 70) + rng.normal(0, 0.13)),
            burst_pct_s=6 * np.exp(-0.3 * frother[i] + rng.normal(0, 0.1)),
            exposure=lamp[i],
            ageing=rng.uniform(0.1, 0.2),
            intruders=(replace(_SCRAPER, start_s=rng.uniform(0.6, 2.6)),),
        )
        labels: dict[str, object] = {
            "frother_ul": frother_ul,
            "collector_ul": collector_ul,
            "ash_pct": round(8 + excess[i] + rng.normal(0, ASSAY_NOISE_PCT), 2),
            "yield_pct": round(yield_pct[i] + rng.normal(0, YIELD_NOISE_PCT), 1),
            "true_ash_pct": round(8 + excess[i], 3),
            "true_yield_pct": round(yield_pct[i], 2),
            "true_lamp": round(lamp[i], 3),
        }
        tests.append(_Test(f"test{i + 1:02d}.mp4", cell, labels))
    return _film(Path(folder) / "assays.csv", tests, rng, size_px, duration_s, fps, progress)


def _unrelated(rng: np.random.Generator, to: list[_Floats], *, count: int) -> _Floats:
    """Draw standard scores that are uncorrelated with `to` and with each other.

    Among 25 tests, chance alone would make some seeds' campaigns easy.
    """
    size = len(to[0])
    columns = np.column_stack([np.ones(size), *to, rng.normal(size=(size, count))])
    return np.linalg.qr(columns)[0][:, -count:].T * np.sqrt(size)


def write_conditions(
    folder: PathLike,
    *,
    seed: int = 0,
    clips_per_condition: int = 5,
    size_px: tuple[int, int] = (320, 240),
    duration_s: float = 0.6,
    fps: float = 25.0,
    progress: bool = False,
) -> Path:
    """Write clips of each of `CONDITIONS`, no two with the same sizes, speed or lighting.

    Returns
    -------
    Path
        `conditions.csv`, beside the videos, with each one's `condition` and `true_` values.
    """
    rng = np.random.default_rng(seed)

    def varied(value: float, strength: float) -> float:
        return value * rng.lognormal(0, strength)

    tests = []
    for (name, cell), number in product(_CONDITIONS.items(), range(1, clips_per_condition + 1)):
        foam, look = cell.foam, cell.look
        lamp = replace(look.lamps[0], offset=(rng.normal(0, 0.04), rng.normal(-0.1, 0.04)))
        clip = _Cell(
            replace(
                foam, diameter_px=varied(foam.diameter_px, 0.12), spread=varied(foam.spread, 0.12)
            ),
            replace(
                look,
                brightness=varied(look.brightness, 0.1),
                sheen=varied(look.sheen, 0.12),
                grain=varied(look.grain, 0.2),
                lamps=(lamp,),
            ),
            speed_px_s=varied(cell.speed_px_s, 0.25),
            burst_pct_s=varied(cell.burst_pct_s, 0.25),
            defocus_px=varied(cell.defocus_px, 0.15),
        )
        tests.append(_Test(f"{name}{number:02d}.mp4", clip, {"condition": name}))
    return _film(Path(folder) / "conditions.csv", tests, rng, size_px, duration_s, fps, progress)


def _film(
    sheet: Path,
    tests: list[_Test],
    rng: np.random.Generator,
    size_px: tuple[int, int],
    duration_s: float,
    fps: float,
    progress: bool,
) -> Path:
    if not (tests and 0 < fps < np.inf and 0.5 < duration_s * fps < np.inf):
        raise InputError("A simulation needs at least one clip, of at least one frame.")
    count, zoom = round(duration_s * fps), min(size_px) / 480

    def film(job: tuple[_Test, np.random.Generator]) -> dict[str, object]:
        test, own = job
        cell, heading = test.cell, np.radians(own.normal(90, 8))
        speed_px_s = cell.speed_px_s * zoom
        scene = Scene(
            size_px,
            foam=replace(cell.foam, diameter_px=max(cell.foam.diameter_px * zoom, 3)),
            look=cell.look,
            camera=Camera(
                exposure=cell.exposure,
                defocus_px=float(np.hypot(0.6, cell.defocus_px * zoom)),
                uneven=0.01,
            ),
            velocity_px_s=(speed_px_s * np.cos(heading), speed_px_s * np.sin(heading)),
            burst_pct_s=cell.burst_pct_s,
            seed=int(own.integers(2**62)),
        )
        times_s = np.arange(count) / fps
        growths = 1 + cell.ageing * (1 - np.exp(-times_s / _AGEING_TIME_S))
        frames = (
            behind(_aged(scene.rgb(time_s), growth), cell.intruders, time_s)
            for time_s, growth in zip(times_s.tolist(), growths, strict=True)
        )
        write_video(sheet.with_name(test.video), frames, fps=fps, crf=23)
        return {
            "video": test.video,
            **test.labels,
            "true_d32_px": round(scene.d32_px(duration_s / 2) * growths[count // 2], 2),
            "true_speed_px_s": round(speed_px_s, 2),
            "true_burst_area_pct_s": round(100 * scene.burst_share(0, duration_s) / duration_s, 2),
        }

    rows = []
    with progress_bar("Simulating", total=len(tests), unit="video", show=progress) as bar:
        for row in parallel_map(film, zip(tests, rng.spawn(len(tests)), strict=True)):
            rows.append(row)
            bar.update()
    return write_sheet(sheet, rows)


def _aged(rgb: Image, growth: float) -> Image:
    """Enlarge the froth about the middle of the picture, and lighten all but its reflections."""
    if growth == 1:
        return rgb
    height, width = rgb.shape[:2]
    enlarge = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, growth)
    level = np.arange(256) / 255
    table = 255 * level * (1 + (growth - 1) * (1 - level**2))
    larger = cv2.warpAffine(
        rgb, enlarge, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(cv2.LUT(larger, table.round().astype(np.uint8)), np.uint8)

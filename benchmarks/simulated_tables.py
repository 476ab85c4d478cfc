"""Simulated tables as users have them: a plant's readings, assays and tags, and a campaign's.

The columns, the set-up cell and the writer are those of `analyze`. The values are those of one
simulated reading, which a few slow causes, the lamp and noise move about.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import frothscope
from frothscope.analysis import quantities
from frothscope.simulate import Scene, write_video
from frothscope.tables import write_table

PERIOD_S, READINGS_PER_ASSAY, CAUSES, TAGS = 5, 125, 5, 8
START = pd.Timestamp("2026-03-01T00:00+08:00")
VIEW = frothscope.View(mm_per_px=0.2, lip_deg=90)
#: Each flag's share of the readings, and the columns that it empties.
FLAGS = {"passing_object": (0.02, "^$"), "no_match": (0.01, "_s$|stabil"), "dark": (0.005, ".")}


def plant(folder: Path, rows: int, *, cameras: int = 1) -> Path:
    """Write readings.csv, readings.parquet, assays.csv and tags.csv into `folder`, once."""
    if (folder / "tags.csv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng, each = np.random.default_rng(0), rows // cameras
    times = START + pd.to_timedelta(np.arange(each) * PERIOD_S, "s")
    causes = _wandering(rng, each, CAUSES + 1)
    one = _one_reading(folder)
    readings = pd.concat(
        [_readings(one, times, causes, rng, f"rougher-{n + 1}") for n in range(cameras)]
    )
    if cameras > 1:  # as the history's export
        readings.insert(0, "camera", readings["source"])
    for suffix in ("csv", "parquet"):
        write_table(readings, folder / f"readings.{suffix}")

    sampled = np.arange(READINGS_PER_ASSAY // 2, each, READINGS_PER_ASSAY)
    first, second, third = causes[sampled, :3].T
    ash = 9 + 0.8 * first + np.tanh(2 * second) + 0.3 * first * third
    assays = pd.DataFrame({"time": times[sampled], "ash_pct": rng.normal(ash, 0.3).round(2)})
    assays["condition"] = pd.cut(ash, 4, labels=["dry", "normal", "wet", "runny"]).astype(str)
    write_table(assays, folder / "assays.csv")

    minutes = slice(None, None, 60 // PERIOD_S)
    tags = causes[minutes, :CAUSES] @ rng.normal(size=(CAUSES, TAGS))
    table = pd.DataFrame(rng.normal(100 + 3 * tags, 3).round(2)).add_prefix("tag_")
    table.insert(0, "time", times[minutes])
    write_table(table, folder / "tags.csv")
    return folder


def campaign(folder: Path, tests: int) -> Path:
    """Write readings.csv, doses.csv and concentrates.csv for tests of five minutes, once."""
    if (folder / "concentrates.csv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows, one = np.random.default_rng(0), 300 // PERIOD_S, _one_reading(folder)
    names = [f"test{n:03d}.mp4" for n in range(tests)]
    frother, collector = (np.arange(tests) // step % 5 for step in (1, 5))
    parts = []
    for n, name in enumerate(names):
        times = START + pd.to_timedelta(3600 * n + np.arange(rows) * PERIOD_S, "s")
        causes = rng.normal([frother[n] / 2, collector[n] / 2, 0, 0, 0, 0], 0.3, (rows, CAUSES + 1))
        parts.append(_readings(one, times, causes, np.random.default_rng(0), name))
    write_table(pd.concat(parts), folder / "readings.csv")
    ash = rng.normal(6.5 + 0.3 * frother + 0.5 * collector, 0.1).round(2)
    doses = {"video": names, "frother_ul": 10 + 5 * frother, "collector_ul": 40 + 20 * collector}
    yields = rng.normal(60 + 9 * np.sqrt(frother + collector), 1).round(1)
    write_table(pd.DataFrame(doses | {"ash_pct": ash, "yield_pct": yields}), folder / "doses.csv")
    spans = pd.DataFrame({"start_s": [0, 30, 60, 150], "end_s": [30, 60, 150, 300]})
    concentrates = pd.DataFrame({"video": names}).merge(spans, how="cross")
    concentrates["mass_g"] = rng.uniform(10, 40, len(concentrates)).round(1)
    write_table(concentrates, folder / "concentrates.csv")
    return folder


def _one_reading(folder: Path) -> pd.Series:
    with TemporaryDirectory(dir=folder) as scratch:
        video = write_video(Path(scratch, "scene.mp4"), Scene((640, 480)).frames(count=25))
        return frothscope.analyze(video, view=VIEW, every_s=PERIOD_S, progress=False).iloc[0]


def _wandering(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """Return series of unit variance, which forget their past in about an hour."""
    kept = np.exp(-PERIOD_S / 3600)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=(rows, columns)), axis=0)


def _readings(
    one: pd.Series,
    times: pd.DatetimeIndex,
    causes: np.ndarray,
    rng: np.random.Generator,
    source: str,
) -> pd.DataFrame:
    rows, measured = len(times), quantities(frothscope.Recipe(), VIEW)
    shares = [share for share, _ in FLAGS.values()]
    flags = rng.choice([*FLAGS, ""], rows, p=[*shares, 1 - sum(shares)])
    values = {}
    for quantity in measured:
        effects = np.r_[rng.normal(0, 0.5, CAUSES), quantity.follows_exposure]
        usual = np.nan_to_num(one[quantity.name]) or 1
        values[quantity.name] = usual * np.exp(0.05 * rng.normal(causes @ effects))
    numbers = pd.DataFrame(values).round({"bubble_count": 0, "grey_median": 0})
    for flag, (_, emptied) in FLAGS.items():
        numbers.loc[flags == flag, numbers.filter(regex=emptied).columns] = np.nan
    places = {
        "source": source,
        "recipe": one["recipe"],
        "frame": np.arange(rows) * 25 * PERIOD_S,
        "time_s": np.arange(rows) * float(PERIOD_S),
        "timestamp": [time.isoformat(timespec="milliseconds") for time in times],
        "flags": flags,
    }
    return pd.DataFrame(places).join(numbers).assign(setup=one["setup"])

"""Recordings to a table of readings."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from frothscope.analysis._meter import Meter, Reading, band_network
from frothscope.analysis._walk import Visit, Walk
from frothscope.core import InputError, PathLike, Recipe, Setup, View, load_recipe
from frothscope.descriptors import BandNetwork
from frothscope.sources import Recording, find_recordings

Sources = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class SourceOptions:
    """What a user knows about recordings that the files do not say, and how to work on them."""

    fps: float | None = None
    start: datetime | None = None
    name_time: str | None = None
    jobs: int | None = None
    progress: bool = False

    def find(self, sources: Sources, *, separate_stills: bool = False) -> list[Recording]:
        paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        return find_recordings(
            paths, separate_stills=separate_stills, start=self.start, name_time=self.name_time
        )

    def walk(self, recordings: Sequence[Recording], setup: Setup) -> Walk:
        return Walk(recordings, setup, self.fps, self.jobs, self.progress)


def analyze(
    sources: Sources,
    *,
    view: View | None = None,
    recipe: Recipe | PathLike = "default",
    every_s: float | None = None,
    per_frame: bool = False,
    fps: float | None = None,
    start: datetime | None = None,
    name_time: str | None = None,
    weights: PathLike | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Measure the froth in videos or stills.

    Parameters
    ----------
    sources : path or sequence of paths
        Videos, stills, folders of videos, or folders of stills that are one recording each.
    view : View, optional
        The measured area, its scale and the direction of the lip.
    recipe : str, path or Recipe
        `default`, `ash-paper`, `condition-paper`, or a TOML file.
    every_s : float, optional
        One reading per period; 1 s by default.
    per_frame : bool
        One reading per frame instead.
    fps : float, optional
        Frame rate, where the source has none or a wrong one.
    start : datetime, optional
        When the recording began.
    name_time : str, optional
        A `strptime` pattern that finds the start in each file's name.
    weights : path, optional
        A folder with VGG16's `model.safetensors`, in place of a download.
    jobs : int, optional
        Cores to use; all by default.
    progress : bool
        Show a bar, if standard error is a terminal.

    Returns
    -------
    DataFrame
        One row per reading. A value that could not be measured is NaN, and `flags` says why.
        `attrs["failures"]` gives the reason for each recording that failed or was cut short.
    """
    setup = Setup(
        recipe=load_recipe(recipe), view=view or View(), every_s=period_s(every_s, per_frame)
    )
    options = SourceOptions(fps, start, name_time, jobs, progress)
    recordings = options.find(sources)
    return measure_recordings(recordings, setup, band_network(setup.recipe, weights), options)


def period_s(
    every_s: float | None, per_frame: bool, *, default: float | None = 1.0
) -> float | None:
    """Return the period that two options name between them; None is per frame."""
    if per_frame and every_s is not None:
        raise InputError("Give either --every or --per-frame, not both.")
    return None if per_frame else default if every_s is None else every_s


def measure_recordings(
    recordings: Sequence[Recording],
    setup: Setup,
    network: BandNetwork | None,
    options: SourceOptions,
) -> pd.DataFrame:
    """Return the readings of recordings that are already found."""
    meter = Meter(setup.recipe, setup.view, network)
    walk = options.walk(recordings, setup)
    return readings_table(walk.visit(lambda _, clip: meter.measure(clip), "Measuring"), meter, walk)


def readings_table(visits: Iterable[Visit[Reading]], meter: Meter, walk: Walk) -> pd.DataFrame:
    """Lay readings out as the table that users see."""
    rows = list(visits)
    places = {
        "source": [row.source for row in rows],
        "recipe": meter.label,
        "frame": [row.frame for row in rows],
        "time_s": [np.nan if row.time_us is None else row.time_us / 1e6 for row in rows],
        "timestamp": pd.array([_timestamp(row) for row in rows], dtype="str"),
        "flags": [" ".join(sorted(row.file_flags | row.result.flags)) for row in rows],
    }
    parts = [
        pd.DataFrame(places),
        pd.DataFrame(np.stack([row.result.values for row in rows]), columns=meter.columns),
        pd.DataFrame(
            np.stack([row.result.descriptors for row in rows]), columns=meter.descriptor_columns
        ),
        pd.DataFrame({"setup": [walk.setup.to_cell()] * len(rows)}),
    ]
    table = pd.concat(parts, axis=1)
    table.attrs["failures"] = dict(walk.failures)
    return table


def _timestamp(visit: Visit[Reading]) -> str | None:
    if visit.start is None or (visit.time_us is None and visit.frame > 0):
        return None
    moment = visit.start + timedelta(microseconds=visit.time_us or 0)
    return moment.isoformat(timespec="milliseconds")

"""Recordings to a table of readings."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import pandas as pd

from frothscope.analysis._layout import laid_out, packed
from frothscope.analysis._meter import Meter, Reading, band_network
from frothscope.analysis._sizes import check_sizes
from frothscope.batch import Checkpoints, ChunkResult, Schedule, Visit, worker_name
from frothscope.core import Clip, InputError, PathLike, Recipe, Setup, View, load_recipe
from frothscope.descriptors import BandNetwork
from frothscope.measure import is_hidden
from frothscope.sources import Recording, find_recordings
from frothscope.tables import check_table_path, write_table

Sources = PathLike | Sequence[PathLike]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceOptions:
    """What a user knows about recordings that the files do not say, and how to work on them."""

    fps: float | None = None
    start: datetime | None = None
    name_time: str | None = None
    jobs: int | None = None
    progress: bool = False
    scheduler: str | None = None
    bit_depth: int | None = None
    root: Path | None = None

    def find(self, sources: Sources, *, separate_stills: bool = False) -> list[Recording]:
        paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        return find_recordings(
            paths,
            separate_stills=separate_stills,
            start=self.start,
            name_time=self.name_time,
            bit_depth=self.bit_depth,
            root=self.root,
        )

    def schedule(self, recordings: Sequence[Recording], setup: Setup) -> Schedule:
        check_sizes(recordings, setup.view, fps=self.fps, jobs=self.jobs)
        is_spoilt = partial(is_hidden, recipe=setup.recipe)
        return Schedule(
            recordings, setup, self.fps, self.jobs, self.progress, self.scheduler, is_spoilt
        )


@dataclass(frozen=True)
class WrittenReadings:
    """What `write_readings` wrote."""

    count: int
    flags: Counter[str]
    #: The reason for each recording that failed or was cut short.
    failures: dict[str, str]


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
    bit_depth: int | None = None,
    weights: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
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
    bit_depth : int, optional
        How many bits the camera fills in 16-bit pixels. By default, the brightest pixel tells.
    weights : path, optional
        A folder with VGG16's `model.safetensors`, in place of a download.
    jobs : int, optional
        Cores to use; all by default.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the measuring. Or "processes":
        a process for each core, so that a file that crashes the decoder is listed as failed.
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
    options = SourceOptions(fps, start, name_time, jobs, progress, scheduler, bit_depth)
    recordings = options.find(sources)
    return measure_recordings(recordings, setup, band_network(setup.recipe, weights), options)


def period_s(
    every_s: float | None, per_frame: bool, *, default: float | None = 1.0
) -> float | None:
    """Return the period that two options name between them; None is per frame."""
    if per_frame and every_s is not None:
        raise InputError(
            "Ask for a period or for every frame, not both.", parameter=("every_s", "per_frame")
        )
    return None if per_frame else default if every_s is None else every_s


def measure_recordings(
    recordings: Sequence[Recording],
    setup: Setup,
    network: BandNetwork | None,
    options: SourceOptions,
) -> pd.DataFrame:
    """Return the readings of recordings that are already found."""
    meter = Meter(setup.recipe, setup.view, network)
    schedule = options.schedule(recordings, setup)
    return readings_table(
        schedule.visit(_Measuring(meter), "Measuring", is_pure=True), meter, schedule
    )


def write_readings(
    recordings: Sequence[Recording],
    setup: Setup,
    network: BandNetwork | None,
    options: SourceOptions,
    output: PathLike,
) -> WrittenReadings:
    """Write the readings of any number of recordings to a table, without holding them all.

    Finished work is kept in the folder `<output>.unfinished` until the table is written, so the
    same call resumes a run that was interrupted.
    """
    check_table_path(output)
    meter = Meter(setup.recipe, setup.view, network)
    schedule = options.schedule(recordings, setup)
    checkpoints = Checkpoints(
        Path(f"{Path(output)}.unfinished"),
        (meter.label, setup.model_dump_json(), options.fps),
        packed,
    )
    flags: Counter[str] = Counter()

    def blocks(outcomes: list[ChunkResult]) -> Iterator[pd.DataFrame]:
        for rows in checkpoints.blocks(outcomes):
            flags.update(" ".join(rows["flags"].to_pylist()).split())
            yield laid_out(rows, meter, setup)

    try:
        outcomes = schedule.outcomes(
            _Measuring(meter), "Measuring", is_pure=True, checkpoints=checkpoints
        )
        write_table(blocks(outcomes), output)
    except BaseException:
        if checkpoints.folder.is_dir():
            _log.warning(
                "Finished work is kept in %s. The same command resumes.", checkpoints.folder
            )
        raise
    checkpoints.remove()
    return WrittenReadings(
        sum(len(outcome.visits) for outcome in outcomes), flags, schedule.failures
    )


def readings_table(
    visits: Iterable[Visit[Reading]], meter: Meter, schedule: Schedule
) -> pd.DataFrame:
    """Lay readings out as the table that users see."""
    table = laid_out(packed(list(visits)), meter, schedule.setup)
    table.attrs["failures"] = dict(schedule.failures)
    return table


@dataclass(frozen=True)
class _Measuring:
    """A meter as scheduled work. A worker builds its own, which must measure the same way."""

    meter: Meter

    def __call__(self, recording: Recording, clip: Clip) -> Reading:
        return self.meter.measure(clip)

    def __reduce__(self) -> tuple[object, ...]:
        meter = self.meter
        return _measuring_on_worker, (meter.recipe, meter.view, meter.network, meter.label)


def _measuring_on_worker(
    recipe: Recipe, view: View, network: BandNetwork | None, label: str
) -> _Measuring:
    meter = Meter(recipe, view, network)
    if meter.label != label:
        raise InputError(
            f"The {worker_name()} would measure by {meter.label}, and this computer by {label}. "
            "Install the same frothscope on both."
        )
    return _Measuring(meter)

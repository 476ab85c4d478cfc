"""A measuring process: raw clips in, readings out."""

import logging
import shutil
import time
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, lru_cache
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from frothscope.analysis import Meter, Reading, band_network, snapshot
from frothscope.core import (
    Clip,
    FrothscopeError,
    InputError,
    Recipe,
    Setup,
    SourceError,
    View,
    atomic_path,
)
from frothscope.descriptors import BandNetwork
from frothscope.live._values import Photo
from frothscope.live.cameras import ClipTiming, RawClip
from frothscope.live.processes._frames import cut_raw_clip
from frothscope.prediction import load_model
from frothscope.sources import ClipNeed

_log = logging.getLogger(__name__)

#: Evidence never takes the last of the disk from the store.
_SPARE_BYTES = 500_000_000


@dataclass(frozen=True)
class MeterSpec:
    """How to measure, in a form small enough to send with each raw clip."""

    setup: Setup
    #: The model that holds the recipe's band network, or else the folder of ImageNet's weights.
    network_model: Path | None
    weights: Path | None

    def meter(self) -> Meter:
        return _meter(self.setup.recipe, self.setup.view, self.network_model, self.weights)


@dataclass(frozen=True)
class MeasureJob:
    raw_clip: RawClip
    spec: MeterSpec
    timestamp: datetime
    draw: bool
    #: Where to keep the clip, if it is wanted.
    evidence: Path | None


@dataclass(frozen=True)
class MeasureResult:
    """A reading, with the stream's flags among its own; or else why there is none."""

    reading: Reading | str
    frame: int = 0
    time_s: float = 0.0
    photo: Photo | None = None
    measuring_s: float = 0.0


def measure_jobs(pipe: Connection) -> None:
    """Answer each `MeasureJob` with an `MeasureResult`."""
    logging.getLogger("frothscope.sources").setLevel(logging.ERROR)  # notes meant for one file
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        pipe.send("ready")
        while True:
            pipe.send(result_of(pipe.recv()))


def result_of(job: MeasureJob) -> MeasureResult:
    try:
        return _measured(job)
    except FrothscopeError as error:
        return MeasureResult(str(error).rstrip("."))
    except Exception as error:  # the other cameras need this process
        _log.exception("A clip cannot be measured.")
        return MeasureResult(f"the clip cannot be measured: {type(error).__name__}")


def _measured(job: MeasureJob) -> MeasureResult:
    started_s, setup = time.process_time(), job.spec.setup
    try:
        cut = cut_raw_clip(job.raw_clip, setup)
    except SourceError as error:
        return _unfit(job, error)
    first = cut.clip.still.frame
    reading = job.spec.meter().measure(cut.clip)
    if job.evidence:
        _keep(job.raw_clip, cut.clip, job.evidence)
    return MeasureResult(
        replace(reading, flags=reading.flags | cut.file_flags),
        first.index,
        (first.time_us or 0) / 1e6,
        _photo(cut.clip, setup, job.timestamp) if job.draw else None,
        time.process_time() - started_s,
    )


def _unfit(job: MeasureJob, error: SourceError) -> MeasureResult:
    """Give no reading; but, if only the view is at fault, a picture on which to set it again."""
    setup, photo = job.spec.setup.replace(view=View()), None
    if job.draw:
        photo = _photo(cut_raw_clip(job.raw_clip, setup).clip, setup, job.timestamp)
    return MeasureResult(error.message.rstrip("."), photo=photo)


@lru_cache(256)
def _meter(recipe: Recipe, view: View, model: Path | None, weights: Path | None) -> Meter:
    return Meter(recipe, view, _network(recipe, model, weights))


@cache
def _network(recipe: Recipe, model: Path | None, weights: Path | None) -> BandNetwork | None:
    measuring = load_model(model).measuring if model else None
    if measuring and measuring.network:
        return BandNetwork(measuring.network)
    return band_network(recipe, weights)


def _photo(clip: Clip, setup: Setup, timestamp: datetime) -> Photo:
    taken = snapshot("", clip, setup)
    return Photo(
        timestamp,
        taken.jpeg,
        clip.still.frame.size_px,
        *taken.histogram(),
        "mm" if setup.view.mm_per_px else "px",
    )


def _keep(raw_clip: RawClip, clip: Clip, path: Path) -> None:
    """Write the camera's own packets; only uncompressed pictures are encoded."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < _SPARE_BYTES:
            return
        if raw_clip.is_compressed:
            with atomic_path(path) as scratch:
                scratch.write_bytes(raw_clip.video)
        elif clip.pictures[1:]:
            from frothscope.simulate import write_video

            frames = [picture.frame for picture in clip.pictures]
            width, height = (side // 2 * 2 for side in frames[0].size_px)
            step_us = np.median(np.diff([frame.time_us or 0 for frame in frames]))
            pictures = (np.ascontiguousarray(f.to_rgb()[:height, :width]) for f in frames)
            write_video(path, pictures, fps=float(1e6 / step_us), crf=12)
    except (OSError, InputError) as error:
        _log.warning("An evidence clip was not kept: %s", error)


def clip_timing(setup: Setup) -> ClipTiming:
    need = ClipNeed.of(setup.recipe)
    return ClipTiming(setup.every_s or 1, max(setup.recipe.clip_s, need.span_us / 1e6), need.frames)

"""A measuring process: takes in, readings out."""

import logging
import shutil
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from frothscope.analysis import Meter, Reading, band_network, snapshot
from frothscope.core import Clip, FrothscopeError, InputError, Recipe, Setup, View, atomic_path
from frothscope.descriptors import BandNetwork
from frothscope.live._frames import cut_take
from frothscope.live._values import Photo
from frothscope.live.cameras import Take
from frothscope.training import load_model

_log = logging.getLogger(__name__)

#: Evidence never takes the last of the disk from the store.
_SPARE_BYTES = 500_000_000


@dataclass(frozen=True)
class Way:
    """How to measure, in a form small enough to send with each take."""

    setup: Setup
    #: The model that holds the recipe's band network, or else the folder of ImageNet's weights.
    network_model: Path | None
    weights: Path | None

    def meter(self) -> Meter:
        return _meter(self.setup.recipe, self.setup.view, self.network_model, self.weights)


@dataclass(frozen=True)
class Job:
    take: Take
    way: Way
    timestamp: datetime
    draw: bool
    #: Where to keep the clip, if it is wanted.
    evidence: Path | None
    #: The size of picture that the view is for, once that is known.
    size_px: tuple[int, int] | None = None


@dataclass(frozen=True)
class Outcome:
    """A reading, with the stream's flags among its own; or else why there is none."""

    reading: Reading | str
    frame: int = 0
    time_s: float = 0.0
    photo: Photo | None = None
    measuring_s: float = 0.0
    size_px: tuple[int, int] | None = None


def measure_jobs(pipe: Connection) -> None:
    """Answer each `Job` with an `Outcome`."""
    logging.getLogger("frothscope.sources").setLevel(logging.ERROR)  # notes meant for one file
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        pipe.send("ready")
        while True:
            pipe.send(outcome_of(pipe.recv()))


def outcome_of(job: Job) -> Outcome:
    try:
        return _measured(job)
    except FrothscopeError as error:
        return Outcome(str(error).rstrip("."))
    except Exception as error:  # the other cameras need this process
        _log.exception("A clip cannot be measured.")
        return Outcome(f"the clip cannot be measured: {type(error).__name__}")


def _measured(job: Job) -> Outcome:
    started_s, setup = time.process_time(), job.way.setup
    cut = cut_take(job.take, setup)
    first = cut.clip.still.frame
    if job.size_px not in (None, first.size_px):
        return _resized(job)
    reading = job.way.meter().measure(cut.clip)
    if job.evidence:
        _keep(job.take, cut.clip, job.evidence)
    return Outcome(
        Reading(reading.values, reading.descriptors, reading.flags | cut.file_flags),
        first.index,
        (first.time_us or 0) / 1e6,
        _photo(cut.clip, setup, job.timestamp) if job.draw else None,
        time.process_time() - started_s,
        first.size_px,
    )


def _resized(job: Job) -> Outcome:
    """Give no reading, but a picture on which to set the view again."""
    setup = job.way.setup.replace(view=View())
    clip = cut_take(job.take, setup).clip
    was, now = ("x".join(map(str, size or ())) for size in (job.size_px, clip.still.frame.size_px))
    return Outcome(
        f"the picture is now {now}, not {was}: set the camera back, or set its view again",
        photo=_photo(clip, setup, job.timestamp) if job.draw else None,
    )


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


def _keep(take: Take, clip: Clip, path: Path) -> None:
    """Write the camera's own packets; only uncompressed pictures are encoded."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < _SPARE_BYTES:
            return
        if take.is_compressed:
            with atomic_path(path) as scratch:
                scratch.write_bytes(take.video)
        elif clip.pictures[1:]:
            from frothscope.simulate import write_video

            frames = [picture.frame for picture in clip.pictures]
            width, height = (side // 2 * 2 for side in frames[0].size_px)
            step_us = np.median(np.diff([frame.time_us or 0 for frame in frames]))
            pictures = (np.ascontiguousarray(f.to_rgb()[:height, :width]) for f in frames)
            write_video(path, pictures, fps=float(1e6 / step_us), crf=12)
    except (OSError, InputError) as error:
        _log.warning("An evidence clip was not kept: %s", error)

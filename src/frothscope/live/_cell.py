"""One camera's present state."""

import logging
import math
import threading
import time
from collections import Counter

import numpy as np

from frothscope.analysis import Reading
from frothscope.core import UNUSABLE, Flag
from frothscope.live._estimator import Estimator
from frothscope.live._evidence import Evidence
from frothscope.live._readings import Batch, Recorder
from frothscope.live._size import keep_size, known_size
from frothscope.live._station import Station
from frothscope.live._store import Store
from frothscope.live._values import Counters, Latest, Photo, finite, from_ms, to_ms
from frothscope.live._worker import Job, Outcome
from frothscope.live.cameras import Take

_log = logging.getLogger(__name__)

#: A reading stands for this many periods, which leaves the outputs time to follow within three.
_FRESH_PERIODS = 2.6
_WATCHED_S, _UNWATCHED_DRAW_S = 30.0, 60.0


class Cell:
    """Turns a camera's readings into stored rows and the values that are served."""

    def __init__(
        self, station: Station, store: Store, recorder: Recorder, evidence: Evidence
    ) -> None:
        self.name = station.camera.name
        self.station = station
        self._store, self._recorder, self._evidence = store, recorder, evidence
        self._estimator = Estimator(station, store)
        # A file or the simulator changes its size only when the user names another.
        self._is_camera = station.camera.kind not in ("file", "simulator")
        self._size_px = self._known_size(station)
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._measuring_s = 0.0
        self._latest: Latest | None = None
        self._photo: Photo | None = None
        self._fault = "no reading yet"
        # Moments by `time.monotonic`, which a change of the computer's clock leaves alone.
        self._taken_s = self._fault_s = self._asked_s = self._drawn_s = self._dropped_s = -math.inf

    def latest(self) -> Latest:
        with self._lock:
            last, age_s = self._latest, time.monotonic() - self._taken_s
            fresh_s = _FRESH_PERIODS * self.station.camera.every_s
            if last is None or self._fault_s >= self._taken_s:
                reason = self._fault
            elif age_s <= fresh_s:
                return last
            elif time.monotonic() - self._dropped_s < fresh_s:
                reason = "no recent reading: the computer is too busy"
            else:
                reason = "no recent reading"
        return self.station.bad(reason, last.timestamp if last else None)

    def photo(self) -> Photo | None:
        self._asked_s = time.monotonic()
        return self._photo

    def counters(self) -> Counters:
        names = ("clips", "readings", "dropped", "failed", "reconnections")
        return Counters(
            status=self.latest().status,
            age_s=finite(time.monotonic() - self._taken_s),
            measuring_s=self._measuring_s,
            **{name: self._counts[name] for name in names},
        )

    def rearrange(self, station: Station) -> None:
        estimator = Estimator(station, self._store)
        estimator.follow_assays()
        size_px = self._known_size(station)
        with self._lock:
            self.station, self._estimator, self._size_px = station, estimator, size_px
            self._drawn_s = -math.inf

    def follow_assays(self) -> None:
        self._estimator.follow_assays()

    def count_clip(self, *, dropped: bool) -> None:
        with self._lock:
            self._counts.update(clips=1, dropped=dropped)
            if dropped:
                self._dropped_s = time.monotonic()

    def lose(self, reason: str) -> None:
        """Note that the source is lost. Takes from before this moment make nothing good again."""
        self._fail(reason, time.monotonic(), "reconnections")

    def job(self, take: Take) -> tuple[Station, Job]:
        """Say how a take is to be measured, and what is to be done with it besides."""
        with self._lock:
            station, size_px = self.station, self._size_px
        now_s, every_s = time.monotonic(), station.camera.every_s
        timestamp = from_ms(round((time.time() - (now_s - take.taken_s)) * 1000))
        has_time = now_s - take.taken_s < station.setup.recipe.clip_s + 0.6 * every_s
        is_watched = now_s - self._asked_s < _WATCHED_S
        draw = (is_watched and has_time) or now_s - self._drawn_s > _UNWATCHED_DRAW_S
        evidence = self._evidence.due(self.name, timestamp)
        return station, Job(take, station.way, timestamp, draw, evidence, size_px)

    def accept(self, station: Station, job: Job, outcome: Outcome) -> None:
        """Estimate, store and only then serve."""
        reading = outcome.reading
        with self._lock:
            if outcome.photo:
                self._photo, self._drawn_s = outcome.photo, time.monotonic()
            is_first = self._is_camera and station is self.station and not self._size_px
            new_px = outcome.size_px if is_first else None
            if new_px:
                self._size_px = new_px
        if new_px:
            keep_size(self._store, self.name, station.setup.view, new_px)
        if isinstance(reading, str):
            self._fail(reading, job.take.taken_s, "failed")
            return
        estimator = self._estimator
        if estimator.station is not station:  # it was rearranged while this clip was measured
            estimator = Estimator(station, self._store)
            estimator.follow_assays()
        latest = _latest(estimator, job, reading)
        told = {name: number for name, (number, _) in latest.numbers().items()}
        estimated = np.array([told.get(name) for name in station.layout.estimated], float)
        batch = Batch(
            station.layout,
            np.array([to_ms(job.timestamp)]),
            np.r_[reading.values, estimated][None],
            reading.flags,
            outcome.frame,
            outcome.time_s,
            latest.estimates,
            reading.descriptors,
        )
        self._recorder.add(batch)
        with self._lock:
            if self._fault_s >= self._taken_s and self._fault_s < job.take.taken_s:
                _log.info("%s gives readings.", self.name)
            self._latest, self._taken_s = latest, job.take.taken_s
            self._counts["readings"] += 1
            self._measuring_s += outcome.measuring_s

    def _known_size(self, station: Station) -> tuple[int, int] | None:
        return known_size(self._store, self.name, station.setup.view) if self._is_camera else None

    def _fail(self, reason: str, at_s: float, counter: str) -> None:
        with self._lock:
            if reason != self._fault or self._fault_s < self._taken_s:
                _log.warning("%s: %s.", self.name, reason)
            self._fault, self._fault_s = reason, max(at_s, self._fault_s)
            self._counts[counter] += 1


def _latest(estimator: Estimator, job: Job, reading: Reading) -> Latest:
    station = estimator.station
    unusable = ", ".join(sorted(reading.flags & UNUSABLE))
    fault = unusable and f"unusable picture: {unusable}"
    estimates = estimator.estimate(to_ms(job.timestamp), reading, fault)
    if fault:
        return station.bad(fault, job.timestamp)
    # Repeats are left out of the measurement, so they leave no doubt.
    doubts = ", ".join(sorted(reading.flags - {Flag.REPEATED_FRAMES}))
    return Latest(
        timestamp=job.timestamp,
        status="uncertain" if doubts else "good",
        reason=doubts,
        values=dict(zip(station.layout.columns, map(finite, reading.values), strict=True)),
        estimates=estimates,
    )

"""One camera's present state."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from frothscope.analysis import Reading
from frothscope.core import Flag, InputError, View, picture_fault
from frothscope.live._advising import Advising
from frothscope.live._camera_setup import CameraSetup
from frothscope.live._estimator import Estimator
from frothscope.live._values import (
    FRESH_PERIODS,
    Advice,
    CameraInfo,
    Counters,
    Latest,
    Photo,
    TagValue,
    finite,
    from_ms,
    to_ms,
)
from frothscope.live.cameras import RawClip
from frothscope.live.history import (
    Batch,
    Evidence,
    Layout,
    Recorder,
    Store,
    keep_size,
    known_size,
    last_size,
)
from frothscope.live.inputs import Tag
from frothscope.live.processes import MeasureJob, MeasureResult, Phase

_log = logging.getLogger(__name__)

_WATCHED_S, _UNWATCHED_DRAW_S = 30.0, 60.0
_LONGEST_TAG_GAP_S = 30.0
_PLACES = ("region", "polygon", "reference_patch")


class CameraState:
    """Turns a camera's readings into stored rows and the values that are served."""

    def __init__(
        self,
        camera_setup: CameraSetup,
        store: Store,
        recorder: Recorder,
        evidence: Evidence,
        tags: Sequence[Tag] = (),
    ) -> None:
        self.name = camera_setup.camera.name
        self.camera_setup = camera_setup
        self._store, self._recorder, self._evidence = store, recorder, evidence
        self._estimator = Estimator(camera_setup, store)
        self._tags = {tag.settings.name: tag for tag in tags}
        advice = camera_setup.camera.advice
        self._advising = advice and Advising(advice)
        if self._advising:
            self._advising.recall(store, self.name)
        self._tags_stored_s = time.monotonic()
        # A file or the simulator changes its size only when the user names another.
        self._is_camera = camera_setup.camera.kind not in ("file", "simulator")
        self._size_px = self._known_size(camera_setup)
        self._is_size_kept = False
        self.phase = Phase(camera_setup.setup)
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._measuring_s = 0.0
        self._latest: Latest | None = None
        self._photo: Photo | None = None
        self._fault = "no reading yet"
        # Moments by `time.monotonic`, which a change of the computer's clock leaves alone.
        self._taken_s = self._fault_s = self._asked_s = self._drawn_s = self._dropped_s = -math.inf

    def latest(self, fault: str = "") -> Latest:
        """Return the present state; with a `fault`, as a bad camera's."""
        seen = self._seen()
        return self._completed(self.camera_setup.bad(fault, seen.timestamp) if fault else seen)

    def store_tags(self) -> None:
        """Store the tags and the advice if no reading has done so lately."""
        camera_setup, now_s = self.camera_setup, time.monotonic()
        due_s = self._tags_stored_s + min(1.5 * camera_setup.camera.every_s, _LONGEST_TAG_GAP_S)
        if camera_setup.tag_layout and now_s > due_s:
            latest, now_ms = self.latest(), round(time.time() * 1000)
            batch = Batch(camera_setup.layout, np.array([now_ms]), np.empty(0))
            self._record(batch, camera_setup, latest.tags, latest.advice)

    def _tags_at(self, moment_s: float) -> dict[str, TagValue]:
        return {name: tag.at(moment_s) for name, tag in self._tags.items()}

    def _completed(self, latest: Latest) -> Latest:
        """Add the present tags, and the advice that follows from all of it."""
        now_s = time.monotonic()
        if self._tags:
            latest = latest.model_copy(update={"tags": self._tags_at(now_s)})
        if self._advising:
            latest = latest.model_copy(update={"advice": self._advising.advice(latest, now_s)})
        return latest

    def _record(
        self,
        batch: Batch,
        camera_setup: CameraSetup,
        tags: Mapping[str, TagValue],
        advice: Advice | None,
    ) -> None:
        if layout := camera_setup.tag_layout:
            told = {name: tag.value for name, tag in tags.items()}
            told |= {Advice.series(n): v for n, v in (advice.settings if advice else {}).items()}
            numbers = np.array([[told.get(name) for name in layout.names]], float)
            batch = replace(batch, tag_layout=layout, tag_numbers=numbers, advice=advice)
            self._tags_stored_s = time.monotonic()
        self._recorder.add(batch)

    def _seen(self) -> Latest:
        with self._lock:
            last, age_s = self._latest, time.monotonic() - self._taken_s
            fresh_s = FRESH_PERIODS * self.camera_setup.camera.every_s
            if last is None or self._fault_s >= self._taken_s:
                reason = self._fault
            elif age_s <= fresh_s:
                return self.camera_setup.without_stopped(last)
            elif time.monotonic() - self._dropped_s < fresh_s:
                reason = "no recent reading: the computer is too busy"
            else:
                reason = "no recent reading"
        return self.camera_setup.bad(reason, last.timestamp if last else None)

    def info(self) -> CameraInfo:
        """Return how the camera is measured. Its view names the size that it is held to."""
        with self._lock:
            return self.camera_setup.info.model_copy(update={"view": self._sized_view()})

    def photo(self) -> Photo | None:
        self._asked_s = time.monotonic()
        return self._photo

    def check_view(self, view: View) -> None:
        """Raise if a view does not fit the picture; without one, the last that is known of."""
        in_use, size_px = self.info().view, self._photo.size_px if self._photo else view.size_px
        if size_px := size_px or last_size(self._store, self.name) or in_use.size_px:
            view.box(size_px)
        elif any(getattr(view, key) not in (None, getattr(in_use, key)) for key in _PLACES):
            raise InputError(
                f"{self.name} has given no picture yet, so a region or grey card cannot be checked "
                "against its size. Wait until it has.",
                parameter="size_px",
            )

    def counters(self) -> Counters:
        names = ("clips", "readings", "dropped", "failed", "reconnections")
        return Counters(
            status=self._seen().status,
            age_s=finite(time.monotonic() - self._taken_s),
            measuring_s=self._measuring_s,
            **{name: self._counts[name] for name in names},
        )

    def rearrange(self, camera_setup: CameraSetup) -> None:
        estimator = Estimator(camera_setup, self._store)
        estimator.follow_assays()
        size_px = self._known_size(camera_setup)
        with self._lock:
            self.camera_setup, self._estimator, self._size_px = camera_setup, estimator, size_px
            self._is_size_kept = False
            self._drawn_s = -math.inf

    def follow_assays(self) -> None:
        self._estimator.follow_assays()

    def correction(self, target: str, label_ids: Collection[int]) -> str:
        return self._estimator.correction(target, label_ids)

    def count_clip(self, *, dropped: bool) -> None:
        with self._lock:
            self._counts.update(clips=1, dropped=dropped)
            if dropped:
                self._dropped_s = time.monotonic()

    def lose(self, reason: str) -> None:
        """Note that the source is lost. Takes from before this moment make nothing good again."""
        self._fail(reason, time.monotonic(), "reconnections")

    def job(self, raw_clip: RawClip) -> tuple[CameraSetup, MeasureJob]:
        """Say how a raw clip is to be measured, and what is to be done with it besides."""
        with self._lock:
            camera_setup, view = self.camera_setup, self._sized_view()
        now_s, every_s = time.monotonic(), camera_setup.camera.every_s
        timestamp = from_ms(round((time.time() - (now_s - raw_clip.taken_s)) * 1000))
        has_time = now_s - raw_clip.taken_s < camera_setup.setup.recipe.clip_s + 0.6 * every_s
        is_watched = now_s - self._asked_s < _WATCHED_S
        draw = (is_watched and has_time) or now_s - self._drawn_s > _UNWATCHED_DRAW_S
        evidence = self._evidence.due(self.name, timestamp)
        spec = replace(camera_setup.spec, setup=camera_setup.setup.replace(view=view))
        return camera_setup, MeasureJob(raw_clip, spec, timestamp, draw, evidence)

    def accept(self, camera_setup: CameraSetup, job: MeasureJob, outcome: MeasureResult) -> None:
        """Estimate, store and only then serve."""
        reading = outcome.reading
        with self._lock:
            if outcome.photo:
                self._photo, self._drawn_s = outcome.photo, time.monotonic()
        if isinstance(reading, str):
            self._fail(reading, job.raw_clip.taken_s, "failed")
            return
        self._keep_size(camera_setup, reading.size_px)
        self.phase.note(reading.flags)
        estimator = self._estimator
        if (
            estimator.camera_setup is not camera_setup
        ):  # it was rearranged while this clip was measured
            estimator = Estimator(camera_setup, self._store)
            estimator.follow_assays()
        tags = self._tags_at(job.raw_clip.taken_s)
        reading = _with_air_recovery(reading, camera_setup, tags)
        latest = _latest(estimator, job, reading, tags)
        if self._advising:
            self._advising.note_reading(latest, job.raw_clip.taken_s)
        told = {name: number for name, (number, _) in latest.numbers().items()}
        estimated = np.array([told.get(name) for name in camera_setup.layout.estimated], float)
        batch = Batch(
            _sized(camera_setup.layout, reading.size_px),
            np.array([to_ms(job.timestamp)]),
            np.r_[reading.values, estimated][None],
            reading.flags,
            outcome.frame,
            outcome.time_s,
            latest.estimates,
            reading.descriptors,
        )
        self._record(batch, camera_setup, tags, self._completed(latest).advice)
        with self._lock:
            if self._fault_s >= self._taken_s and self._fault_s < job.raw_clip.taken_s:
                _log.info("%s gives readings.", self.name)
            self._latest, self._taken_s = latest, job.raw_clip.taken_s
            self._counts["readings"] += 1
            self._measuring_s += outcome.measuring_s

    def _sized_view(self) -> View:
        setup = self.camera_setup.setup
        return setup.view.replace(size_px=setup.size_px or self._size_px)

    def _keep_size(self, camera_setup: CameraSetup, size_px: tuple[int, int] | None) -> None:
        with self._lock:
            is_due = self._is_camera and camera_setup is self.camera_setup
            if self._is_size_kept or not (is_due and size_px):
                return
            self._size_px, self._is_size_kept = size_px, True
        keep_size(self._store, self.name, camera_setup.setup.view, size_px)

    def _known_size(self, camera_setup: CameraSetup) -> tuple[int, int] | None:
        return (
            known_size(self._store, self.name, camera_setup.setup.view) if self._is_camera else None
        )

    def _fail(self, reason: str, at_s: float, counter: str) -> None:
        with self._lock:
            if reason != self._fault or self._fault_s < self._taken_s:
                _log.warning("%s: %s.", self.name, reason)
            self._fault, self._fault_s = reason, max(at_s, self._fault_s)
            self._counts[counter] += 1


@lru_cache(256)
def _sized(layout: Layout, size_px: tuple[int, int] | None) -> Layout:
    return replace(layout, setup=layout.provenance.with_setup(size_px=size_px).to_cell())


def _with_air_recovery(
    reading: Reading, camera_setup: CameraSetup, tags: Mapping[str, TagValue]
) -> Reading:
    columns = list(camera_setup.layout.columns)
    given = {name: np.array(tags[name].value, float) for name in View.AIR_TAGS if name in tags}
    if not (given and "air_recovery_pct" in columns):
        return reading
    values, lip = reading.values.copy(), columns.index("lip_velocity_mm_s")
    recovery_pct = camera_setup.setup.view.air_recovery_pct(values[lip], given)
    values[columns.index("air_recovery_pct")] = np.nan if recovery_pct > 100 else recovery_pct
    flags = reading.flags | {Flag.IMPOSSIBLE} if recovery_pct > 100 else reading.flags
    return replace(reading, values=values, flags=flags)


def _latest(
    estimator: Estimator, job: MeasureJob, reading: Reading, tags: Mapping[str, TagValue]
) -> Latest:
    camera_setup = estimator.camera_setup
    fault, flags = picture_fault(reading.flags), tuple(sorted(reading.flags))
    estimates = estimator.estimate(to_ms(job.timestamp), reading, tags)
    if fault:
        return camera_setup.bad(fault, job.timestamp).model_copy(update={"flags": flags})
    # Repeats are left out of the measurement, so they leave no doubt.
    doubts = ", ".join(sorted(reading.flags - {Flag.REPEATED_FRAMES}))
    return Latest(
        timestamp=job.timestamp,
        status="uncertain" if doubts else "good",
        reason=doubts,
        values=dict(zip(camera_setup.layout.columns, map(finite, reading.values), strict=True)),
        estimates=estimates,
        flags=flags,
        uncertain=tuple(camera_setup.spec.meter().doubted(reading.flags)),
    )

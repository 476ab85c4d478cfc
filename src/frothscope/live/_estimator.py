"""Live estimates: a camera's models, given the history and the assays that they need."""

import math
import threading
import time
from collections import deque
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from frothscope.analysis import Reading
from frothscope.core import picture_fault
from frothscope.live._camera_setup import STOPPED, CameraSetup, Running
from frothscope.live._values import Estimate, Label, TagValue, to_ms, unit_of
from frothscope.live.history import (
    Layout,
    Store,
    StoreError,
    find_labels,
    froth_span_ms,
    labels_revision,
    layouts,
    reading_before,
    stored_estimates,
    tags_at,
)
from frothscope.models import Assays, InputMatrix, Observations
from frothscope.prediction import reported_assays

#: Enough for the slowest mean of a time-series model to have forgotten the assays before.
_PAST_PERIODS = 1000
_BIAS_ASSAYS, _BIAS_MEMORY_S = 20, 7 * 86_400
#: The correction, and the pull of any one assay, stay within this many validation RMSEs.
_BIAS_BOUND_RMSE = 3.0
_REFRESH_S = 3600.0

#: A time in milliseconds, every column, tag and descriptor, the picture's fault, and flags.
_Row = tuple[int, NDArray[np.float64], str, str]


class Estimator:
    """Estimates the targets of one camera, one reading after another."""

    def __init__(self, camera_setup: CameraSetup, store: Store) -> None:
        self.camera_setup, self._store = camera_setup, store
        layout = camera_setup.layout
        self._named = (*layout.columns, *camera_setup.tags)
        place = {name: i for i, name in enumerate([*self._named, *layout.descriptors])}
        self._active = {t: one for t, one in camera_setup.models.items() if not one.is_stopped}
        sensors = {target: running.sensor for target, running in self._active.items()}
        self._inputs = {t: [place[name] for name in s.inputs.names] for t, s in sensors.items()}
        window = max((sensor.inputs.window for sensor in sensors.values()), default=1)
        self._recent: deque[_Row] = deque(maxlen=window)
        self._assays: dict[str, Assays] = {}
        self._biases: dict[str, float] = {}
        self._alike: dict[tuple[str, str], bool] = {}
        self._lock = threading.Lock()
        self._followed: tuple[object, ...] = ()

    def estimate(
        self, time_ms: int, reading: Reading, tags: Mapping[str, TagValue]
    ) -> dict[str, Estimate]:
        every_ms = self.camera_setup.camera.every_s * 1000
        if self._recent and not 0 < time_ms - self._recent[-1][0] < 3 * every_ms:
            self._recent.clear()
        given = np.array([tags[name].value for name in self.camera_setup.tags], float)
        values = np.r_[reading.values, given, reading.descriptors]
        self._recent.append(
            (time_ms, values, picture_fault(reading.flags), " ".join(reading.flags))
        )
        return {
            target: running.bad(STOPPED)
            if running.is_stopped
            else _with_causes(self._estimate(running), running, tags)
            for target, running in self.camera_setup.models.items()
        }

    def follow_assays(self) -> None:
        """Take up assays that were entered or removed since the last call."""
        camera = self.camera_setup.camera
        with self._lock:
            revision = (*labels_revision(self._store, camera.name), time.time() // _REFRESH_S)
            if revision == self._followed:
                return
            for target, running in self._active.items():
                history = running.sensor.inputs.history
                if history and running.sensor.inputs.uses_assays:
                    assays = self._entered(target, _PAST_PERIODS * history.period_s)
                    self._assays[target] = _reported(assays, history.period_s)
                elif not running.sensor.classes:
                    self._biases[target] = self._bias(
                        running, self._entered(target, _BIAS_MEMORY_S)
                    )
            self._followed = revision

    def correction(self, target: str, label_ids: Collection[int]) -> str:
        """Say what some stored assays of a target do to its estimates, or why they do nothing."""
        camera, running = self.camera_setup.camera, self._active.get(target)
        nothing = f"No estimate of {target} is corrected, since"
        if not running:
            is_stopped = target in self.camera_setup.models
            cause = "its model is stopped" if is_stopped else f"{camera.name} has no model of it"
            return f"{nothing} {cause}."
        history = running.sensor.inputs.history if running.sensor.inputs.uses_assays else None
        memory_s = _PAST_PERIODS * history.period_s if history else _BIAS_MEMORY_S
        labels = self._entered(target, memory_s)
        own_s = {to_ms(label.start) / 1000 for label in labels if label.id in label_ids}
        if not own_s:
            return f"{nothing} only samples of the last {memory_s / 86_400:.3g} days count."
        if history:
            return f"The model takes assays of {target} as an input, once its assay delay is over."
        if not camera.bias_gain:
            return f"{nothing} the plant file sets bias_gain = 0."
        errors = self._errors(running, labels)
        if own_s.isdisjoint(errors):
            if own_s.isdisjoint(_reported(labels).times_s):
                return f"{nothing} the value only repeats the one before."
            if own_s.isdisjoint(_reported(labels).times_s[-_BIAS_ASSAYS:]):
                return f"{nothing} only the latest {_BIAS_ASSAYS} samples count."
            return f"{nothing} the running model gave none for the froth of that time."
        others = [label for label in labels if label.id not in label_ids]
        new, old = (
            f"{self._bias(running, some):+.3g} {unit_of(target)}".strip()
            for some in (labels, others)
        )
        told = f"Estimates of {target} are now corrected by {new} ({old} without this entry)."
        if any(abs(errors.get(time_s, 0)) > _bias_bound(running) for time_s in own_s):
            told += " A result this far from the model's estimate counts only in part."
        return told

    def _estimate(self, running: Running) -> Estimate:
        sensor, target = running.sensor, running.sensor.target
        rows = list(self._recent)[-sensor.inputs.window :]
        earlier = self._earlier(running, rows)
        times_ms, values, faults, flags = zip(*earlier, *rows, strict=True)
        seen = Observations(
            InputMatrix.of(np.array(values)[:, self._inputs[target]]),
            np.array(faults, object),
            # The earlier rows count as another recording, so that no window reaches into them.
            np.repeat(np.arange(2), [len(earlier), len(rows)]),
            np.array(times_ms) / 1000,
            self._assays.get(target),
            doubts=running.doubt,
            flags=np.array(flags, object),
        )
        row = sensor.estimate(seen).iloc[-1].to_dict()
        return running.estimate(row, self._biases.get(target, 0.0))

    def _earlier(self, running: Running, rows: list[_Row]) -> list[_Row]:
        """Return the stored readings from which a time-series model takes its changes."""
        history, layout = running.sensor.inputs.history, self.camera_setup.layout
        if history is None:
            return []
        times_s = np.array([row[0] for row in rows]) / 1000
        moments_s = history.look_back_s(times_s, self._assays.get(running.sensor.target))
        found: dict[int, _Row] = {}
        try:
            with self._store.reading() as db:
                known = layouts(db)
                for moment_s in moments_s.tolist():
                    row = reading_before(db, layout.camera, round(moment_s * 1000, 1))
                    if row and row[0] < rows[0][0] and self._is_alike(running, known[row[1]]):
                        numbers = np.frombuffer(row[3], "<f8")
                        stored = dict(zip(known[row[1]].columns, numbers, strict=False))
                        stored |= tags_at(db, layout.camera, row[0])
                        # Only named inputs have changes, so the descriptors may be any number.
                        values = np.zeros(len(rows[0][1]))
                        values[: len(self._named)] = [
                            stored.get(name, np.nan) for name in self._named
                        ]
                        found[row[0]] = (row[0], values, "" if row[2] else "unusable", "")
        except StoreError:
            return []  # as after a gap
        return list(found.values())

    def _is_alike(self, running: Running, stored: Layout) -> bool:
        """Whether a stored reading's inputs were measured as the camera measures them now."""
        present = self.camera_setup.layout.provenance
        key = (running.sensor.target, stored.recipe)
        if key not in self._alike:
            self._alike[key] = not present.changed(stored.provenance, running.sensor.used_inputs)
        return self._alike[key]

    def _entered(self, target: str, age_s: float) -> list[Label]:
        """Return the assays of a target that were sampled at most so long ago."""
        camera, start_ms = self.camera_setup.camera.name, round((time.time() - age_s) * 1000)
        found = find_labels(self._store, camera, target=target, start_ms=start_ms)
        return [label for label in found if label.end is None]

    def _bias(self, running: Running, labels: list[Label]) -> float:
        """Return the damped mean of the errors that this model made at the assays' times."""
        bias, gain, bound = 0.0, self.camera_setup.camera.bias_gain, _bias_bound(running)
        for error in self._errors(running, labels).values():
            bias += gain * (float(np.clip(error, -bound, bound)) - bias)
        return bias

    def _errors(self, running: Running, labels: list[Label]) -> dict[float, float]:
        """Return by how much the latest assays exceed the model's estimates, by sample time."""
        by_time = {to_ms(label.start) / 1000: label for label in labels}
        assays = _reported(labels)
        latest = list(zip(assays.times_s, assays.values, strict=True))[-_BIAS_ASSAYS:]
        return {
            time_s: value - np.mean(own)
            for time_s, value in latest
            if (own := self._uncorrected(running, by_time[time_s]))
        }

    def _uncorrected(self, running: Running, assay: Label) -> list[float]:
        """Return the model's own estimates for an assay's froth, as far as known on its entry."""
        start_ms, end_ms = froth_span_ms(running.model.rule, to_ms(assay.start))
        stored = stored_estimates(
            self._store, assay.camera, start_ms, min(end_ms, to_ms(assay.entered))
        )
        told = (estimates.get(assay.target, {}) for estimates in stored)
        return [
            one["estimate"] - one.get("bias", 0)
            for one in told
            if one.get("model") == running.name and "estimate" in one
        ]


def _bias_bound(running: Running) -> float:
    return _BIAS_BOUND_RMSE * (running.sensor.record.validation.get("rmse") or 0)


def _with_causes(estimate: Estimate, running: Running, tags: Mapping[str, TagValue]) -> Estimate:
    """Say why the first of a model's missing tags is missing."""
    for name in running.sensor.inputs.names if estimate.reason else ():
        if name in tags and tags[name].value is None:
            reason = f"{estimate.reason} ({name}: {tags[name].reason})"
            return estimate.model_copy(update={"reason": reason})
    return estimate


def _reported(labels: list[Label], period_s: float = math.inf) -> Assays:
    times_s = np.array([to_ms(label.start) / 1000 for label in labels])
    return reported_assays(times_s, np.array([label.value for label in labels], float), period_s)

"""Training a new model on a camera's history, in a process of its own."""

import logging
import math
import os
import re
import threading
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from frothscope.core import FrothscopeError, InputError
from frothscope.labels import JoinRule
from frothscope.live._camera_setup import CameraSetup
from frothscope.live._config import Plant
from frothscope.live._estimator import LOOK_BACK_PERIODS, sampled_span_ms
from frothscope.live._values import Label, Retraining, to_ms
from frothscope.live.history import (
    Layout,
    Store,
    find_labels,
    label_sheet,
    reading_ids,
    readings_table,
)
from frothscope.live.processes import Child, ChildLost
from frothscope.models import Record
from frothscope.prediction import load_model
from frothscope.training import train

_log = logging.getLogger(__name__)

#: Readings of one label are much alike, so a few, evenly spread, stand for them all.
_READINGS_PER_LABEL = 20
_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class _Order:
    store: Path
    layout: Layout
    target: str
    running: Path | None
    weights: Path | None
    output: Path


class Retrainer:
    """Runs one retraining at a time, and remembers each camera's last."""

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._last: dict[str, Retraining] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def start(self, camera_setup: CameraSetup, target: str) -> Retraining:
        camera, running, now = (
            camera_setup.camera.name,
            camera_setup.models.get(target),
            datetime.now(UTC),
        )
        name = f"{camera}-{re.sub(r'[^A-Za-z0-9_]+', '-', target)[:40]}-{now:%Y%m%dT%H%M%S}.froth"
        order = _Order(
            self._plant.store,
            camera_setup.layout,
            target,
            running.path if running else None,
            self._plant.weights,
            self._plant.folder("models") / name,
        )
        with self._lock:
            if any(last.state == "running" for last in self._last.values()):
                raise InputError("A model is being trained already. Wait until it is done.")
            started = Retraining(
                target, "running", now, running=running.sensor.record if running else None
            )
            self._last[camera] = started
            self._thread = threading.Thread(target=self._await, args=(order,), daemon=True)
            self._thread.start()
        return started

    def last(self, camera: str) -> Retraining | None:
        return self._last.get(camera)

    def result(self, camera: str, target: str) -> Path:
        last = self.last(camera)
        if not (last and last.target == target and last.model):
            raise InputError(f"There is no retrained model of {target!r:.60} to switch to.")
        return self._plant.folder("models") / last.model

    def note_switch(self, camera: str) -> None:
        with self._lock:
            if self._last[camera].state == "done":
                self._last[camera] = replace(self._last[camera], state="switched")

    def _await(self, order: _Order) -> None:
        try:
            with Child(_retrain, order) as child:
                answer = child.receive(math.inf, self._stopping)
        except (ChildLost, OSError) as how:
            answer = f"The training process {how}."
        with self._lock:
            last = self._last[order.layout.camera]
            self._last[order.layout.camera] = (
                replace(last, state="failed", reason=answer)
                if isinstance(answer, str)
                else replace(
                    last,
                    state="done",
                    model=order.output.name,
                    new=answer[0],
                    running_on_history=answer[1],
                )
            )


def _retrain(pipe: Connection, order: _Order) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the cameras come first
    tqdm.set_lock(threading.RLock())  # its own would outlive this process, if that is killed
    try:
        with threadpool_limits(1):
            pipe.send(_records(order))
    except FrothscopeError as error:
        pipe.send(str(error))


def _records(order: _Order) -> tuple[Record, Record | None]:
    """Train and save the new model. Return its record, and the running one's on the same labels."""
    target = order.target
    running = load_model(order.running) if order.running else None
    sensor = next(s for s in running.sensors if s.target == target) if running else None
    history = sensor.inputs.history if sensor else None
    rule = running.rule.replace(key=None, time_zone=None) if running else JoinRule()
    with Store(order.store) as store:
        labels = find_labels(store, order.layout.camera, target=target)
        if not labels:
            raise InputError(f"{order.layout.camera} has no assays or labels of {target!r:.60}.")
        readings = _readings(store, order.layout, labels, rule)
    is_class, sheet = labels[0].end is not None, label_sheet(labels)
    rule = rule.replace(time=None if is_class else "time")

    def span(seconds: float | None) -> timedelta | None:
        return timedelta(seconds=seconds) if seconds else None

    model = train(
        readings,
        labels=sheet,
        target=target,
        kind="class" if is_class else "number",
        time=rule.time,
        assay_delay=span(history.assay_delay_s if history else None),
        sample_window=span(rule.sample_window_s),
        lag=span(rule.lag_s),
        weights=order.weights,
        jobs=1,
        progress=False,
    )
    if running and running.measuring and model.measuring:  # it may have trained its own network
        measuring = model.measuring.model_copy(update={"network": running.measuring.network})
        model = model.model_copy(update={"measuring": measuring})
    model.save(order.output)
    if running is None:
        return model.record, None
    alone = running.model_copy(update={"sensors": (sensor,), "rule": rule})
    if model.record.times_s is not None:  # forward validation scores only the later labels
        first_ms, _ = sampled_span_ms(round(model.record.times_s.min() * 1000), rule)
        taken = pd.to_datetime(readings["timestamp"], utc=True, format="ISO8601")
        readings = readings[taken >= pd.Timestamp(first_ms, unit="ms", tz=UTC)]
    try:
        return model.record, alone.validate(readings, labels=sheet, progress=False).record
    except InputError as error:
        _log.warning("The running model cannot be scored on the history: %s", error)
        return model.record, None


def _readings(store: Store, layout: Layout, labels: list[Label], rule: JoinRule) -> pd.DataFrame:
    """Return some readings of each label, of those that were measured as they are now."""
    lag_ms = round(rule.lag_s * 1000)
    if labels[0].end:
        spans_ms = [
            (to_ms(one.start) - lag_ms, to_ms(one.end or one.start) - lag_ms) for one in labels
        ]
    else:
        times_ms = [to_ms(assay.start) for assay in labels]
        spans_ms = [sampled_span_ms(time_ms, rule) for time_ms in times_ms]
        # And the readings from which their changes are taken.
        back_ms = round(LOOK_BACK_PERIODS * np.median(np.diff(times_ms))) if labels[1:] else 0
        spans_ms += [(start_ms - back_ms, end_ms - back_ms) for start_ms, end_ms in spans_ms]
    room = _MOST_CELLS // (len(layout.columns) + len(layout.descriptors)) // len(spans_ms)
    most = min(max(room, 1), _READINGS_PER_LABEL)
    with store.reading() as db:
        ids = {
            number
            for start_ms, end_ms in spans_ms
            for number in reading_ids(
                db, layout.camera, start_ms, end_ms, (end_ms - start_ms) // most, most + 1
            )
        }
        table = readings_table(db, ids) if ids else pd.DataFrame({"recipe": [], "setup": []})
    # Another region or scale of the same camera is welcome; pixels among millimetres are not.
    scaled = [
        ('"mm_per_px"' in setup) == ('"mm_per_px"' in layout.setup) for setup in table["setup"]
    ]
    table = table[(table["recipe"] == layout.recipe) & np.array(scaled, bool)]
    if table.empty:
        raise InputError(
            f"The history holds no readings, by the present recipe, at the times of the "
            f"{len(labels)} assays or labels."
        )
    columns = ["source", "recipe", "timestamp", "flags", *layout.columns, *layout.descriptors]
    return table.reindex(columns=columns).assign(setup=layout.setup).reset_index(drop=True)

"""Training a new model on a camera's history, in a process of its own."""

import logging
import math
import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from frothscope.core import FrothscopeError, InputError
from frothscope.labels import JoinRule
from frothscope.live._camera_setup import CameraSetup
from frothscope.live._config import Plant
from frothscope.live._retrain._readings import Span, label_spans, training_table
from frothscope.live._values import Retraining
from frothscope.live.history import Evidence, Layout, Store, find_labels, label_sheet
from frothscope.live.processes import Child, ChildLost, MeterSpec
from frothscope.models import AUTO, CNN_LSTMS, Record, Sensor
from frothscope.prediction import (
    Measuring,
    Model,
    Origins,
    Reader,
    load_model,
    revision_doubt,
)
from frothscope.training import TrainingPlan, refit

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Order:
    store: Path
    layout: Layout
    spec: MeterSpec
    clips: dict[int, Path]
    target: str
    running: Path | None
    output: Path
    running_name: str = ""


class Retrainer:
    """Runs one retraining at a time, and remembers each camera's last."""

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._last: dict[str, Retraining] = {}

    def __enter__(self) -> Self:
        for camera in self._plant.camera:
            with suppress(OSError):
                mark = self._mark(camera.name)
                started = datetime.fromtimestamp(mark.stat().st_mtime, UTC)
                target, reason = mark.read_text("utf-8", "replace"), "A restart interrupted it."
                self._last[camera.name] = Retraining(target, "failed", started, reason)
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
            camera_setup.spec,
            Evidence(self._plant).clips(camera),
            target,
            running.path if running else None,
            self._plant.folder("models") / name,
            running.name if running else "",
        )
        with self._lock:
            if any(last.state == "running" for last in self._last.values()):
                raise InputError("A model is being trained already. Wait until it is done.")
            started = Retraining(
                target, "running", now, running=running.sensor.record if running else None
            )
            self._last[camera] = started
            with suppress(OSError):  # saving the model will meet the same fault, and tell it
                order.output.parent.mkdir(exist_ok=True)
                self._mark(camera).write_text(target, "utf-8")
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

    def note_switch(self, camera: str, file_name: str) -> None:
        with self._lock:
            if (last := self.last(camera)) and last.model == file_name:
                self._last[camera] = replace(last, state="switched")

    def _mark(self, camera: str) -> Path:
        """Return the file that names the target for as long as a training is unfinished."""
        return self._plant.folder("models") / f"{camera}.training"

    def _await(self, order: _Order) -> None:
        try:
            with Child(_retrain, order) as child:
                answer = child.receive(math.inf, self._stopping)
        except (ChildLost, OSError) as how:
            answer = f"The training process {how}."
        with self._lock, suppress(OSError):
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
            if not (self._stopping.is_set() and isinstance(answer, str)):
                self._mark(order.layout.camera).unlink()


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
    layout, target, network = order.layout, order.target, order.spec.meter().network
    running = load_model(order.running) if order.running else None
    with Store(order.store) as store:
        labels = find_labels(store, layout.camera, target=target)
        if not labels:
            raise InputError(f"{layout.camera} has no assays or labels of {target!r:.60}.")
        is_class = labels[0].end is not None
        plan = _plan(running, target).replace(kind="class" if is_class else "number")
        rule = running.rule if running else JoinRule()
        rule = rule.replace(key=None, time_zone=None, time=None if is_class else "time")
        spans, before = label_spans(labels, rule)
        readings = training_table(
            store, layout, [*spans, *before], order.clips, network, is_consecutive=plan.window > 1
        )
    sheet, wanted = label_sheet(labels), Measuring.of(layout.provenance, network)
    model = refit(readings, sheet, plan, rule, Reader(jobs=1, progress=False), wanted)
    [sensor] = model.sensors
    if model.measuring and revision_doubt(sensor, model.measuring, wanted):
        raise InputError(
            "No assay or label has an evidence clip, or readings that were measured as they are "
            "now, so a new model could not be scored. Enter some new ones first."
        )
    rival = None
    if running:
        alone = running.model_copy(update={"sensors": (_sensor(running, target),), "rule": rule})
        rival = _scored_alike(alone, model, readings, sheet, spans)
    if rival:  # in the file, so that the comparison lasts as long as the model
        rivals = sensor.record.rivals | {order.running_name: rival.validation}
        record = sensor.record.model_copy(update={"rivals": rivals})
        model = model.model_copy(
            update={"sensors": (sensor.model_copy(update={"record": record}),)}
        )
    model.save(order.output)
    return model.record, rival


def _sensor(model: Model, target: str) -> Sensor:
    return next(sensor for sensor in model.sensors if sensor.target == target)


def _plan(running: Model | None, target: str) -> TrainingPlan:
    """Return the running model's options, but for those that speak of its own label sheet."""
    plan = TrainingPlan(targets=(target,))
    if running:
        plan = TrainingPlan(**running.options).replace(targets=plan.targets)
    if CNN_LSTMS.intersection(plan.methods) and not find_spec("torch"):
        plan = plan.replace(methods=[AUTO], window=1)  # a plant computer never needs torch
    return plan.replace(group=None, frame_split=False)


def _scored_alike(
    running: Model, new: Model, readings: pd.DataFrame, sheet: pd.DataFrame, spans: list[Span]
) -> Record | None:
    """Score the running model on the readings that scored the new one."""
    assert new.measuring
    origins = Origins.of(readings["recipe"], readings["setup"])
    scored = origins.eras(new.measuring, new.sensors[0].inputs.names) == 0
    if new.record.times_s is not None:  # forward validation scores only the later labels
        passed_ms = (new.record.times_s.min() - new.rule.lag_s) * 1000
        first_ms = max((start_ms for start_ms, _ in spans if start_ms < passed_ms), default=0)
        taken = pd.to_datetime(readings["timestamp"], utc=True, format="ISO8601")
        scored &= taken >= pd.Timestamp(first_ms, unit="ms", tz=UTC)
    try:
        return running.validate(readings[scored], labels=sheet, progress=False).record
    except InputError as error:
        _log.warning("The running model cannot be scored on the history: %s", error.message)
        return None

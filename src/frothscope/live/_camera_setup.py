"""How a camera is measured and estimated: its view, recipe and models, checked together."""

import hashlib
import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from frothscope.analysis import Provenance
from frothscope.core import PRESETS, InputError, PathLike, Recipe, Setup
from frothscope.labels import JoinRule
from frothscope.live._config import AlarmRule, CameraSettings, Plant
from frothscope.live._values import CameraInfo, Estimate, Latest, Target, unit_of
from frothscope.live.history import Choices, Layout
from frothscope.live.processes import MeterSpec, clip_timing
from frothscope.models import Sensor
from frothscope.prediction import Model, check_fit, load_model, revision_doubt

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    """The model that estimates one target."""

    path: Path
    #: The file's name and the start of its SHA-256.
    name: str
    model: Model
    sensor: Sensor
    #: Why all its estimates are uncertain: an upgrade has changed some of its inputs.
    doubt: str = ""

    def bad(self, reason: str) -> Estimate:
        return Estimate(status="bad", reason=reason, model=self.name)

    @property
    def rules(self) -> list[JoinRule]:
        """Which froth it learns from: a sample's own, and that from which it takes changes."""
        rule, history = self.model.rule, self.sensor.inputs.history
        back_s = -history.before_s(np.zeros(1)).item() if history else 0
        return [rule, rule.replace(lag_s=rule.lag_s + back_s)]

    @property
    def series(self) -> tuple[str, ...]:
        chances = self.sensor.classes and dict.fromkeys(self.sensor.classes, 0.0)
        example = self.bad("").model_copy(update={"probabilities": chances})
        return tuple(example.series(self.sensor.target))


@dataclass(frozen=True, eq=False)
class CameraSetup:
    """One arrangement of a camera. A change makes a new one."""

    camera: CameraSettings
    choices: Choices
    spec: MeterSpec
    layout: Layout
    models: dict[str, Running]

    @property
    def setup(self) -> Setup:
        return self.spec.setup

    @cached_property
    def info(self) -> CameraInfo:
        targets = {
            target: Target(
                unit=unit_of(target),
                classes=running.sensor.classes,
                series=running.series,
                model=running.name,
                can_switch_back=target in self.choices.models,
            )
            for target, running in self.models.items()
        }
        return CameraInfo(
            name=self.camera.name,
            kind=self.camera.kind,
            every_s=self.camera.every_s,
            recipe=self.layout.recipe,
            view=self.setup.view,
            quantities={name: unit_of(name) for name in self.layout.columns},
            targets=targets,
        )

    def bad(self, reason: str, timestamp: datetime | None) -> Latest:
        return Latest(
            timestamp=timestamp,
            status="bad",
            reason=reason,
            values=dict.fromkeys(self.layout.columns),
            estimates={target: running.bad(reason) for target, running in self.models.items()},
        )

    def model_of(self, target: str) -> Running:
        if target not in self.models:
            raise InputError(f"{self.camera.name} has no model of {target!r:.60}.")
        return self.models[target]

    def switched(self, target: str, path: PathLike) -> Choices:
        before = self.choices.models.get(target, (None, None))[0]
        return self.choices.with_models(target, Path(path).absolute(), before)

    def switched_back(self, target: str) -> Choices:
        if target not in self.choices.models:
            raise InputError(f"The model of {target!r:.60} has not been switched.")
        return self.choices.with_models(target, *reversed(self.choices.models[target]))


def arrange(
    plant: Plant, camera: CameraSettings, choices: Choices, *, recipe: Recipe | None = None
) -> CameraSetup:
    """Return the camera's set-up, or raise why it cannot work. `recipe` is the running one."""
    try:
        models = _models(camera, choices)
        measured = [(r.path, r.model.measuring) for r in models.values() if r.model.measuring]
        implied = measured[0][1].setup.recipe if measured else PRESETS["default"]
        setup = Setup(
            recipe=recipe or camera.recipe or implied,
            view=choices.view or camera.view,
            every_s=camera.every_s,
        )
        if (span_s := clip_timing(setup).span_s) > camera.every_s:
            raise InputError(f"its recipe needs every_s to be {span_s:g} or more.")
        holder = next((path for path, measuring in measured if measuring.network), None)
        spec = MeterSpec(setup, holder, plant.weights)
        meter = spec.meter()
        seen = Provenance.today(setup, meter.network)
        models = {target: _fitted(running, seen) for target, running in models.items()}
        estimated = tuple(name for running in models.values() for name in running.series)
        layout = Layout(camera.name, meter.label, seen.to_cell(), tuple(meter.columns), estimated)
        for rule in camera.alarm:
            _check_alarm(rule, layout, models)
    except InputError as error:
        raise error.at(f"Camera {camera.name}") from None
    for running in models.values():
        if running.doubt:
            name = running.path.name
            _log.warning(
                "%s: %s gives uncertain estimates, since %s.", camera.name, name, running.doubt
            )
    return CameraSetup(camera, choices, spec, layout, models)


def _models(camera: CameraSettings, choices: Choices) -> dict[str, Running]:
    models: dict[str, Running] = {}
    for path in camera.models:
        for target, running in _read(path).items():
            if models.setdefault(target, running) is not running:
                raise InputError(f"two of its models estimate {target}.")
    for target, (chosen, _) in choices.models.items():
        if chosen:
            if target not in (found := _read(chosen)):
                raise InputError(f"the model {chosen.name} does not estimate {target!r:.60}.")
            models[target] = found[target]
    return models


def _read(path: Path) -> dict[str, Running]:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    model, name = _loaded(path, digest), f"{path.name}:{digest[:8]}"
    return {sensor.target: Running(path, name, model, sensor) for sensor in model.sensors}


@lru_cache(16)
def _loaded(path: Path, digest: str) -> Model:
    """Cameras share a model, for as long as its file is the same."""
    return load_model(path)


def _fitted(running: Running, seen: Provenance) -> Running:
    """Return the model with its doubt about the camera's readings, or raise if it does not fit."""
    trained, sensor, measured = running.model.measuring, running.sensor, seen.families
    try:
        if trained is None:
            raise InputError("The model was trained on a table, not on froth.")
        check_fit(sensor, trained, seen)
        if lacking := [name for name in sensor.inputs.names if name not in measured]:
            raise InputError(f"The model needs {', '.join(lacking[:4])}, which no camera gives.")
        if sensor.target in measured:
            raise InputError(f"The model estimates {sensor.target}, which is already measured.")
    except InputError as error:
        raise error.at(running.path.name) from None
    return replace(running, doubt=revision_doubt(sensor, trained, seen))


def _check_alarm(rule: AlarmRule, layout: Layout, models: dict[str, Running]) -> None:
    classes = models[rule.value].sensor.classes if rule.value in models else None
    if rule.value not in (*layout.names, *models):
        raise InputError(
            f"the alarm {rule.name!r} watches {rule.value}, which is not a quantity of its view "
            "and recipe, nor a target of its models."
        )
    if not set(rule.classes) <= set(classes or ()) or bool(classes) != bool(rule.classes):
        needs = f"classes out of {', '.join(classes)}" if classes else "limits, not classes"
        raise InputError(f"the alarm {rule.name!r} on {rule.value} needs {needs}.")

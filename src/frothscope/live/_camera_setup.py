"""How a camera is measured and estimated: its view, recipe and models, checked together."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from frothscope.analysis import Provenance, describe
from frothscope.core import PRESETS, InputError, PathLike, Recipe, Setup, View
from frothscope.labels import JoinRule
from frothscope.live._config import AdviceSettings, AlarmRule, CameraSettings, Plant
from frothscope.live._values import (
    AdviceInfo,
    CameraInfo,
    Estimate,
    Latest,
    TagInfo,
    Target,
    finite,
    unit_of,
)
from frothscope.live.history import Choices, Layout
from frothscope.live.processes import MeterSpec, clip_timing
from frothscope.models import Sensor
from frothscope.prediction import Model, check_fit, load_model, revision_doubt
from frothscope.simulate import CELL_SETTINGS

STOPPED = "the model is stopped"
_READING_COLUMNS = ("camera", "source", "recipe", "frame", "time_s", "timestamp", "flags", "setup")


class UnfitModel(InputError):
    """A model cannot estimate from what the camera would measure."""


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
    is_stopped: bool = False

    def bad(self, reason: str) -> Estimate:
        return Estimate(status="bad", reason=reason, model=self.name)

    def estimate(self, row: Mapping[Any, Any], bias: float = 0.0) -> Estimate:
        """Return a row of the sensor's estimates, with a number corrected by `bias`."""
        if row["status"] == "bad":
            return self.bad(row["reason"])
        told = {"status": row["status"], "reason": row["reason"], "model": self.name}
        if self.sensor.classes:
            chances = {name: float(row[f"p_{name}"]) for name in self.sensor.classes}
            return Estimate(estimate=row["estimate"], probabilities=chances, **told)
        estimate, lower, upper = (finite(row[key] + bias) for key in ("estimate", "lower", "upper"))
        return Estimate(estimate=estimate, lower=lower, upper=upper, bias=bias, **told)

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
    def tags(self) -> tuple[str, ...]:
        return self.camera.process_tags

    @cached_property
    def tag_layout(self) -> Layout | None:
        if not (self.tags or self.camera.advice):
            return None
        return Layout(self.camera.name, "", "", self.tags, self.info.advice_series)

    @cached_property
    def info(self) -> CameraInfo:
        targets = {
            target: Target(
                unit=unit_of(target),
                classes=running.sensor.classes,
                series=running.series,
                model=running.name,
                can_switch_back=bool(self.previous(target)),
                is_stopped=running.is_stopped,
            )
            for target, running in self.models.items()
        }
        advice, is_simulated = self.camera.advice, "froth" in self.camera.options
        ranges = {name: (ends[0], ends[-1]) for name, ends in CELL_SETTINGS.items() if is_simulated}
        return CameraInfo(
            name=self.camera.name,
            kind=self.camera.kind,
            every_s=self.camera.every_s,
            recipe=self.layout.recipe,
            view=self.setup.view,
            quantities={name: unit_of(name) for name in self.layout.columns},
            targets=targets,
            bank=self.camera.bank or self.camera.name.rstrip("0123456789").rstrip("-_"),
            tags={
                tag.name: TagInfo(
                    label=describe(tag.name).label,
                    unit=unit_of(tag.name),
                    is_assay=tag.assay,
                    simulated=ranges.get(tag.name),
                )
                for tag in self.camera.tag
            },
            advice=AdviceInfo(
                target=advice.response.target if advice.response else None,
                between=advice.between,
                settings=tuple(advice.limits),
            )
            if advice
            else None,
        )

    def bad(self, reason: str, timestamp: datetime | None) -> Latest:
        return Latest(
            timestamp=timestamp,
            status="bad",
            reason=reason,
            values=dict.fromkeys(self.layout.columns),
            estimates={target: running.bad(reason) for target, running in self.models.items()},
        )

    def without_stopped(self, latest: Latest) -> Latest:
        """Withdraw at once what a model estimated before it was stopped."""
        stopped = {t: one.bad(STOPPED) for t, one in self.models.items() if one.is_stopped}
        return latest.model_copy(update={"estimates": latest.estimates | stopped})

    def model_of(self, target: str) -> Running:
        if target not in self.models:
            raise InputError(f"{self.camera.name} has no model of {target!r:.60}.")
        return self.models[target]

    def changed(
        self, plant: Plant, choices: Choices, may_stop: Collection[str] = ()
    ) -> "CameraSetup":
        """Return the set-up with other choices. The recipe stays while the monitor runs."""
        return arrange(plant, self.camera, choices, recipe=self.setup.recipe, may_stop=may_stop)

    def previous(self, target: str) -> Path | None:
        """Return the file of the model that ran before the last switch."""
        if target not in self.choices.models:
            return None
        return self.choices.models[target][1] or self._plant_files.get(target)

    @cached_property
    def _plant_files(self) -> dict[str, Path]:
        return {t: one.path.absolute() for t, one in running_models(self.camera, Choices()).items()}

    def switched(self, target: str, path: PathLike) -> Choices:
        path, choices = Path(path).absolute(), self.choices.with_stopped(target, False)
        if target in self.models and self.models[target].path.absolute() == path:
            return choices
        own = None if path == self._plant_files.get(target) else path
        return choices.with_models(target, own, choices.models.get(target, (None, None))[0])

    def switched_back(self, target: str) -> Choices:
        if not (previous := self.previous(target)):
            raise InputError(f"No model of {target!r:.60} ran before this one.")
        return self.switched(target, previous)

    def stopped(self, target: str) -> Choices:
        return self.choices.with_stopped(self.model_of(target).sensor.target)


def arrange(
    plant: Plant,
    camera: CameraSettings,
    choices: Choices,
    *,
    recipe: Recipe | None = None,
    may_stop: Collection[str] = (),
) -> CameraSetup:
    """Return the camera's set-up, or raise why it cannot work. `recipe` is the running one.

    A model that does not fit is refused, or stopped if `may_stop` holds its target.
    """
    try:
        models = running_models(camera, choices)
        measured = [(r.path, r.model.measuring) for r in models.values() if r.model.measuring]
        implied = measured[0][1].setup.recipe if measured else PRESETS["default"]
        view = choices.view or camera.view
        sizes = (measuring.setup.sized(view).size_px for _, measuring in measured)
        setup = Setup(
            recipe=recipe or camera.recipe or implied,
            view=view.replace(**{key: None for key in View.AIR_TAGS if key in camera.process_tags}),
            every_s=camera.every_s,
            size_px=next(filter(None, sizes), view.size_px),
        )
        if (span_s := clip_timing(setup).span_s) > camera.every_s:
            raise InputError(f"its recipe needs every_s to be {span_s:g} or more.")
        holder = next((path for path, measuring in measured if measuring.network), None)
        spec = MeterSpec(setup, holder, plant.weights)
        meter = spec.meter()
        seen = Provenance.today(setup, meter.network)
        for target, running in models.items():
            try:
                if target not in choices.stopped:
                    running = _fitted(running, seen, camera)
            except UnfitModel:
                if target not in may_stop:
                    raise
                choices = choices.with_stopped(target)
            models[target] = replace(running, is_stopped=target in choices.stopped)
        estimated = tuple(name for running in models.values() for name in running.series)
        layout = Layout(camera.name, meter.label, seen.to_cell(), tuple(meter.columns), estimated)
        for rule in camera.alarm:
            _check_alarm(rule, (*layout.names, *camera.process_tags), models)
        _check_tags(camera, setup.view, layout, models)
        if camera.advice:
            _check_advice(camera.advice, camera, layout, models)
    except InputError as error:
        raise error.at(f"Camera {camera.name}") from None
    return CameraSetup(camera, choices, spec, layout, models)


def running_models(camera: CameraSettings, choices: Choices) -> dict[str, Running]:
    models: dict[str, Running] = {}
    for path in camera.models:
        for target, running in read_models(path).items():
            if models.setdefault(target, running) is not running:
                raise InputError(f"two of its models estimate {target}.")
    for target, (chosen, _) in choices.models.items():
        if chosen:
            if target not in (found := read_models(chosen)):
                raise InputError(f"the model {chosen.name} does not estimate {target!r:.60}.")
            models[target] = found[target]
    return models


def read_models(path: Path) -> dict[str, Running]:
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


def _fitted(running: Running, seen: Provenance, camera: CameraSettings) -> Running:
    """Return the model with its doubt about the camera's readings, or raise if it does not fit."""
    trained, sensor, measured = running.model.measuring, running.sensor, seen.families
    try:
        if trained is None:
            raise InputError("The model was trained on a table, not on froth.")
        check_fit(sensor, trained, seen)
        if lacking := [
            n for n in sensor.inputs.names if n not in (*measured, *camera.process_tags)
        ]:
            raise InputError(
                f"The model needs {', '.join(lacking[:4])}, which no camera gives. "
                "Add a [[camera.tag]] of just that name."
            )
        if delayed := list(sensor.inputs.delayed):
            raise InputError(
                f"The model takes {', '.join(delayed[:4])} as late as its assays, but tags come at "
                "once. Train it with them known at once.",
                parameter="known_at_once",
            )
        if sensor.target in measured:
            raise InputError(f"The model estimates {sensor.target}, which is already measured.")
    except InputError as error:
        told = f"{running.path.name}: {error.message}"
        raise UnfitModel(told, parameter=error.parameters) from None
    return replace(running, doubt=revision_doubt(sensor, trained, seen))


def _check_alarm(rule: AlarmRule, names: tuple[str, ...], models: dict[str, Running]) -> None:
    classes = models[rule.value].sensor.classes if rule.value in models else None
    if rule.value not in (*names, *models):
        raise InputError(
            f"the alarm {rule.name!r} watches {rule.value}, which is not a quantity of its view "
            "and recipe, a tag, or a target of its models."
        )
    if not set(rule.classes) <= set(classes or ()) or bool(classes) != bool(rule.classes):
        needs = f"classes out of {', '.join(classes)}" if classes else "limits, not classes"
        raise InputError(f"the alarm {rule.name!r} on {rule.value} needs {needs}.")


def _check_tags(
    camera: CameraSettings, view: View, layout: Layout, models: dict[str, Running]
) -> None:
    taken = {*layout.names, *models, *_READING_COLUMNS}
    for tag in camera.tag:
        is_result = tag.assay and tag.name in models and not models[tag.name].sensor.classes
        if tag.name in taken and not is_result:
            remedy = "An analyser's needs assay = true" if tag.name in models else "Rename it"
            raise InputError(f"the tag {tag.name} has the name of one of its own values. {remedy}.")
    given = [key for key in View.AIR_TAGS if getattr(view, key) or key in camera.process_tags]
    if view.lip_length_mm and (lacking := [key for key in View.AIR_TAGS if key not in given]):
        raise InputError(f"air recovery also needs {lacking[0]}, in the view or as a tag.")


def _check_advice(
    advice: AdviceSettings, camera: CameraSettings, layout: Layout, models: dict[str, Running]
) -> None:
    classes = [name for running in models.values() for name in running.sensor.classes or ()]
    if unknown := [name for name in advice.actions if name not in classes]:
        raise InputError(
            f"its advice has an action for {unknown[0]!r:.60}, but its models' conditions are "
            f"{', '.join(classes) or 'none'}."
        )
    if adviser := advice.adviser:
        target = adviser.response.target
        if target not in layout.columns and (target not in models or models[target].sensor.classes):
            raise InputError(
                f"its advice is for {target}, which is not a quantity of its view and recipe, "
                "nor a number that its models estimate."
            )
        if lacking := [e.input for e in adviser.effects if e.input not in camera.process_tags]:
            raise InputError(f"its advice needs a [[camera.tag]] named {lacking[0]}.")

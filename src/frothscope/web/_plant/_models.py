"""Routes that list, retrain, start and stop a camera's models."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from frothscope import reports
from frothscope.core import InputError, Section
from frothscope.live import ModelFile, Retraining
from frothscope.web._plant._sessions import CameraSettings, Operator, Running

routes = APIRouter(tags=["models"])


class Choice(Section):
    target: str


class ModelChoice(Choice):
    #: A listed model's name. By default, the one that was just retrained.
    model: str | None = None


class ListedModel(BaseModel):
    """A `ModelFile`, with what validation found in words and as a table."""

    target: str
    name: str
    state: str
    is_in_plant_file: bool
    is_previous: bool
    saved: datetime | None
    misfit: str
    doubt: str
    method: str
    label_count: int
    basis: str
    verdict: str
    beats_baseline: bool
    headings: list[str]
    rows: list[dict[str, Any]]
    notes: tuple[str, ...]
    #: Whether its RMSE or accuracy is worse than the running model's on the same labels. None if
    #: the two were never scored together.
    is_worse: bool | None


class Retrained(BaseModel):
    target: str
    state: str
    started: datetime
    reason: str
    #: The new model's file.
    model: str | None


class Models(BaseModel):
    models: list[ListedModel]
    #: Why some files cannot be read.
    faults: list[str]
    retraining: Retrained | None


@routes.get("/cameras/{name}/models")
def models(monitor: Running, camera: CameraSettings) -> Models:
    """Every model of the camera with its scores, and how the last retraining went."""
    last = monitor.retraining(camera)  # first, so that a model that it calls done is listed
    found, faults = monitor.models(camera)
    return Models(
        models=[_listed(one, found) for one in found],
        faults=faults,
        retraining=_retrained(last) if last else None,
    )


@routes.post("/cameras/{name}/models/retrain")
def retrain(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> Retrained:
    """Start to train on the camera's history. Nothing changes until the switch."""
    return _retrained(monitor.retrain(camera, choice.target))


@routes.post("/cameras/{name}/models/switch")
def switch(_: Operator, monitor: Running, camera: CameraSettings, choice: ModelChoice) -> None:
    """Estimate with a model from the next clip on."""
    paths = {(one.target, one.name): one.path for one in monitor.models(camera)[0]}
    path = paths.get((choice.target, choice.model or ""))
    if choice.model and not path:
        raise InputError(f"{camera} has no model {choice.model!r:.100} of {choice.target!r:.60}.")
    monitor.switch_model(camera, choice.target, path)


@routes.post("/cameras/{name}/models/switch-back")
def switch_back(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> None:
    """Go back to the model before the last switch."""
    monitor.switch_back(camera, choice.target)


@routes.post("/cameras/{name}/models/stop")
def stop(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> None:
    """Make a target's estimates bad until the next switch."""
    monitor.stop_model(camera, choice.target)


def _retrained(last: Retraining) -> Retrained:
    return Retrained.model_validate(last, from_attributes=True)


def _listed(model: ModelFile, others: list[ModelFile]) -> ListedModel:
    record = model.record
    siblings = {one.name: one.state for one in others if one.target == model.target}
    running = next((name for name, state in siblings.items() if state == "running"), "")
    rival = record.rivals.get(running)
    headings, rows = reports.score_table(record)
    return ListedModel(
        **vars(model),
        method=record.method,
        label_count=record.label_count,
        basis=reports.basis(record),
        verdict=reports.verdict(record),
        beats_baseline=record.beats_baseline,
        headings=headings,
        rows=[asdict(r) for r in rows if r.role not in ("rival", "training") or r.name in siblings],
        notes=record.notes,
        is_worse=_error(record.validation) > _error(rival) if rival else None,
    )


def _error(scores: dict[str, float | None]) -> float:
    return scores.get("rmse") or -(scores.get("accuracy") or 0)

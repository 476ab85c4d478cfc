"""Routes that retrain a camera's models and switch between them."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from frothscope import reports
from frothscope.core import Section
from frothscope.live import Retraining, Target
from frothscope.models import Record
from frothscope.web._plant._sessions import CameraSettings, Operator, Running

routes = APIRouter(tags=["models"])


class Choice(Section):
    target: str


class Validation(BaseModel):
    """What validation found, in words and as a table."""

    method: str
    basis: str
    verdict: str
    beats_baseline: bool
    headings: list[str]
    rows: list[dict[str, Any]]
    notes: tuple[str, ...]


class Retrained(BaseModel):
    target: str
    state: str
    started: datetime
    reason: str
    model: str | None
    new: Validation | None
    running_on_history: Validation | None
    #: Whether the new model's RMSE or accuracy is worse than the running one's on the history.
    is_worse: bool


class Models(BaseModel):
    targets: dict[str, Target]
    #: By target.
    running: dict[str, Validation]
    retraining: Retrained | None


@routes.get("/cameras/{name}/models")
def models(monitor: Running, camera: CameraSettings) -> Models:
    """How the running models were validated, and how the last retraining went."""
    targets, last = monitor.cameras()[camera].targets, monitor.retraining(camera)
    running = {target: _validation(monitor.record(camera, target)) for target in targets}
    return Models(targets=targets, running=running, retraining=_retrained(last) if last else None)


@routes.post("/cameras/{name}/models/retrain")
def retrain(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> Retrained:
    """Start to train on the camera's history. Nothing changes until the switch."""
    return _retrained(monitor.retrain(camera, choice.target))


@routes.post("/cameras/{name}/models/switch")
def switch(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> None:
    """Estimate with the retrained model from the next clip on."""
    monitor.switch_model(camera, choice.target)


@routes.post("/cameras/{name}/models/switch-back")
def switch_back(_: Operator, monitor: Running, camera: CameraSettings, choice: Choice) -> None:
    """Go back to the model before the last switch."""
    monitor.switch_back(camera, choice.target)


def _retrained(last: Retraining) -> Retrained:
    return Retrained(
        target=last.target,
        state=last.state,
        started=last.started,
        reason=last.reason,
        model=last.model,
        new=_validation(last.new) if last.new else None,
        running_on_history=_validation(old) if (old := last.running_on_history) else None,
        is_worse=bool(last.new and old and _error(last.new) > _error(old)),
    )


def _error(record: Record) -> float:
    return record.validation.get("rmse") or -(record.validation.get("accuracy") or 0)


def _validation(record: Record) -> Validation:
    headings, rows = reports.score_table(record)
    return Validation(
        method=record.method,
        basis=reports.basis(record),
        verdict=reports.verdict(record),
        beats_baseline=record.beats_baseline,
        headings=headings,
        rows=[asdict(row) for row in rows if row.role not in ("rival", "training")],
        notes=record.notes,
    )

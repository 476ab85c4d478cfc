"""Routes by which operators enter labels, acknowledge alarms and set views."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from fastapi import Path as InPath
from pydantic import Field, StringConstraints
from starlette.concurrency import run_in_threadpool

from frothscope.core import InputError, Section, View
from frothscope.live import Alarm, CameraInfo, Label, LabelImport, UnfitModel
from frothscope.tables import is_table, read_table
from frothscope.web._app import receive_file
from frothscope.web._plant._sessions import CameraSettings, Operator, Running
from frothscope.web._plant._watching import Moment
from frothscope.web._sheets import SheetAnswers

MAX_SHEET_BYTES = 20_000_000
_ALL = 2**31

routes = APIRouter(tags=["operating"])

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_Id = Annotated[int, InPath(gt=-(2**63), lt=2**63)]


class Assay(Section):
    target: _Text
    value: Annotated[float, Field(strict=True)]
    sampled: Moment
    #: Such as feed, if the sample is not of this cell's froth.
    point: _Text | None = None
    replace: bool | None = None


class Period(Section):
    target: _Text
    value: _Text
    start: Moment
    end: Moment
    replace: bool | None = None


class SavedAssay(Label):
    #: What it does to the estimates, or why nothing.
    correction: str
    #: If it is an outlier, the median of the assays around it.
    usual: float | None


class SheetUpload(SheetAnswers):
    """A sheet's name, and how to read it."""

    file_name: str


class Upload(SheetUpload):
    """With the other options of `import-labels`."""

    replace: bool | None = None
    camera: str | None = None
    time: str | None = None
    point: str | None = None
    target: list[str] | None = None
    time_zone: str | None = None


@routes.post("/cameras/{name}/assays")
def add_assay(by: Operator, monitor: Running, camera: CameraSettings, assay: Assay) -> SavedAssay:
    """Store a laboratory result. If another has its time, `replace` must say true or false."""
    entry, point = (assay.target, assay.value, assay.sampled), assay.point or ""
    label = monitor.add_assay(camera, *entry, point=point, replace=assay.replace, by=by)
    return SavedAssay(
        **label.model_dump(),
        correction=monitor.correction(camera, label.target, [label.id]),
        usual=monitor.search_labels(camera, only_outliers=True, most=_ALL).usual.get(label.id),
    )


@routes.post("/cameras/{name}/periods")
def label_period(by: Operator, monitor: Running, camera: CameraSettings, period: Period) -> Label:
    """Store which condition held during a period. An overlap needs `replace`."""
    return monitor.label_period(camera, **period.model_dump(), by=by)


@routes.put("/uploads/labels")
async def import_labels(
    by: Operator,
    monitor: Running,
    request: Request,
    upload: Annotated[Upload, Query()],
) -> list[Label]:
    """Store all of a sheet, or none, and answer what is new. The body is the file, up to 20 MB."""
    options = upload.model_dump(exclude={"file_name"})
    async with _received(request, upload.file_name) as path:
        return await run_in_threadpool(monitor.import_labels, path, by=by, **options)


@routes.put("/uploads/columns")
async def sheet_columns(
    _: Operator, request: Request, upload: Annotated[SheetUpload, Query()]
) -> list[str]:
    """The columns of a sheet, of which nothing is stored. The body is the file."""
    options = upload.model_dump(exclude={"file_name"})
    async with _received(request, upload.file_name) as path:
        return list((await run_in_threadpool(read_table, path, **options)).columns)


@asynccontextmanager
async def _received(request: Request, file_name: str) -> AsyncIterator[Path]:
    if not is_table(file_name):
        raise InputError(f"{file_name:.80} is not a CSV or Excel file.")
    with TemporaryDirectory() as scratch:
        # Under its own name, which messages give, less what a file system may refuse.
        path = Path(scratch, re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", file_name)[-60:])
        await receive_file(request, path)
        yield path


@routes.get("/cameras/{name}/imports/{import_id}/corrections")
def corrections(monitor: Running, camera: CameraSettings, import_id: _Id) -> dict[str, str]:
    """By target, what an import's assays do to the camera's estimates, or why nothing."""
    ids: dict[str, set[int]] = {}
    for label in monitor.labels(camera, most=_ALL):
        if label.import_id == import_id and not label.end:
            ids.setdefault(label.target, set()).add(label.id)
    return {target: monitor.correction(camera, target, own) for target, own in ids.items()}


@routes.delete("/imports/{import_id}")
def undo_import(_: Operator, monitor: Running, import_id: _Id) -> LabelImport:
    """Remove what an import added, and bring back what it replaced."""
    return monitor.undo_import(import_id)


@routes.delete("/labels/{label_id}")
def remove_label(_: Operator, monitor: Running, label_id: _Id) -> None:
    """Remove a mistaken assay or labelled period."""
    monitor.remove_label(label_id)


@routes.post("/alarms/{alarm_id}/acknowledge")
def acknowledge(by: Operator, monitor: Running, alarm_id: _Id) -> Alarm:
    """Note that an operator has seen an alarm."""
    return monitor.acknowledge(alarm_id, by=by)


@routes.put("/cameras/{name}/view")
def set_view(
    _: Operator,
    monitor: Running,
    camera: CameraSettings,
    view: Annotated[dict[str, Any], Body()],
    stop_models: bool = False,
) -> CameraInfo:
    """Measure in another view from the next clip on. The body has the keys of a view file.

    A view that a model does not fit is refused, unless `stop_models` is true.
    """
    try:
        monitor.set_view(camera, View(**view), stop_models=stop_models)
    except UnfitModel as error:
        raise InputError(error.message, parameter=(*error.parameters, "stop_models")) from None
    return monitor.cameras()[camera]


class SimulatedSetting(Section):
    setting: _Text
    value: Annotated[float, Field(strict=True)]


@routes.put("/cameras/{name}/simulated")
def set_simulated(
    _: Operator, monitor: Running, camera: CameraSettings, change: SimulatedSetting
) -> SimulatedSetting:
    """Change a setting of one of the demo's simulated cells. A real plant is never written to."""
    monitor.set_simulated(camera, change.setting, change.value)
    return change

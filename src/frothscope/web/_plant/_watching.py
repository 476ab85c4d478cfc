"""Routes that only read."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import AwareDatetime, BaseModel, Field

from frothscope.live import (
    Alarm,
    CameraInfo,
    Health,
    Label,
    LabelImport,
    LabelPage,
    Latest,
    Monitor,
    Trend,
    shift_report,
)
from frothscope.reports import Report, page
from frothscope.web._plant._sessions import CameraSettings, Running

routes = APIRouter(tags=["reading"])

Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1971, 1, 1, tzinfo=UTC), lt=datetime(2200, 1, 1, tzinfo=UTC))
]
_Most = Annotated[int, Query(ge=1, le=10_000)]


class PhotoFacts(BaseModel):
    timestamp: datetime
    size_px: tuple[int, int]
    #: The size distribution by area, in `unit`.
    edges: tuple[float, ...]
    area_pct: tuple[float, ...]
    unit: Literal["mm", "px"]


class CellState(BaseModel):
    info: CameraInfo
    latest: Latest
    photo: PhotoFacts | None


class Screen(BaseModel):
    now: datetime
    #: The plant file's.
    time_zone: str | None
    cells: list[CellState]
    alarms: list[Alarm]


@routes.get("/screen")
def screen(monitor: Running, photos: Annotated[list[str] | None, Query()] = None) -> Screen:
    """All that a screen shows, in one answer. Pictures are kept fresh for those in `photos`."""
    wanted = set(photos or ())
    cells = [
        CellState(
            info=info,
            latest=monitor.latest(name),
            photo=_photo_facts(monitor, name) if wanted & {name, "*"} else None,
        )
        for name, info in monitor.cameras().items()
    ]
    zone = monitor.plant.time_zone
    return Screen(now=datetime.now(UTC), time_zone=zone, cells=cells, alarms=monitor.alarms())


def _photo_facts(monitor: Monitor, camera: str) -> PhotoFacts | None:
    photo = monitor.photo(camera)
    return PhotoFacts.model_validate(photo, from_attributes=True) if photo else None


@routes.get("/cameras")
def cameras(monitor: Running) -> list[CameraInfo]:
    """Each camera's view, quantities with their units, and targets."""
    return list(monitor.cameras().values())


@routes.get("/cameras/{name}/latest")
def latest(monitor: Running, camera: CameraSettings) -> Latest:
    """Values, estimates, tags and advice. While the status is bad, every value is null."""
    return monitor.latest(camera)


@routes.get("/cameras/{name}/photo", response_class=Response)
def photo(monitor: Running, camera: CameraSettings) -> Response:
    """The last outlined picture, as a JPEG. The header X-Timestamp says when it was taken."""
    if not (taken := monitor.photo(camera)):
        raise HTTPException(404, f"{camera} has given no picture yet.")
    headers = {"X-Timestamp": taken.timestamp.isoformat()}
    return Response(taken.jpeg, media_type="image/jpeg", headers=headers)


@routes.get("/cameras/{name}/trend")
def trend(
    monitor: Running,
    camera: CameraSettings,
    series: Annotated[list[str], Query(max_length=200)],
    start: Moment | None = None,
    end: Moment | None = None,
    points: Annotated[int, Query(ge=2, le=2000)] = 600,
) -> Trend:
    """History in even steps, with the assays and labelled periods. By default, the last hour."""
    end = end or datetime.now(UTC)
    return monitor.trend(camera, series, start or end - timedelta(hours=1), end, points)


@routes.get("/cameras/{name}/labels")
def labels(monitor: Running, camera: CameraSettings, most: _Most = 100) -> list[Label]:
    """The latest assays and labelled periods."""
    return monitor.labels(camera, most=most)


@routes.get("/cameras/{name}/labels/search")
def search_labels(
    monitor: Running,
    camera: CameraSettings,
    text: Annotated[str, Query(max_length=200)] = "",
    zone: str = "UTC",
    only_outliers: bool = False,
    skip: Annotated[int, Query(ge=0)] = 0,
    most: _Most = 50,
) -> LabelPage:
    """One page of all assays and labelled periods, newest first, with the outliers among them."""
    return monitor.search_labels(
        camera, text=text, time_zone=zone, only_outliers=only_outliers, skip=skip, most=most
    )


def _shift(
    monitor: Running,
    start: Moment | None = None,
    end: Moment | None = None,
    zone: str | None = None,
) -> Report:
    return shift_report(monitor.plant, start=start, end=end, time_zone=zone)


@routes.get("/shift")
def shift(report: Annotated[Report, Depends(_shift)]) -> dict[str, Any]:
    """The shift report's sections. By default, the last twelve hours in the plant's zone."""
    return {"sections": [section.as_json() for section in report.sections]}


@routes.get("/shift.html", response_class=Response)
def shift_page(report: Annotated[Report, Depends(_shift)]) -> Response:
    """The same as one self-contained page, to keep."""
    headers = {"Content-Disposition": 'attachment; filename="shift-report.html"'}
    html = page(report.title, report.sections, origin=report.origin)
    return Response(html, media_type="text/html", headers=headers)


@routes.get("/imports")
def imports(monitor: Running) -> list[LabelImport]:
    """The latest imports of sheets, with what each stored."""
    return monitor.imports()


@routes.get("/alarms")
def alarms(monitor: Running) -> list[Alarm]:
    """The alarms that are active, or have cleared unacknowledged."""
    return monitor.alarms()


@routes.get("/alarms/history")
def past_alarms(monitor: Running, camera: str | None = None, most: _Most = 200) -> list[Alarm]:
    """The latest alarms in any state."""
    return monitor.past_alarms(camera, most=most)


@routes.get("/health")
def health(monitor: Running) -> Health:
    """Counters, and the state of the store and the outputs."""
    return monitor.health()

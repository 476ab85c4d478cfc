"""What the monitor answers with. Times are aware, and a missing number is None, never NaN."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from frothscope.core import InputError, Quantity, View

if TYPE_CHECKING:
    from frothscope.models import Record

Status = Literal["good", "uncertain", "bad"]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Estimate(_Value):
    """One target's estimate. Only a bad one has no `estimate`."""

    estimate: float | str | None = None
    #: The 90 % interval of a number.
    lower: float | None = None
    upper: float | None = None
    #: Of each class.
    probabilities: dict[str, float] | None = None
    status: Status
    reason: str
    #: The correction from assays, which the estimate and its interval already include.
    bias: float = 0.0
    model: str

    def series(self, target: str) -> dict[str, float | None]:
        """Return its numbers, under their names in trends and outputs."""
        if self.probabilities is not None:
            return {f"{target}_p_{name}": p for name, p in self.probabilities.items()}
        number = None if isinstance(self.estimate, str) else self.estimate
        return {target: number, f"{target}_lower": self.lower, f"{target}_upper": self.upper}


class Latest(_Value):
    """A camera's present state. While it is bad, every value is None and every estimate bad."""

    #: When the last reading's first frame was taken; None before the first.
    timestamp: datetime | None
    status: Status
    reason: str
    values: dict[str, float | None]
    estimates: dict[str, Estimate]

    def numbers(self) -> dict[str, tuple[float | None, Status]]:
        """Return the values and the estimates' numbers, each with its own status."""
        found = [(self.values, self.status)]
        found += [(one.series(target), one.status) for target, one in self.estimates.items()]
        return {
            name: (number, "bad" if number is None else status)
            for numbers, status in found
            for name, number in numbers.items()
        }


class Target(_Value):
    """Something that a camera's models estimate."""

    unit: str
    #: None for a number.
    classes: tuple[str, ...] | None
    #: Its names in trends: itself, `_lower` and `_upper`; or `_p_<class>` for each class.
    series: tuple[str, ...]
    model: str
    #: Whether `switch_back` has anything to go back to.
    can_switch_back: bool


class CameraInfo(_Value):
    """How a camera is measured at present. It never holds the source's address."""

    name: str
    kind: Literal["rtsp", "usb", "genicam", "file", "simulator"]
    every_s: float
    recipe: str
    view: View
    #: The unit of each key of `Latest.values`; "" for a plain number.
    quantities: dict[str, str]
    targets: dict[str, Target]


@dataclass(frozen=True)
class Photo:
    """A reading's first frame, with its bubbles outlined."""

    timestamp: datetime
    #: At most 800 px wide.
    jpeg: bytes
    #: (width, height) of the camera's own frame, in which a view is given.
    size_px: tuple[int, int]
    #: The size distribution by area: each bin's share, and the bins' edges, which are one more.
    #: Both are empty where no bubbles were sized.
    area_pct: tuple[float, ...]
    edges: tuple[float, ...]
    unit: Literal["mm", "px"]


class Counters(_Value):
    """One camera's counts since the monitor started."""

    status: Status
    #: Since the last reading's first frame.
    age_s: float | None
    clips: int
    readings: int
    #: Clips given up because the computer was busy.
    dropped: int
    #: Clips that could not be decoded or measured.
    failed: int
    #: Times that the source was lost or could not be opened.
    reconnections: int
    #: Time spent decoding and measuring.
    measuring_s: float


class Health(_Value):
    """The state of the whole monitor."""

    #: Whether the monitor itself works. A bad camera does not change it: a restart would not help.
    ok: bool
    #: Why not.
    problems: tuple[str, ...]
    uptime_s: float
    cameras: dict[str, Counters]
    active_alarms: int
    store_bytes: int
    #: Readings that wait in memory for a store that cannot be written, and those given up.
    unsaved_readings: int
    lost_readings: int
    #: Whether each configured output is listening or connected.
    outputs: dict[str, bool]


class Label(_Value):
    """An assay (a number at a time) or a labelled period (a class from `start` to `end`)."""

    id: int
    camera: str
    target: str
    value: float | str
    start: datetime
    end: datetime | None
    entered: datetime
    by: str


class Series(_Value):
    """The mean, least and greatest value in each of a trend's steps."""

    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]


class Trend(_Value):
    """Values in even steps of time. A step without a usable reading holds None."""

    #: The start of each step, in seconds since 1970.
    times_s: list[float]
    step_s: float
    series: dict[str, Series]
    #: All of the camera's assays and labelled periods in the range.
    assays: list[Label]
    periods: list[Label]


class Alarm(_Value):
    """One occurrence of an alarm. It is active until it has `cleared`."""

    id: int
    #: None for an alarm of the whole monitor.
    camera: str | None
    name: str
    message: str
    raised: datetime
    cleared: datetime | None = None
    acknowledged: datetime | None = None
    acknowledged_by: str | None = None


@dataclass(frozen=True)
class Retraining:
    """The last retraining of one camera."""

    target: str
    state: Literal["running", "done", "failed", "switched"]
    started: datetime
    #: Why it failed.
    reason: str = ""
    #: What validation found for the new model, and the name of its file.
    new: "Record | None" = None
    model: str | None = None
    #: The running model: as it was validated when trained, and scored on the same history.
    running: "Record | None" = None
    running_on_history: "Record | None" = None


def unit_of(name: str) -> str:
    """Return the unit that a name ends in."""
    return Quantity(name).unit


def finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def to_ms(moment: datetime) -> int:
    """Return milliseconds since 1970, as the store counts time."""
    if moment.tzinfo is None:
        raise InputError(f"The time {moment} needs its zone, such as +08:00.")
    return round(moment.timestamp() * 1000)


def from_ms(time_ms: int) -> datetime:
    return datetime.fromtimestamp(time_ms / 1000, UTC)

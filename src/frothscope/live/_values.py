"""What the monitor answers with. Times are aware, and a missing number is None, never NaN."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from frothscope.core import InputError, Quantity, View

if TYPE_CHECKING:
    from frothscope.models import Record

Status = Literal["good", "uncertain", "bad"]

#: A reading stands for this many periods, which leaves the outputs time to follow within three.
FRESH_PERIODS = 2.6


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


class TagValue(_Value):
    """A value from the control system. A stale or bad one has no `value`."""

    value: float | None = None
    #: When it was last known to hold.
    timestamp: datetime | None = None
    status: Status
    reason: str


class Advice(_Value):
    """The settings to use. With status bad there are none."""

    status: Status
    reason: str
    #: Each setting that is advised on, also where the advice is to leave it.
    settings: dict[str, float] = {}
    #: Those that differ from their present values.
    moved: tuple[str, ...] = ()
    #: The site's own action for the present working condition.
    action: str = ""

    @staticmethod
    def series(setting: str) -> str:
        """Return the name of an advised setting in trends and outputs."""
        return f"advice_{setting}"


class Latest(_Value):
    """A camera's present state. While it is bad, every value is None and every estimate bad."""

    #: When the last reading's first frame was taken; None before the first.
    timestamp: datetime | None
    status: Status
    reason: str
    values: dict[str, float | None]
    estimates: dict[str, Estimate]
    #: The reading's flags, and the values that they make uncertain. The other values are good.
    flags: tuple[str, ...] = ()
    uncertain: tuple[str, ...] = ()
    #: They do not depend on the camera, and stay good while it is bad.
    tags: dict[str, TagValue] = {}
    #: None where the plant file asks for none.
    advice: Advice | None = None

    def numbers(self) -> dict[str, tuple[float | None, Status]]:
        """Return the values, tags, estimates and advised settings, each with its own status."""
        # An analyser's tag has its target's name, which stands for the estimate.
        tags = {name: tag.value for name, tag in self.tags.items()}
        found: list[tuple[Mapping[str, float | None], Status]] = [(tags, "good")]
        found.append((self.values, "good"))
        found.append(({name: self.values[name] for name in self.uncertain}, "uncertain"))
        if advice := self.advice:
            found.append(({advice.series(n): v for n, v in advice.settings.items()}, advice.status))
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
    #: A stopped model keeps its place in the outputs, and its estimates are bad.
    is_stopped: bool = False


class TagInfo(_Value):
    """A tag, as a page heads it. It never holds the server's address."""

    label: str
    unit: str
    is_assay: bool = False
    #: The least and the greatest value to which a simulated cell's setting may be set.
    simulated: tuple[float, float] | None = None


class AdviceInfo(_Value):
    """What a camera's advice aims at. With only the site's actions, it has no target."""

    target: str | None
    between: tuple[float, float] | None
    settings: tuple[str, ...]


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
    bank: str = ""
    tags: dict[str, TagInfo] = {}
    advice: AdviceInfo | None = None

    @property
    def advice_series(self) -> tuple[str, ...]:
        return tuple(map(Advice.series, self.advice.settings if self.advice else ()))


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
    #: Whether each server of tags answers.
    inputs: dict[str, bool] = {}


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
    #: The import that brought it, if one did.
    import_id: int | None = None


class LabelPage(_Value):
    """Some of the assays and labelled periods that a search found, newest first."""

    labels: list[Label]
    #: How many it found, and how many of those are newer than this page's.
    total: int
    skipped: int
    #: For each outlier on the page, by its id, the median of the assays around it.
    usual: dict[int, float]
    #: Every target of the camera's labels, found or not, with its count of outliers.
    outliers: dict[str, int]


class LabelImport(_Value):
    """One import of a sheet."""

    id: int
    sheet: str
    entered: datetime
    by: str
    #: How many of its assays or labels are stored, by camera and target.
    stored: dict[str, dict[str, int]]
    #: What it left out or replaced.
    notes: list[str]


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
class ModelFile:
    """A model of one target that a camera runs, or could be given."""

    target: str
    path: Path
    #: As its estimates name it: the file's name and the start of its SHA-256.
    name: str
    record: "Record"
    state: Literal["running", "stopped", "spare"]
    is_in_plant_file: bool
    #: Whether it ran before the last switch.
    is_previous: bool
    #: When its file was written.
    saved: datetime | None
    #: Why it cannot be started, and why its estimates are or would be uncertain.
    misfit: str = ""
    doubt: str = ""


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


def from_ms(time_ms: int, zone: tzinfo = UTC) -> datetime:
    """The offset is fixed: within a zone, the two halves of a repeated hour compare equal."""
    offset = datetime.fromtimestamp(time_ms / 1000, zone).utcoffset()
    return datetime.fromtimestamp(time_ms / 1000, timezone(offset or timedelta()))

"""Picking out of a stream, without decoding it, the part that one reading needs."""

import ctypes
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from frothscope.core import Image

_T = TypeVar("_T")

# As `cut_clips` allows for rounded timestamps.
_ROUNDING_S = 0.0006
_MOST_UNKEYED_S = 30.0
#: A camera's clock may run this much slower than the computer's.
_DRIFT = 1e-3
_LEAST_LAG_S = 3.0


class CameraFault(Exception):
    """Why a source gives no pictures. The message never holds its address."""


class LoginRefused(CameraFault):
    """The camera turns the login away, and may lock us out if it is tried too often."""


@dataclass(frozen=True)
class ClipTiming:
    """When clips begin, and the most that a recipe can ask of one."""

    every_s: float
    span_s: float
    frames: int
    #: How late in its period a clip begins. The monitor may change it at any time.
    late_s: ctypes.c_double = field(default_factory=ctypes.c_double, compare=False)


@dataclass(frozen=True)
class RawClip:
    """What a clip is cut from: coded video that starts at a key frame, or else plain pictures."""

    #: Each frame's time in the stream, as they were sent. Those before `first_s` only lead up.
    stamps_s: tuple[float, ...]
    first_s: float
    #: The number in the stream of the raw clip's first frame.
    index: int
    #: When the frame at `first_s` was taken, by `time.monotonic`, which all processes share.
    taken_s: float
    #: A Matroska or NUT file, whose times are whole milliseconds from the least stamp.
    video: bytes = b""
    is_compressed: bool = False
    #: The positions of packets that arrived incomplete.
    corrupt: frozenset[int] = frozenset()
    pictures: tuple["Image", ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Item(Generic[_T]):
    """A packet or a picture, timed from the first of its stream."""

    content: _T
    stamp_s: float
    #: No frame that is shown before this time is still to come.
    whole_to_s: float
    is_key: bool = True


@dataclass(frozen=True)
class Run(Generic[_T]):
    """The items of one raw clip."""

    items: list[Item[_T]]
    first_s: float
    index: int
    taken_s: float

    @property
    def place(self) -> tuple[tuple[float, ...], float, int, float]:
        return tuple(item.stamp_s for item in self.items), self.first_s, self.index, self.taken_s


def runs(items: Iterable[Item[_T]], timing: ClipTiming, *, is_live: bool) -> Iterator[Run[_T]]:
    """Yield, for each period, the items from the key frame before its start to its clip's end."""
    held: list[Item[_T]] = []
    stamps_s: list[float] = []
    start_s, origin_s, last_s, count = 0.0, math.inf, 0.0, 0

    def own() -> list[float]:
        return sorted(i.stamp_s for i in held if i.stamp_s >= start_s - _ROUNDING_S)

    def period_of(stamp_s: float) -> float:
        return (stamp_s + _ROUNDING_S) // timing.every_s * timing.every_s

    for count, item in enumerate(items, 1):
        # The quickest arrival so far ties the stream's clock to ours, whatever the network does.
        arrived_s = time.monotonic() - item.stamp_s
        origin_s = min(origin_s + _DRIFT * abs(item.stamp_s - last_s), arrived_s)
        last_s = item.stamp_s
        if is_live and arrived_s - origin_s > max(2 * timing.every_s, _LEAST_LAG_S):
            raise CameraFault("the stream has fallen behind, or its clock has jumped")
        held.append(item)
        is_between = item.stamp_s < start_s - _ROUNDING_S and not stamps_s
        stamps_s = [] if is_between else own()
        if stamps_s and _is_enough(stamps_s, item.whole_to_s, period_of(stamps_s[0]), timing):
            yield Run(list(held), stamps_s[0], count - len(held), origin_s + stamps_s[0])
            start_s = period_of(stamps_s[0]) + timing.every_s + timing.late_s.value
        if item.is_key or not is_between:
            keys = [n for n, i in enumerate(held) if i.is_key and i.stamp_s < start_s + _ROUNDING_S]
            del held[: max(keys, default=0)]
        if item.stamp_s - held[0].stamp_s > _MOST_UNKEYED_S + timing.every_s + timing.span_s:
            held = held[-1:] if item.is_key else []
            if not held:
                raise CameraFault("its key frames are too far apart; set one every second")
    if stamps_s := own():
        yield Run(held, stamps_s[0], count - len(held), origin_s + stamps_s[0])


def _is_enough(
    stamps_s: list[float], whole_to_s: float, period_s: float, timing: ClipTiming
) -> bool:
    if whole_to_s + _ROUNDING_S >= period_s + timing.every_s:
        return True
    whole = sum(stamp_s <= whole_to_s for stamp_s in stamps_s)
    return whole >= timing.frames and whole_to_s >= stamps_s[0] + timing.span_s

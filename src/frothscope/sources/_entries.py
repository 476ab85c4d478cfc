"""Key frames at which the reading of a video can begin, with what went before."""

import heapq
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import av

from frothscope.sources._clock import Clock
from frothscope.sources._decode import stamp_of
from frothscope.sources._pixels import Display

#: No frame is stored further than this from its turn.
_REORDER_PACKETS = 32


@dataclass(frozen=True)
class Entry:
    """A key frame, and the state in which a pass from the start is expected to reach it.

    The expectation rests on the packets alone. It fails if one of them gives no frame.
    """

    index: int
    stamp: int
    #: Its packet's place in the file. A clock that steps back uses a stamp twice.
    position: int | None
    clock: Clock
    display: Display
    stamps_only_rise: bool


class _Stored(NamedTuple):
    stamp: int
    serial: int
    position: int | None
    is_key: bool
    stamps_only_rise: bool


def find_entries(
    packets: Iterable[av.Packet], first: Entry, tick_s: Fraction, spacing_frames: int
) -> Iterator[Entry]:
    """Yield the first key frame in each run of `spacing_frames` but the first, without decoding.

    The entries end where the timestamps stop rising, or are missing, or data was lost.
    """
    clock, index, due, last_stamp = deepcopy(first.clock), 0, spacing_frames, None
    for stamp, _, position, is_key, stamps_only_rise in _as_shown(packets):
        if last_stamp is None and stamp < first.stamp:  # the file begins between key frames
            continue
        if last_stamp is not None and stamp <= last_stamp:
            return
        if is_key and index >= due:
            yield Entry(index, stamp, position, deepcopy(clock), first.display, stamps_only_rise)
            due = (index // spacing_frames + 1) * spacing_frames
        clock.tick(stamp * tick_s.numerator / tick_s.denominator)
        index, last_stamp = index + 1, stamp


def _as_shown(packets: Iterable[av.Packet]) -> Iterator[_Stored]:
    """Yield the packets in order of time, but for the last few."""
    held: list[_Stored] = []
    last_stamp, only_rise = None, True
    for serial, packet in enumerate(packets):
        if (stamp := stamp_of(packet)) is None or packet.is_corrupt:
            return
        only_rise &= last_stamp is None or stamp >= last_stamp
        last_stamp = stamp
        if not packet.is_discard:
            heapq.heappush(held, _Stored(stamp, serial, packet.pos, packet.is_keyframe, only_rise))
        if len(held) > _REORDER_PACKETS:
            yield heapq.heappop(held)

"""Which of a clip's frames show new pictures, and when those were taken."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Picture
from frothscope.measure._pairs import (
    NOISELESS,
    STANDING_PX,
    Matcher,
    distance_between,
    step_changes,
)

#: A frame is a repeat if it changes and moves less than this share of what new pictures do.
_REPEAT_SHARE = 0.25
#: A repeat that is coded afresh may change by this share.
_KEY_FRAME_SHARE = 0.6
#: The step into such a frame has no known length, or is no step of the froth.
_BREAKS = frozenset({Flag.CLOCK_JUMP, Flag.SIZE_CHANGED, Flag.DAMAGED})
#: Faults of a file that leave motion measured on fewer steps, or on mixed fields.
UNSTEADY = _BREAKS | {Flag.DROPPED_FRAMES, Flag.INTERLACED}


@dataclass(frozen=True)
class Moment:
    """A picture, and when the camera took it."""

    picture: Picture
    time_s: float


@dataclass(frozen=True)
class Timeline:
    """The stretches of a clip over which froth can be followed; each has two moments or more."""

    runs: tuple[tuple[Moment, ...], ...]
    #: Notes that repeats were left out, and says why if there is no run.
    flags: frozenset[Flag]


def timeline(clip: Clip, match: Matcher) -> Timeline:
    """Cut a clip where its time or its pictures cannot be trusted, and leave out repeats.

    Every run reaches into the clip's own pictures.
    """
    if any(picture.frame.time_us is None for picture in clip.span):
        return Timeline((), frozenset({Flag.NO_FRAME_RATE}))
    stretches: list[list[Picture]] = [[]]
    for picture in clip.span:
        if picture.frame.flags & _BREAKS:
            stretches.append([])
        if Flag.DAMAGED not in picture.frame.flags:
            stretches[-1].append(picture)
    runs, flags = [], set()
    for stretch in stretches:
        if len(stretch) < 2 or stretch[-1] not in clip.pictures:
            continue
        is_new = _new_pictures(stretch, match)
        if not is_new[1:].all():
            flags.add(Flag.REPEATED_FRAMES)
        if is_new.sum() >= 2:
            runs.append(_moments(stretch, is_new))
    if not runs:
        breaks = {flag for picture in clip.steps for flag in picture.frame.flags & _BREAKS}
        flags |= breaks or {Flag.TOO_FEW_FRAMES}
    return Timeline(tuple(runs), frozenset(flags))


def _repeats(stretch: Sequence[Picture], match: Matcher) -> NDArray[np.bool_]:
    """Return which steps only show the picture before again."""
    changes = step_changes(stretch)
    repeats = changes <= max(_REPEAT_SHARE * changes.max(), NOISELESS)
    if repeats.all() or not repeats.any():
        return repeats

    # A key frame is coded afresh, and so changes even where the froth stands.
    largest = int(changes.argmax())
    longest_px = distance_between(*stretch[largest : largest + 2], match=match)
    if longest_px < STANDING_PX:
        return np.full(len(changes), np.median(changes) <= NOISELESS)
    steps_s = np.diff(_stamps_s(stretch))
    limits_px = np.fmax(_REPEAT_SHARE * longest_px * steps_s / steps_s[largest], STANDING_PX)

    def stands(step: int) -> bool:
        return bool(distance_between(*stretch[step : step + 2], match=match) < limits_px[step])

    # A flash, a cut or a gap also dwarfs the other steps, but in those the froth moves.
    typical = int(np.argsort(changes)[(repeats.sum() - 1) // 2])
    if changes[typical] > NOISELESS and not stands(typical):
        return changes <= NOISELESS
    for step in np.flatnonzero(~repeats & (changes < _KEY_FRAME_SHARE * changes.max())).tolist():
        repeats[step] = stands(step)
    return repeats


def _stamps_s(stretch: Sequence[Picture]) -> NDArray[np.float64]:
    return np.array([picture.frame.time_us for picture in stretch]) / 1e6


def _new_pictures(stretch: Sequence[Picture], match: Matcher) -> NDArray[np.bool_]:
    is_new = np.r_[True, ~_repeats(stretch, match)]
    starts = np.flatnonzero(is_new)
    if not is_new.all() and stretch[0].frame.index > 0:
        # The first picture may have been on show before the stretch began.
        shown = np.diff(starts, append=len(stretch))
        is_new[0] = len(starts) > 2 and shown[0] >= shown[1:].max()
    return is_new


def _moments(stretch: Sequence[Picture], is_new: NDArray[np.bool_]) -> tuple[Moment, ...]:
    stamps_s = _stamps_s(stretch)
    times_s = stamps_s[is_new]
    if not is_new.all():
        # A steady camera's pictures wait for the next frame of the file: 15 a second in a file of
        # 25 are stamped 0.04 or 0.08 s apart, but were taken 0.067 s apart.
        counts = np.arange(len(times_s))
        steady_s = times_s[0] + np.polyval(np.polyfit(counts, times_s - times_s[0], 1), counts)
        if abs(steady_s - times_s).max() < 0.6 * np.median(np.diff(stamps_s)):
            times_s = steady_s
    pictures = [picture for picture, new in zip(stretch, is_new, strict=True) if new]
    return tuple(map(Moment, pictures, times_s.tolist()))

"""Which of a clip's frames show new pictures, and when those were taken."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Picture
from frothscope.motion import quantile

_SAMPLES = 96 * 72
_TILE = 8
#: A frame is a repeat if it changes less than this share of what the clip's new pictures do.
_REPEAT_SHARE = 0.25
#: The step into such a frame has no known length, or is no step of the froth.
_BREAKS = frozenset({Flag.CLOCK_JUMP, Flag.SIZE_CHANGED, Flag.DAMAGED})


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


def timeline(clip: Clip) -> Timeline:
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
        is_new = _new_pictures(stretch)
        if not is_new[1:].all():
            flags.add(Flag.REPEATED_FRAMES)
        if is_new.sum() >= 2:
            runs.append(_moments(stretch, is_new))
    if not runs:
        breaks = {flag for picture in clip.steps for flag in picture.frame.flags & _BREAKS}
        flags |= breaks or {Flag.TOO_FEW_FRAMES}
    return Timeline(tuple(runs), frozenset(flags))


def step_changes(pictures: Sequence[Picture]) -> NDArray[np.float64]:
    """Return how much each picture differs from the one before, in grey levels.

    It is the change that a tenth of the view exceeds, so a burnt-in clock does not count.
    """
    tiles = np.array(
        [
            _tile_means(np.asarray(cv2.absdiff(a.derived(_samples), b.derived(_samples))))
            for a, b in pairwise(pictures)
        ]
    )
    if (mask := pictures[0].mask) is not None:
        cover = _tile_means(_sampled(mask))
        tiles = tiles[:, cover >= cover.max() / 2]
    return np.array([quantile(step, 0.9) for step in tiles])


def _sampled(image: NDArray[np.generic]) -> NDArray[np.float32]:
    # Single pixels, not averages: only they keep the sensor's noise, which shows a live camera.
    step = max(1, min(math.isqrt(image.size // _SAMPLES), min(image.shape) // _TILE))
    return image[::step, ::step].astype(np.float32)


def _samples(picture: Picture) -> NDArray[np.float32]:
    samples = _sampled(picture.luma)
    return samples if picture.mask is None else samples * _sampled(picture.mask)


def _tile_means(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    rows, columns = (side // _TILE for side in samples.shape)
    whole = samples[: rows * _TILE, : columns * _TILE]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)).ravel()


def _new_pictures(stretch: Sequence[Picture]) -> NDArray[np.bool_]:
    changes = step_changes(stretch)
    is_new = np.r_[True, changes > _REPEAT_SHARE * changes.max()]
    starts = np.flatnonzero(is_new)
    if not is_new.all() and stretch[0].frame.index > 0:
        # The first picture may have been on show before the stretch began.
        shown = np.diff(starts, append=len(stretch))
        is_new[0] = len(starts) > 2 and shown[0] >= shown[1:].max()
    return is_new


def _moments(stretch: Sequence[Picture], is_new: NDArray[np.bool_]) -> tuple[Moment, ...]:
    stamps_s = np.array([picture.frame.time_us for picture in stretch]) / 1e6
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

"""Frames as a source yields them, and clips as a measurement sees them."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core._flags import Flag
from frothscope.core._view import View

Image = NDArray[np.uint8]
_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Frame:
    """One upright picture with square pixels. Most are never measured, so pixels come on demand.

    The two callables may run on any thread, also after the source has moved on or closed.
    """

    #: Position in the recording, from 0.
    index: int
    #: Microseconds since the first frame, strictly increasing; None without a frame rate.
    time_us: int | None
    #: (width, height), the same throughout a recording.
    size_px: tuple[int, int]
    #: Returns (rows, columns, 3) with true colours.
    to_rgb: Callable[[], Image]
    #: Returns (rows, columns) of brightness on the file's own scale: cheap, and enough for motion.
    to_luma: Callable[[], Image]
    #: What the file shows to be wrong with this frame, or with the step that leads to it.
    flags: frozenset[Flag] = frozenset()

    @classmethod
    def of(cls, rgb: Image, *, index: int = 0, time_us: int | None = None) -> "Frame":
        """Wrap an RGB array."""
        return cls(index, time_us, (rgb.shape[1], rgb.shape[0]), lambda: rgb, lambda: _grey(rgb))


@dataclass
class Pause:
    """How a reader of frames tells their source which ones it will not look at."""

    #: The recording's stated length.
    end_us: int
    #: No frame before this time is wanted.
    until_us: int = 0


class _Remembering:
    """Keeps what has been derived from it."""

    _derived: dict[Hashable, Any]
    _locks: dict[Hashable, threading.Lock]

    def __init__(self) -> None:
        # Not by assignment, which a frozen dataclass forbids.
        vars(self).update(_derived={}, _locks={})

    def derived(self, function: Callable[..., _T], *settings: Hashable) -> _T:
        """Return `function(self, *settings)`, computed once, however many ask."""
        key = (function, settings)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._derived:
                self._derived[key] = function(self, *settings)
            return self._derived[key]


class Picture(_Remembering):
    """The part of a frame that a view measures."""

    def __init__(self, frame: Frame, view: View) -> None:
        super().__init__()
        self.frame = frame
        #: In the pixels of this frame.
        self.view = view.fitted(frame.size_px)
        x, y, width, height = self.view.box(frame.size_px)
        self.shape = (height, width)
        self.window = np.s_[y : y + height, x : x + width]

    @property
    def rgb(self) -> Image:
        return self.derived(_cropped_rgb)

    @property
    def grey(self) -> Image:
        """0.299 R + 0.587 G + 0.114 B."""
        return self.derived(_cropped_grey)

    @property
    def luma(self) -> Image:
        """Brightness on the file's own scale; not always contiguous."""
        return self.derived(_cropped_luma)

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        """The pixels to measure, or None for all."""
        return self.derived(_mask)

    def forget_rgb(self) -> None:
        """Free the largest thing that it keeps. It is converted again if anyone asks."""
        key = (_cropped_rgb, ())
        with self._locks.setdefault(key, threading.Lock()):
            self._derived.pop(key, None)


@dataclass(frozen=True)
class Clip(_Remembering):
    """The frames behind one reading.

    Still values come from `pictures[0]`. Where the reading's own pictures are too few for the
    recipe, as in a per-frame reading, `lead` holds the earlier ones that make up the lack.
    """

    pictures: tuple[Picture, ...]
    lead: tuple[Picture, ...] = ()
    #: For a per-frame reading of the whole view: the half second that it lies in. What that shows
    #: besides froth is then found once for all of its frames.
    surroundings: "Clip | None" = None

    def __post_init__(self) -> None:
        super().__init__()

    @property
    def still(self) -> Picture:
        return self.pictures[0]

    @property
    def steps(self) -> tuple[Picture, ...]:
        """The consecutive pictures between which velocity is measured."""
        return self.lead[-1:] + self.pictures

    @property
    def span(self) -> tuple[Picture, ...]:
        """Every picture, oldest first."""
        return self.lead + self.pictures

    @property
    def first_index(self) -> int:
        """The number of the earliest frame that has a say in the reading."""
        return min(clip.span[0].frame.index for clip in (self, self.surroundings or self))


def _grey(rgb: Image) -> Image:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def _cropped_rgb(picture: Picture) -> Image:
    return np.ascontiguousarray(picture.frame.to_rgb()[picture.window])


def _cropped_grey(picture: Picture) -> Image:
    return _grey(picture.rgb)


def _cropped_luma(picture: Picture) -> Image:
    return picture.frame.to_luma()[picture.window]


def _mask(picture: Picture) -> NDArray[np.bool_] | None:
    return picture.view.mask(picture.frame.size_px)

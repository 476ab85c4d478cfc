"""Why a reading lacks a value, or deserves a second look."""

from collections.abc import Iterable
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Flag(StrEnum):
    """A word in a reading's `flags` column. docs/flags.md says what each one empties."""

    # The picture
    DARK = "dark"
    BURNT_OUT = "burnt_out"
    BLURRED = "blurred"
    FROZEN = "frozen"
    OBSCURED = "obscured"
    NOT_FROTH = "not_froth"
    LITTLE_FROTH = "little_froth"
    # What else is in the picture
    PASSING_OBJECT = "passing_object"
    FIXED_OBJECT = "fixed_object"
    DIRTY_WINDOW = "dirty_window"
    WINDOW_FILM = "window_film"
    # One measurement
    FINE_FROTH = "fine_froth"
    NO_REFERENCE = "no_reference"
    IMPOSSIBLE = "impossible"
    TOO_FAST = "too_fast"
    NO_MATCH = "no_match"
    FEW_BUBBLES = "few_bubbles"
    TOO_FEW_FRAMES = "too_few_frames"
    NO_FRAME_RATE = "no_frame_rate"
    # The file
    DROPPED_FRAMES = "dropped_frames"
    REPEATED_FRAMES = "repeated_frames"
    CLOCK_JUMP = "clock_jump"
    DAMAGED = "damaged"
    INTERLACED = "interlaced"
    SIZE_CHANGED = "size_changed"


#: With any of these, the picture says nothing about the froth, and no estimate is given.
UNUSABLE = frozenset(
    {Flag.DARK, Flag.BURNT_OUT, Flag.FROZEN, Flag.OBSCURED, Flag.NOT_FROTH, Flag.LITTLE_FROTH}
)
#: With any of these, something comes between the froth and the camera, and no estimate is good.
INTRUDING = frozenset({Flag.PASSING_OBJECT, Flag.FIXED_OBJECT, Flag.DIRTY_WINDOW})


def picture_fault(flags: Iterable[str]) -> str:
    """Return why a reading with these flags gives no estimate; "" if it gives one."""
    found = ", ".join(sorted(UNUSABLE.intersection(flags)))
    return found and f"unusable picture: {found}"


def picture_doubt(flags: Iterable[str]) -> str:
    """Return why a reading with these flags gives no good estimate; "" if it may."""
    found = ", ".join(sorted(INTRUDING.intersection(flags)))
    return found and f"more than froth is in view: {found}"


def counts_in_mean(flag_cells: ArrayLike, groups: ArrayLike) -> NDArray[np.bool_]:
    """Return which readings enter the mean of their group, such as a recording or a sample.

    Unusable ones never do. Those that show more than froth do only if their group has no others.
    """
    cells: dict[str, int] = {}
    numbers = (cells.setdefault(str(cell), len(cells)) for cell in np.asarray(flag_cells, object))
    of_row = np.fromiter(numbers, np.intp)
    words = [cell.split() for cell in cells]
    usable = np.array([not picture_fault(flags) for flags in words], bool)[of_row]
    clear = usable & np.array([not picture_doubt(flags) for flags in words], bool)[of_row]
    group = np.unique(np.asarray(groups), return_inverse=True)[1]
    return np.where(np.bincount(group, clear)[group] > 0, clear, usable)

"""Why a reading lacks a value, or deserves a second look."""

from enum import StrEnum


class Flag(StrEnum):
    """A word in a reading's `flags` column. docs/quantities.md says what each one empties."""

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

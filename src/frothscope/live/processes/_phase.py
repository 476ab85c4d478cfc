"""Moving a camera's clips within their period, out of step with a scraper."""

import multiprocessing

from frothscope.core import Flag, Setup
from frothscope.sources import ClipNeed

#: Steps of the golden ratio spread evenly over the period, whatever the stroke's own.
_STEP = 0.618
_SPOILT_IN_A_ROW = 2
_MARGIN_S = 0.1


class Phase:
    """How late in its period each clip begins. The camera's process reads `late_s`."""

    def __init__(self, setup: Setup) -> None:
        self.late_s = multiprocessing.get_context("spawn").RawValue("d", 0.0)
        self._room_s = max(
            (setup.every_s or 0) - ClipNeed.of(setup.recipe).span_us / 1e6 - _MARGIN_S, 0
        )
        self._spoilt = self._moves = 0

    def note(self, flags: frozenset[Flag]) -> None:
        """Take in one reading's flags."""
        # An object that fills the view cannot be seen to move.
        is_spoilt = flags & {Flag.PASSING_OBJECT, Flag.NOT_FROTH, Flag.OBSCURED}
        self._spoilt = self._spoilt + 1 if is_spoilt else 0
        if self._spoilt == _SPOILT_IN_A_ROW:
            self._spoilt, self._moves = 0, self._moves + 1
            self.late_s.value = self._moves * _STEP % 1 * self._room_s

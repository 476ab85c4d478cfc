"""How a target answers to the settings through time, and the next move that follows from it."""

from frothscope.advice.dynamics._air import AirCurve
from frothscope.advice.dynamics._identify import Identified, identify_tables
from frothscope.advice.dynamics._move import Adviser, Move, SettingLimits
from frothscope.advice.dynamics._record import CellTables
from frothscope.advice.dynamics._response import Effect, ResponseFile
from frothscope.advice.dynamics._signal import Signal
from frothscope.advice.dynamics._wording import duration, number

__all__ = [
    "Adviser",
    "AirCurve",
    "CellTables",
    "Effect",
    "Identified",
    "Move",
    "ResponseFile",
    "SettingLimits",
    "Signal",
    "duration",
    "identify_tables",
    "number",
]

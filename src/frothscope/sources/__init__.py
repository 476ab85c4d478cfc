"""Videos and stills, as upright frames with true colours and times."""

from frothscope.sources._clips import ClipNeed, Cut, cut_clips
from frothscope.sources._clock import Clock, Pace, find_pace
from frothscope.sources._decode import Decoder, fraction
from frothscope.sources._entries import Entry
from frothscope.sources._find import expand_patterns, find_recordings
from frothscope.sources._limits import check_size
from frothscope.sources._pixels import Display, as_frame
from frothscope.sources._probe import Probe
from frothscope.sources._recording import Recording
from frothscope.sources._video import VIDEO_SUFFIXES

__all__ = [
    "VIDEO_SUFFIXES",
    "ClipNeed",
    "Clock",
    "Cut",
    "Decoder",
    "Display",
    "Entry",
    "Pace",
    "Probe",
    "Recording",
    "as_frame",
    "check_size",
    "cut_clips",
    "expand_patterns",
    "find_pace",
    "find_recordings",
    "fraction",
]

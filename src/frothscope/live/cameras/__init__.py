"""Cameras as a run of raw clips. A camera's process imports little else, so that it stays small."""

from frothscope.live.cameras._capture import Outage, Source, capture
from frothscope.live.cameras._raw_clip import ClipTiming, RawClip
from frothscope.live.cameras._simulated import filmed, simulated_raw_clip

__all__ = [
    "ClipTiming",
    "Outage",
    "RawClip",
    "Source",
    "capture",
    "filmed",
    "simulated_raw_clip",
]

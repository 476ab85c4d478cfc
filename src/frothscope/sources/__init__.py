"""Videos and stills, as upright frames with true colours and times."""

from frothscope.sources._find import expand_patterns, find_recordings
from frothscope.sources._recording import Probe, Recording

__all__ = ["Probe", "Recording", "expand_patterns", "find_recordings"]

"""What is known of a recording before it is decoded."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Probe:
    """What a recording's header says. All but the start are estimates, to share out work by."""

    #: With a zone only where the option, the name or the file gives one.
    start: datetime | None
    frame_count: int | None
    duration_s: float | None = None
    frame_pixels: int = 0

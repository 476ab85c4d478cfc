"""One video, still or folder of stills."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from frothscope.core import Frame, InputError, Pause
from frothscope.sources._entries import Entry
from frothscope.sources._probe import Probe
from frothscope.sources._start import time_in_name
from frothscope.sources._stills import STILL_SUFFIXES, is_stack, probe_stills, still_frames
from frothscope.sources._video import probe_video, video_entries, video_frames

log = logging.getLogger(__name__)

_MIN_FPS, _MAX_FPS = 1e-6, 1e5


@dataclass(frozen=True)
class Recording:
    """Frames that belong together. It holds nothing open, so it can go to another process.

    Its methods raise `SourceError` with the cause alone; the caller adds the name.
    """

    #: The file's or folder's name; a relative path with forward slashes where names collide.
    name: str
    path: Path
    #: Every file that it reads.
    files: tuple[Path, ...]
    given_start: datetime | None = None
    name_time: str | None = None
    bit_depth: int | None = None

    @property
    def is_still(self) -> bool:
        """Whether it is one picture file, rather than a video, a stack or a folder."""
        return self.files == (self.path,) and self._holds_stills and not is_stack(self.path)

    def probe(self) -> Probe:
        """Read the header."""
        stated = probe_stills(self.files) if self._holds_stills else probe_video(self.path)
        return replace(stated, start=self.given_start or self._named_start() or stated.start)

    def entries(self, spacing_frames: int, *, fps: float | None = None) -> Iterator[Entry]:
        """Yield places about `spacing_frames` apart at which `frames` can begin, if any."""
        if not self._holds_stills:
            yield from video_entries(self.path, fps, spacing_frames)

    def frames(
        self, *, fps: float | None = None, entry: Entry | None = None, pause: Pause | None = None
    ) -> Iterator[Frame]:
        """Yield the frames. If the file is cut short, `SourceError` follows the intact ones.

        Parameters
        ----------
        fps : float, optional
            Replaces the file's own rate. With neither, frames have no time.
        entry : Entry, optional
            Where to begin, from `entries` with the same `fps`. Frames keep their numbers and
            times, unless an earlier one cannot be decoded, which the caller must rule out.
        pause : Pause, optional
            Frames within it may be left out. The next one then bears the flags of their steps.
        """
        if fps is not None and not _MIN_FPS <= fps <= _MAX_FPS:
            raise InputError(f"fps must be above 0 and at most {_MAX_FPS:,.0f}, not {fps}.")
        if self._holds_stills:
            return still_frames(self.name, self.files, fps, self.bit_depth)
        return video_frames(self.path, fps, entry, pause, self.bit_depth)

    @property
    def _holds_stills(self) -> bool:
        return self.files[0].suffix.lower() in STILL_SUFFIXES

    def _named_start(self) -> datetime | None:
        if self.name_time is None:
            return None
        for path in (self.files[0], self.path):
            if start := time_in_name(path.name, self.name_time):
                return start
        log.warning("%s holds no time of the form %s.", self.name, self.name_time)
        return None

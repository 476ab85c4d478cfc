"""Frames at any place in a recording."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from frothscope.core import Clip, Frame, Picture, Setup, SourceError, View
from frothscope.sources import Entry, Recording, cut_clips

_KEPT_PIXELS = 100e6
_LEAST_KEPT_FRAMES = 4
_ENTRY_SPACING_FRAMES = 50


class Player:
    """Keeps one recording open, and its latest frames, so that short moves decode little."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: object = None
        self._entries: list[Entry] | None = None
        self._frames: Iterator[Frame] = iter(())
        self._kept: deque[Frame] = deque()
        self._pictures: dict[tuple[Frame, View], Picture] = {}

    def clip(self, recording: Recording, index: int, setup: Setup) -> Clip:
        """Return the clip that starts at a frame.

        It shares pictures with the last one, and with them all that has been worked out of them.
        """
        frames = self.frames(recording, index, setup.recipe.clip_s)
        # Time starts again at the first frame, so that a period begins there.
        start_us = frames[0].time_us or 0
        timed = (
            replace(f, time_us=None if f.time_us is None else f.time_us - start_us) for f in frames
        )
        keys = [(frame, setup.view) for frame in frames]
        keys = keys[: len(next(cut_clips(timed, setup)).clip.pictures)]
        pictures = {key: self._pictures.get(key) or Picture(*key) for key in keys}
        self._pictures = pictures
        return Clip(tuple(pictures.values()))

    def frames(self, recording: Recording, index: int, span_s: float) -> list[Frame]:
        """Return the frames from `index`, or from the last one, for about `span_s`."""
        key = recording, _modified_ns(recording)
        with self._lock:
            if key != self._open:
                self._open, self._entries, self._kept = key, None, deque()
            entry = self._entry_before(recording, index)
            is_behind = not self._kept or index < self._kept[0].index
            if is_behind or (entry and entry.index > self._kept[-1].index):
                self._frames, self._kept = recording.frames(entry=entry), deque()
            while not (self._kept and self._kept[-1].index >= index) and self._advance():
                pass
            if not self._kept:
                raise SourceError("it holds no frames.")
            run = [frame for frame in self._kept if frame.index >= index] or [self._kept[-1]]
            while _lasts_less(run, span_s) and self._advance():
                run.append(self._kept[-1])
            return run

    def _entry_before(self, recording: Recording, index: int) -> Entry | None:
        if index < _ENTRY_SPACING_FRAMES:  # finding the entries reads the whole file
            return None
        if self._entries is None:
            self._entries = list(recording.entries(_ENTRY_SPACING_FRAMES))
        return next((entry for entry in reversed(self._entries) if entry.index <= index), None)

    def _advance(self) -> bool:
        try:
            frame = next(self._frames, None)
        except SourceError:
            if self._kept:  # what precedes the damage can still be shown
                return False
            raise
        if frame:
            self._kept.append(frame)
            width, height = frame.size_px
            if len(self._kept) > max(_KEPT_PIXELS / (width * height), _LEAST_KEPT_FRAMES):
                self._kept.popleft()
        return frame is not None


def _modified_ns(recording: Recording) -> int | None:
    with suppress(OSError):
        return recording.path.stat().st_mtime_ns
    return None


def _lasts_less(run: list[Frame], span_s: float) -> bool:
    first_us, last_us = run[0].time_us, run[-1].time_us
    return first_us is not None and last_us is not None and last_us - first_us < span_s * 1e6

"""The task that a core or a worker is given: to visit the clips of one piece of a recording.

Neighbouring pieces overlap by one clip, their join. The earlier piece measures it, and both take
its mark: a digest of its frames' numbers, times, flags and pixels. Equal marks show that the later
piece found the recording in the state in which one pass from the start would have.
"""

import hashlib
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, TypeVar

import numpy as np

from frothscope.analysis._clips import Cut, cut_clips
from frothscope.analysis._cluster import worker_name
from frothscope.analysis._crew import Crew
from frothscope.core import Clip, Flag, Pause, Setup, SourceError
from frothscope.sources import Entry, Probe, Recording

_T = TypeVar("_T")

#: A join costs the decoding of about one period. Long pieces lose more when a run is stopped.
_FEWEST_PERIODS, _MOST_PERIODS = 8, 30
_SHORTEST_PERIOD_S = 0.25
#: The head of a piece that was never read, and so contradicts no other.
UNREAD = "unread"


@dataclass(frozen=True)
class Visit(Generic[_T]):
    """What came of one clip, and where it was."""

    source: str
    start: datetime | None
    frame: int
    time_us: int | None
    file_flags: frozenset[Flag]
    result: _T


@dataclass(frozen=True)
class Plan:
    """Where a long recording is cut."""

    facts: Probe
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Piece:
    """The clips after the join that follows `entry`, up to the join that follows frame `stop`."""

    recording: Recording
    #: The cores that the recording may count on; None keeps it whole.
    cores: int | None
    #: None until the recording is opened, which may bring a `Plan` in place of visits.
    facts: Probe | None = None
    entry: Entry | None = None
    stop: int | None = None
    #: Size of its first file, by which a worker knows that it sees the same one.
    size_bytes: int | None = None

    @property
    def first(self) -> int:
        return self.entry.index if self.entry else 0

    def unread(self, reason: str) -> "Outcome":
        """Return the outcome if it cannot even be begun."""
        return Outcome(self.first, self.stop, self.cores, UNREAD, None, reason, 0.0, [])


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of a piece."""

    first: int
    stop: int | None
    cores: int | None
    #: The marks of its two joins. Without a tail, the recording ended within the piece.
    head: str | None
    tail: str | None
    failure: str | None
    #: How much of the recording it covers.
    share: float
    #: A list of visits, or the place where they are stored.
    visits: Any


@dataclass(frozen=True)
class Task:
    """The part that all pieces of a run have in common. Without a crew, it uses one core."""

    work: Callable[[Recording, Clip], object]
    setup: Setup
    fps: float | None
    crew: Crew | None

    def __call__(self, piece: Piece) -> Outcome | Plan:
        crew, recording = self.crew or Crew(1), piece.recording
        if piece.size_bytes not in (None, first_size_bytes(recording)):
            return piece.unread(
                f"the {worker_name()} cannot see {recording.files[0]}, or has another file there. "
                "Workers need the recordings under the same paths."
            )
        try:
            with crew.core(0):
                facts = piece.facts or recording.probe()
                if not piece.facts and (spacing := self._spacing_frames(facts, piece.cores)):
                    last = (facts.frame_count or 0) - spacing // 4
                    found = crew.until_stopped(recording.entries(spacing, fps=self.fps))
                    if entries := tuple(entry for entry in found if entry.index < last):
                        return Plan(facts, entries)
        except SourceError as error:
            return piece.unread(str(error))
        with crew.core(facts.frame_pixels):
            return self._visit(piece, facts, crew)

    def _spacing_frames(self, facts: Probe, cores: int | None) -> int | None:
        """Return the length of a recording's pieces, if it is worth cutting."""
        if not (cores and facts.frame_count and facts.duration_s):
            return None
        duration_s = facts.frame_count / self.fps if self.fps else facts.duration_s
        periods = duration_s / max(self.setup.every_s or 0, _SHORTEST_PERIOD_S)
        count = max(min(cores, int(periods / _FEWEST_PERIODS)), round(periods / _MOST_PERIODS))
        return math.ceil(facts.frame_count / count) if count > 1 else None

    def _visit(self, piece: Piece, facts: Probe, crew: Crew) -> Outcome:
        recording = piece.recording
        outcome = replace(piece.unread(""), head=None, failure=None)
        faults: list[tuple[int, str]] = []

        def own_cuts() -> Iterator[Cut]:
            nonlocal outcome
            try:
                pause = Pause(round(facts.duration_s * 1e6)) if facts.duration_s else None
                frames = recording.frames(fps=self.fps, entry=piece.entry, pause=pause)
                with closing(frames):  # type: ignore[type-var]
                    for cut in cut_clips(crew.until_stopped(frames), self.setup, pause):
                        earliest, latest = (cut.clip.span[i].frame.index for i in (0, -1))
                        if not piece.entry or outcome.head:
                            yield cut
                        elif earliest > piece.first:
                            outcome = replace(outcome, head=_mark(cut.clip))
                        if piece.stop is not None and earliest > piece.stop:
                            outcome = replace(outcome, tail=_mark(cut.clip))
                            return
                        share = min((latest - piece.first) / (facts.frame_count or math.inf), 1)
                        crew.covered[threading.get_ident()] = share
            except SourceError as error:
                outcome = replace(outcome, failure=str(error))

        def visit(cut: Cut) -> Visit[object] | None:
            frame = cut.clip.still.frame
            try:
                result = self.work(recording, cut.clip)
            except SourceError as error:  # a still is decoded only now
                faults.append((frame.index, str(error)))
                return None
            place = (recording.name, facts.start, frame.index, frame.time_us)
            return Visit(*place, cut.file_flags, result)

        visits = list(filter(None, crew.spread(visit, own_cuts(), facts.frame_pixels)))
        return replace(
            outcome,
            failure=outcome.failure or min(faults, default=(0, None))[1],
            share=crew.covered.get(threading.get_ident(), 0.0),
            visits=visits,
        )


def first_size_bytes(recording: Recording) -> int:
    """Return the size of a recording's first file, or -1 if it cannot be seen."""
    with suppress(OSError):
        return recording.files[0].stat().st_size
    return -1


def _mark(clip: Clip) -> str:
    digest = hashlib.sha256()
    for frame in (picture.frame for picture in clip.span):
        digest.update(repr((frame.index, frame.time_us, sorted(frame.flags))).encode())
        digest.update(np.ascontiguousarray(frame.to_luma()[::8]).data)
    return digest.hexdigest()[:16]

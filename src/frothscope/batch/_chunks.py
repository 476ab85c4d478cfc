"""The task that a core or a worker is given: to visit the clips of one chunk of a recording.

Neighbouring chunks overlap by one clip, their join. The earlier chunk measures it, and both take
its mark: a digest of its frames' numbers, times, flags and pixels. Equal marks show that the later
chunk found the recording in the state in which one pass from the start would have.
"""

import hashlib
import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from frothscope.batch._workers import worker_name
from frothscope.core import Clip, Flag, Pause, Pool, Setup, SourceError
from frothscope.sources import Cut, Entry, Probe, Recording, cut_clips

_T = TypeVar("_T")

#: A join costs the decoding of about one period. Long chunks lose more when a run is stopped.
_FEWEST_PERIODS, _MOST_PERIODS = 8, 30
_SHORTEST_PERIOD_S = 0.25
#: The head of a chunk that was never read, and so contradicts no other.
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
class ChunkPlan:
    """Where a long recording is cut."""

    facts: Probe
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Chunk:
    """The clips after the join that follows `entry`, up to the join that follows frame `stop`."""

    recording: Recording
    #: The cores that the recording may count on; None keeps it whole.
    cores: int | None
    #: None until the recording is opened, which may bring a `ChunkPlan` in place of visits.
    facts: Probe | None = None
    entry: Entry | None = None
    stop: int | None = None
    #: Size of its first file, by which a worker knows that it sees the same one.
    size_bytes: int | None = None

    @property
    def first(self) -> int:
        return self.entry.index if self.entry else 0

    def unread(self, reason: str) -> "ChunkResult":
        """Return the outcome if it cannot even be begun."""
        return ChunkResult(self.first, self.stop, self.cores, UNREAD, None, reason, [])


@dataclass(frozen=True, slots=True)
class ChunkResult:
    """What came of a chunk."""

    first: int
    stop: int | None
    cores: int | None
    #: The marks of its two joins. Without a tail, the recording ended within the chunk.
    head: str | None
    tail: str | None
    failure: str | None
    #: A list of visits, or the place where they are stored.
    visits: Any


@dataclass(frozen=True)
class Task:
    """The part that all chunks of a run have in common."""

    work: Callable[[Recording, Clip], object]
    setup: Setup
    fps: float | None
    is_spoilt: Callable[[Clip], bool] | None
    #: On threads: the pool whose idle cores help, and who hears each share of a recording read.
    pool: Pool | None = None
    advance: Callable[[float], object] | None = None

    def __call__(self, chunk: Chunk) -> ChunkResult | ChunkPlan:
        recording = chunk.recording
        if chunk.size_bytes not in (None, first_size_bytes(recording)):
            return chunk.unread(
                f"the {worker_name()} cannot see {recording.files[0]}, or has another file there. "
                "Workers need the recordings under the same paths."
            )
        try:
            facts = chunk.facts or recording.probe()
            if not chunk.facts and (spacing := self._spacing_frames(facts, chunk.cores)):
                last = (facts.frame_count or 0) - spacing // 4
                found = self._while_wanted(recording.entries(spacing, fps=self.fps))
                if entries := tuple(entry for entry in found if entry.index < last):
                    return ChunkPlan(facts, entries)
        except SourceError as error:
            return chunk.unread(error.message)
        return self._visit(chunk, facts)

    def _while_wanted(self, items: Iterator[_T]) -> Iterator[_T]:
        return self.pool.until_stopped(items) if self.pool else items

    def _spacing_frames(self, facts: Probe, cores: int | None) -> int | None:
        """Return the length of a recording's chunks, if it is worth cutting."""
        if not (cores and facts.frame_count and facts.duration_s):
            return None
        duration_s = facts.frame_count / self.fps if self.fps else facts.duration_s
        periods = duration_s / max(self.setup.every_s or 0, _SHORTEST_PERIOD_S)
        count = max(min(cores, int(periods / _FEWEST_PERIODS)), round(periods / _MOST_PERIODS))
        return math.ceil(facts.frame_count / count) if count > 1 else None

    def _visit(self, chunk: Chunk, facts: Probe) -> ChunkResult:
        recording = chunk.recording
        outcome = replace(chunk.unread(""), head=None, failure=None)
        faults: list[tuple[int, str]] = []

        def own_cuts() -> Iterator[Cut]:
            nonlocal outcome
            read_to = chunk.first
            try:
                pause = Pause(round(facts.duration_s * 1e6)) if facts.duration_s else None
                frames = recording.frames(fps=self.fps, entry=chunk.entry, pause=pause)
                with closing(frames):  # type: ignore[type-var]
                    wanted = self._while_wanted(frames)
                    for cut in cut_clips(wanted, self.setup, pause, is_spoilt=self.is_spoilt):
                        earliest, latest = cut.clip.first_index, cut.clip.span[-1].frame.index
                        if not chunk.entry or outcome.head:
                            yield cut
                        elif earliest > chunk.first:
                            outcome = replace(outcome, head=_mark(cut.clip))
                        if chunk.stop is not None and earliest > chunk.stop:
                            outcome = replace(outcome, tail=_mark(cut.clip))
                            return
                        if self.advance and facts.frame_count:
                            self.advance((latest - read_to) / facts.frame_count)
                        read_to = latest
            except SourceError as error:
                outcome = replace(outcome, failure=error.message)

        def visit(cut: Cut) -> Visit[object] | None:
            frame = cut.clip.still.frame
            try:
                result = self.work(recording, cut.clip)
            except SourceError as error:  # a still is decoded only now
                faults.append((frame.index, error.message))
                return None
            # They live on for later clips, which need only what was derived from them.
            for picture in (cut.clip.still, *(cut.clip.surroundings or cut.clip).pictures):
                picture.forget_rgb()
            place = (recording.name, facts.start, frame.index, frame.time_us)
            return Visit(*place, cut.file_flags, result)

        def visit_all(cuts: deque[Cut]) -> list[Visit[object] | None]:
            # Each clip is let go as it is done, with all that was derived from it.
            return [visit(cuts.popleft()) for _ in self._while_wanted(iter(range(len(cuts))))]

        done = (self.pool.spread if self.pool else map)(visit_all, _together(own_cuts()))
        visits = list(filter(None, chain.from_iterable(done)))
        failure = outcome.failure or min(faults, default=(0, None))[1]
        return replace(outcome, failure=failure, visits=visits)


def _together(cuts: Iterator[Cut]) -> Iterator[deque[Cut]]:
    """Group the clips that share surroundings, or a second core would wait on their verdict."""
    group: deque[Cut] = deque()
    for cut in cuts:
        group.append(cut)
        around = cut.clip.surroundings
        if not around or around.pictures[-1].frame is cut.clip.still.frame:
            yield group
            group = deque()
    if group:
        yield group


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

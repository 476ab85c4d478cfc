"""Visiting every clip of many recordings, on all cores."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from frothscope.analysis._clips import Cut, cut_clips
from frothscope.core import Clip, Flag, InputError, Setup, SourceError, parallel_map, progress_bar
from frothscope.sources import Recording

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

# Decoded pixels that may wait for a core: about 300 MB as 8-bit video.
_WAITING_PIXELS = 200e6


@dataclass(frozen=True)
class Visit(Generic[_T]):
    """What came of one clip, and where it was."""

    source: str
    start: datetime | None
    frame: int
    time_us: int | None
    file_flags: frozenset[Flag]
    result: _T


@dataclass
class Walk:
    """A pass over recordings, in which one that fails does not cost the others."""

    recordings: Sequence[Recording]
    setup: Setup
    fps: float | None = None
    jobs: int | None = None
    progress: bool = False
    #: Why a recording gave no clips, or stopped early, by its name.
    failures: dict[str, str] = field(default_factory=dict)

    def visit(self, work: Callable[[Recording, Clip], _T], description: str) -> Iterator[Visit[_T]]:
        """Yield the result of `work` for each clip, in order. Raise if there is none at all."""
        if self.fps is not None and not 0 < self.fps <= 100_000:
            raise InputError(f"fps must be above 0 and at most 100,000, not {self.fps}.")

        def run(job: tuple[Recording, datetime | None, Cut, float]) -> tuple[Visit[_T], float]:
            recording, start, cut, done = job
            frame = cut.clip.still.frame
            result = work(recording, cut.clip)
            return Visit(
                recording.name, start, frame.index, frame.time_us, cut.file_flags, result
            ), done

        visited = False
        with progress_bar(description, total=len(self.recordings), show=self.progress) as bar:
            for visit, done in parallel_map(run, self._cuts(), jobs=self.jobs, load=_load):
                visited = True
                bar.update(done - bar.n)
                yield visit
        messages = [f"{name}: {reason}" for name, reason in self.failures.items()]
        if not visited:
            others = f" {len(messages) - 1} more could not be read." if len(messages) > 1 else ""
            raise InputError(messages[0] + others if messages else "The recordings hold no frames.")
        for message in messages:
            _log.warning("%s", message)

    def _cuts(self) -> Iterator[tuple[Recording, datetime | None, Cut, float]]:
        for number, recording in enumerate(self.recordings):
            try:
                facts = recording.probe()
                for cut in cut_clips(recording.frames(fps=self.fps), self.setup):
                    frames_read = cut.clip.pictures[-1].frame.index + 1
                    share = min(frames_read / facts.frame_count, 1) if facts.frame_count else 0
                    yield recording, facts.start, cut, number + share
            except SourceError as error:
                self.failures[recording.name] = str(error)


def _load(job: tuple[Recording, datetime | None, Cut, float]) -> float:
    clip = job[2].clip
    width, height = clip.still.frame.size_px
    # What is derived from the still picture weighs about as much as fifteen decoded frames.
    return width * height * (len(clip.pictures) + 15) / _WAITING_PIXELS / 2

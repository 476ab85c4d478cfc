"""Visiting every clip of many recordings, on all cores or on a cluster."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from frothscope.batch._checkpoints import Checkpoints
from frothscope.batch._chunks import Chunk, ChunkPlan, ChunkResult, Task, Visit, first_size_bytes
from frothscope.batch._dask import Cluster
from frothscope.batch._stitching import Stitcher
from frothscope.batch._workers import PROCESSES, Processes, WorkerLostError
from frothscope.core import Clip, InputError, Pool, Setup, SourceError, progress_bar, worker_count
from frothscope.sources import Recording

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_POLL_S = 0.2
#: A core at work holds about 60 bytes for each pixel of a frame, so these make 750 MB.
_MOST_PIXELS = 6 * 1920 * 1080
_CRASHED = "every worker that read it died, as when a file crashes the decoder or fills the memory."


@dataclass
class Schedule:
    """A pass over recordings, in which one that fails does not cost the others."""

    recordings: Sequence[Recording]
    setup: Setup
    fps: float | None = None
    jobs: int | None = None
    progress: bool = False
    scheduler: str | None = None
    #: As in `cut_clips`.
    is_spoilt: Callable[[Clip], bool] | None = None
    #: Why a recording gave no clips, or stopped early, by its name.
    failures: dict[str, str] = field(default_factory=dict)

    def visit(
        self, work: Callable[[Recording, Clip], _T], description: str, *, is_pure: bool = False
    ) -> Iterator[Visit[_T]]:
        """Yield the result of `work` for each clip, in order. Raise if there is none at all.

        Only work that `is_pure`, doing nothing but return a value, may be done twice or elsewhere.
        Any other stays in this process, with each recording in one chunk.
        """
        for outcome in self.outcomes(work, description, is_pure=is_pure):
            yield from outcome.visits

    def outcomes(
        self,
        work: Callable[[Recording, Clip], object],
        description: str,
        *,
        is_pure: bool,
        checkpoints: Checkpoints | None = None,
    ) -> list[ChunkResult]:
        """Return what came of each chunk, in order. With `parts`, the visits are stored there."""
        if self.fps is not None and not 0 < self.fps <= 100_000:
            raise InputError(
                f"The frame rate must be above 0 and at most 100,000, not {self.fps}.",
                parameter="fps",
            )
        executor = self._executor(self.scheduler if is_pure else None)
        task = Task(work, self.setup, self.fps, self.is_spoilt)
        with (
            executor,
            progress_bar(description, total=len(self.recordings), show=self.progress) as bar,
        ):
            run = _Run(self.recordings, task, executor, is_pure, checkpoints)
            while run.advance():
                bar.update(max(run.covered() - bar.n, 0))
            bar.update(len(self.recordings) - bar.n)
        outcomes: list[ChunkResult] = []
        for recording, chain in zip(self.recordings, run.chains, strict=True):
            outcomes += chain
            if reasons := [outcome.failure for outcome in chain if outcome.failure]:
                self.failures[recording.name] = reasons[-1]
        messages = [f"{name}: {reason}" for name, reason in self.failures.items()]
        if not any(outcome.visits for outcome in outcomes):
            others = f" {len(messages) - 1} more could not be read." if len(messages) > 1 else ""
            raise InputError(messages[0] + others if messages else "The recordings hold no frames.")
        for message in messages:
            _log.warning("%s", message)
        return outcomes

    def _executor(self, scheduler: str | None) -> Pool | Processes | Cluster:
        cores = worker_count(self.jobs)
        if scheduler is not None:
            return Processes(cores) if scheduler == PROCESSES else Cluster(scheduler)
        if cores > 2 and self.recordings:
            with suppress(SourceError):
                pixels = self.recordings[0].probe().frame_pixels or 1
                cores = min(cores, max(_MOST_PIXELS // pixels, 2))
        return Pool(cores)


class _Run:
    """Keeps an executor fed with chunks, and opens only as many recordings as that takes."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        task: Task,
        executor: Pool | Processes | Cluster,
        may_cut: bool,
        checkpoints: Checkpoints | None,
    ) -> None:
        self._share_read = 0.0
        if isinstance(executor, Pool):
            task = replace(task, pool=executor, advance=self._advance)
        self._recordings, self._task, self._executor = recordings, task, executor
        self._may_cut, self._checkpoints = may_cut, checkpoints
        #: The joined outcomes of each recording that has been opened.
        self.chains: list[Sequence[ChunkResult]] = []
        self._open: dict[int, Stitcher] = {}
        self._running: dict[Future[ChunkResult | ChunkPlan], tuple[int, Chunk]] = {}
        #: Chunks whose workers died. Each is tried again alone, to tell cause from bystander.
        self._suspects: deque[tuple[int, Chunk]] = deque()
        self._on_trial: Chunk | None = None

    def advance(self) -> bool:
        """Hand out chunks and take in results for a moment. Return whether work is left."""
        cores = self._executor.cores
        if self._suspects and not self._running:
            number, self._on_trial = self._suspects.popleft()
            self._submit(number, self._on_trial)
        while not (self._suspects or self._on_trial) and len(self._running) < 2 * cores:
            if not (wanted := self._next_chunk(cores)):
                break
            self._submit(*wanted)
        for future in wait(self._running, _POLL_S, FIRST_COMPLETED).done:
            self._take(future, *self._running.pop(future))
        return bool(self._open) or len(self.chains) < len(self._recordings)

    def covered(self) -> float:
        """Return how many recordings' worth of work is done."""
        joined = len(self.chains) + sum(s.share_done - 1 for s in self._open.values())
        return min(max(joined, self._share_read), len(self.chains))

    def _advance(self, share: float) -> None:
        self._share_read += share

    def _next_chunk(self, cores: int) -> tuple[int, Chunk] | None:
        for number, stitcher in self._open.items():
            if chunk := stitcher.next_chunk():
                return number, chunk
        while (number := len(self.chains)) < len(self._recordings):
            recording = self._recordings[number]
            whole = Chunk(
                recording,
                math.ceil(cores / len(self._recordings)) if self._may_cut else None,
                size_bytes=None if self._task.pool else first_size_bytes(recording),
            )
            stitcher = Stitcher(
                whole, self._checkpoints.recall(recording) if self._checkpoints else ()
            )
            self.chains.append(stitcher.chain)
            if chunk := stitcher.next_chunk():
                self._open[number] = stitcher
                return number, chunk
        return None

    def _submit(self, number: int, chunk: Chunk) -> None:
        self._running[self._executor.submit(self._task, chunk)] = number, chunk

    def _take(self, future: Future[ChunkResult | ChunkPlan], number: int, chunk: Chunk) -> None:
        was_alone, self._on_trial = self._on_trial is chunk, None
        if not (stitcher := self._open.get(number)):  # a chunk beyond the recording's true end
            return
        try:
            result = future.result()
        except WorkerLostError:
            if not was_alone:
                self._suspects.append((number, chunk))
                return
            result = chunk.unread(_CRASHED)
        except Exception as error:
            error.add_note(f"While reading {chunk.recording.path}")
            raise
        if self._checkpoints and isinstance(result, ChunkResult):
            result = self._checkpoints.keep(chunk.recording, result)
        stitcher.add(result)
        if stitcher.is_done:
            del self._open[number]

"""Sharing work between the cores."""

import os
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Generic, Self, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from frothscope.core._errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def run_event_loop(server: Coroutine[Any, Any, None]) -> None:
    """As `asyncio.run`, whose loop on Windows closes a listener for good when one accept fails."""
    import asyncio

    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(server)


def worker_count(jobs: int | None) -> int:
    """Return `jobs`, or else the number of cores that this process may use."""
    if jobs is None:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if jobs < 1:
        raise InputError(f"At least 1 core is needed, not {jobs}.", parameter="jobs")
    return jobs


class Pool(ThreadPoolExecutor):
    """Threads for tasks, which can in turn hand items to any thread that is idle.

    The heavy steps all release the GIL, so threads use every core without the start-up and the
    memory of processes. Inside a `with` block, libraries are held to one thread each.
    """

    def __init__(self, cores: int) -> None:
        super().__init__(cores)
        self.cores = cores
        self._is_stopped = False

    def __enter__(self) -> Self:
        self._opencv_threads, self._limits = cv2.getNumThreads(), threadpool_limits(1)
        cv2.setNumThreads(1)
        return self

    def __exit__(self, *error: object) -> None:
        self._is_stopped = True
        self.shutdown(cancel_futures=True)
        self._limits.restore_original_limits()
        cv2.setNumThreads(self._opencv_threads)

    def submit(self, task: Callable[..., _Result], /, *arguments: Any) -> Future[_Result]:  # type: ignore[override]
        """Run a task in the caller's context, so that whoever hears its warnings hears these."""
        return super().submit(copy_context().run, task, *arguments)

    def until_stopped(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """Yield the items, but abandon the task once nobody waits for it."""
        for item in items:
            if self._is_stopped:
                raise CancelledError
            yield item

    def spread(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """Yield `work(item)` in order. The caller does each item that no idle thread has begun."""
        pending: deque[_Offer[_Item, _Result]] = deque()
        for item in items:
            pending.append(_Offer(self, work, item))
            waiting = [offer for offer in pending if offer.is_waiting]
            if len(waiting) > 1:  # one stays, for the next thread that falls idle
                waiting[0].take_back()
            while pending and (pending[0].future.done() or len(pending) > 2 * self.cores):
                yield pending.popleft().result()
        for offer in pending:
            offer.take_back()
        yield from (offer.result() for offer in pending)


class _Offer(Generic[_Item, _Result]):
    """Work on one item, queued in a pool."""

    def __init__(self, pool: Pool, work: Callable[[_Item], _Result], item: _Item) -> None:
        # The queue holds a cancelled task for long, so the task lets go of its item as it begins.
        held = [item]
        self._do = lambda: work(held.pop())
        self.future = pool.submit(self._do)

    @property
    def is_waiting(self) -> bool:
        return not (self.future.running() or self.future.done())

    def take_back(self) -> None:
        """Do the work here, unless a thread has begun it."""
        if self.future.cancel():
            self.future = Future()
            self.future.set_result(self._do())

    def result(self) -> _Result:
        self.take_back()
        return self.future.result()


def parallel_map(
    work: Callable[[_Item], _Result], items: Iterable[_Item], *, jobs: int | None = None
) -> Iterator[_Result]:
    """Yield `work(item)` in order, computed on `jobs` cores, reading only a little ahead."""
    cores = worker_count(jobs)
    with Pool(max(cores - 1, 1)) as pool:  # the caller works too
        yield from pool.spread(work, items) if cores > 1 else map(work, items)

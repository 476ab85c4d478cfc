"""Sharing work between the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from frothscope.core._errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def worker_count(jobs: int | None) -> int:
    """Return `jobs`, or else the number of cores that this process may use."""
    if jobs is None:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    return jobs


def parallel_map(
    work: Callable[[_Item], _Result],
    items: Iterable[_Item],
    *,
    jobs: int | None = None,
    load: Callable[[_Item], float] = lambda item: 0.0,
) -> Iterator[_Result]:
    """Yield `work(item)` in order, computed on threads, reading only a little ahead.

    The heavy steps all release the GIL, so threads use every core without the start-up and the
    copying of processes. Libraries are held to one thread each meanwhile. `load` gives an item's
    share of the memory that waiting items may hold together.
    """
    workers = worker_count(jobs)
    pending: deque[tuple[Future[_Result], float]] = deque()
    opencv_threads = cv2.getNumThreads()
    pool = ThreadPoolExecutor(workers)
    try:
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            for item in items:
                pending.append((pool.submit(work, item), load(item)))
                while len(pending) > 2 * workers or (
                    len(pending) > 2 and sum(share for _, share in pending) > 1
                ):
                    yield pending.popleft()[0].result()
            while pending:
                yield pending.popleft()[0].result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        cv2.setNumThreads(opencv_threads)

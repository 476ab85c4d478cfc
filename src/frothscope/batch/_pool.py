"""This computer's cores, shared between the chunks of recordings and the clips within them."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

#: A core at work holds about 60 bytes for each pixel of a frame, so these make 750 MB.
_MOST_PIXELS = 6 * 1920 * 1080
#: Items that are read ahead, so that a helper need not wait for its next.
_MOST_AHEAD = 2


class Pool(ThreadPoolExecutor):
    """Runs tasks on threads, and lends them the cores that no other task wants.

    Decoding and measuring release the GIL, so threads do without the start-up and the memory of
    processes. Inside a `with` block, libraries are held to one thread each.
    """

    def __init__(self, cores: int) -> None:
        super().__init__(cores)
        self.cores = cores
        #: By thread: how much of a recording its task has covered so far.
        self.covered: dict[int, float] = {}
        self._helpers = ThreadPoolExecutor(cores)
        self._turns = threading.Condition()
        self._busy = self._busy_pixels = self._waiting = 0
        self._is_stopped = False

    def __enter__(self) -> "Pool":
        self._opencv_threads, self._limits = cv2.getNumThreads(), threadpool_limits(1)
        cv2.setNumThreads(1)
        return self

    def __exit__(self, *error: object) -> None:
        self._is_stopped = True
        self.shutdown(cancel_futures=True)
        self._helpers.shutdown()
        self._limits.restore_original_limits()
        cv2.setNumThreads(self._opencv_threads)

    def until_stopped(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """Yield the items, but abandon the task once nobody waits for it."""
        for item in items:
            if self._is_stopped:
                raise CancelledError
            yield item

    @contextmanager
    def core(self, frame_pixels: int) -> Iterator[None]:
        """Wait for a core, and for the memory that frames of this size take."""
        with self._turns:
            self._waiting += 1
            self._turns.wait_for(lambda: self._take(frame_pixels))
            self._waiting -= 1
        try:
            yield
        finally:
            self.covered.pop(threading.get_ident(), None)
            self._give_back(frame_pixels)

    def spread(
        self, work: Callable[[_Item], _Result], items: Iterable[_Item], frame_pixels: int
    ) -> list[_Result]:
        """Return `work` of each item, done on the caller's `core` and on any that is idle."""
        backlog: deque[tuple[int, _Item]] = deque()
        results: dict[int, _Result] = {}
        helpers: list[Future[None]] = []

        def do_one() -> bool:
            try:
                number, item = backlog.popleft()
            except IndexError:
                return False
            results[number] = work(item)
            return True

        def assist() -> None:
            try:
                while not self._waiting and not self._is_stopped and do_one():
                    pass
            finally:
                self._give_back(frame_pixels)

        for numbered in enumerate(items):
            backlog.append(numbered)
            helpers = [helper for helper in helpers if not helper.done() or helper.exception()]
            with self._turns:
                if not self._waiting and self._take(frame_pixels):
                    helpers.append(self._helpers.submit(assist))
            if any(helper.done() and helper.exception() for helper in helpers):
                break
            while len(backlog) > min(len(helpers), _MOST_AHEAD):
                do_one()
        while do_one():
            pass
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(results))]

    def _take(self, pixels: int) -> bool:
        has_memory = self._busy < 2 or self._busy_pixels + pixels <= _MOST_PIXELS
        if is_free := self._busy < self.cores and has_memory:
            self._busy += 1
            self._busy_pixels += pixels
        return is_free

    def _give_back(self, pixels: int) -> None:
        with self._turns:
            self._busy -= 1
            self._busy_pixels -= pixels
            self._turns.notify_all()

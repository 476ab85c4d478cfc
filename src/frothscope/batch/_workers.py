"""Worker processes on this computer, and what they share with a cluster's workers."""

import ctypes
import logging
import os
import platform
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextvars import copy_context
from functools import cache, partial
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from frothscope.core import FrothscopeError, hearing_warnings

_T = TypeVar("_T")
#: A warning's text and parameter.
_Warning = tuple[str, Any]
_log = logging.getLogger(__name__)

#: In place of a scheduler's address, it asks for `Processes`.
PROCESSES = "processes"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _REUSED_BYTES = -1, -3, 32 * 2**20


class WorkerLostError(FrothscopeError):
    """Each worker that was given a task died."""


class Processes(Executor):
    """Runs tasks in processes of their own, which start slower than threads but may crash."""

    def __init__(self, cores: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor  # it needs no `__main__` guard

        self.cores = cores
        self._start = partial(
            ProcessPoolExecutor,
            cores,
            initializer=_end_with,
            initargs=(os.getpid(),),
            # Otherwise loky prints each crashed worker's stack, which buries the file's name.
            env={"PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", "")},
        )
        self._executor = self._start()

    def submit(self, task: Callable[..., _T], /, *arguments: Any) -> Future[_T]:  # type: ignore[override]
        answer: Future[_T] = Future()
        caller = copy_context()

        def pass_on(sent: Future[Any]) -> None:
            if isinstance(error := sent.exception(), BrokenExecutor):
                answer.set_exception(WorkerLostError("The process that took the task died."))
            elif error:
                answer.set_exception(error)
            else:
                answer.set_result(caller.run(relayed, *sent.result()))

        try:
            sent = self._executor.submit(with_warnings, task, *arguments)
        except BrokenExecutor:
            self._executor = self._start()
            sent = self._executor.submit(with_warnings, task, *arguments)
        sent.add_done_callback(pass_on)
        return answer

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._executor.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """End this worker if its parent is killed, since it would wait for tasks for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":  # on Windows the parent's number says nothing of its life
        threading.Thread(target=watch, daemon=True).start()


def worker_name() -> str:
    """Return how messages name the computer on which they arise."""
    return f"worker on {socket.gethostname()}"


def with_warnings(task: Callable[..., _T], *arguments: Any) -> tuple[_T, list[_Warning]]:
    """Run a task on a worker, and return its warnings beside its result."""
    _prepare_worker()
    heard: list[logging.LogRecord] = []
    with hearing_warnings(heard.append):
        result = task(*arguments)
    return result, [(one.getMessage(), getattr(one, "parameter", ())) for one in heard]


def relayed(result: _T, warnings: list[_Warning]) -> _T:
    """Log a worker's warnings here, and return its result."""
    for text, parameter in warnings:
        _log.warning("%s", text, extra={"parameter": parameter})
    return result


@cache
def _prepare_worker() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if platform.libc_ver()[0] == "glibc":
        # Dask has glibc hand back freed memory at once, so each picture would take fresh pages.
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _REUSED_BYTES)

"""Child processes that end with their parent, however that ends."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

#: How long after its children the monitor may take to act on a signal that they all got.
_STOPPING_S = 5.0


class ChildLost(Exception):
    """The process has died, or has been silent for too long."""


class Child:
    """Runs `work(pipe, *arguments)` in a fresh interpreter. Leaving it kills the process.

    The arguments travel through a pipe, so a password among them shows in no process list.
    """

    def __init__(self, work: Callable[..., None], *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_run, args=(work, theirs, *arguments), daemon=True)
        with theirs:
            self._process.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._pipe.close()

    def send(self, message: Any, stopping: threading.Event) -> None:
        try:
            self._pipe.send(message)
        except OSError:
            raise self._ended(stopping) from None

    def receive(self, timeout_s: float, stopping: threading.Event) -> Any:
        """Return the next message. `stopping` cuts the wait short."""
        step_s = 0.2
        try:
            while not self._pipe.poll(step_s):
                timeout_s -= step_s
                if timeout_s < 0 or stopping.is_set():
                    raise ChildLost("has hung")
            return self._pipe.recv()
        except (EOFError, OSError):
            raise self._ended(stopping) from None

    def _ended(self, stopping: threading.Event) -> ChildLost:
        """Tell a crash from a SIGTERM, which a service manager may send to the whole group."""
        self._process.join(_STOPPING_S)
        if self._process.exitcode != -signal.SIGTERM:
            return ChildLost("has crashed")
        stopping.wait(_STOPPING_S)
        return ChildLost("was told to stop")


def _run(work: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too
    threading.Thread(target=_follow_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        work(*arguments)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

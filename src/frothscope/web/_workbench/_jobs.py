"""Long work on a thread, with progress and cancel."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import HTTPException

from frothscope.core import FrothscopeError, InputError, progress_listener

_log = logging.getLogger(__name__)


class _Cancelled(BaseException):
    """Not an `Exception`, so that no handler on the way takes it for one recording's failure."""


@dataclass
class Job:
    """One piece of work, as the page sees it."""

    #: "measure", "train" or "predict".
    kind: str
    #: The file that it writes.
    output: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: Literal["running", "cancelling", "cancelled", "failed", "done"] = "running"
    step: str = "Starting"
    share: float | None = None
    #: What the library warned of meanwhile.
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    result: Any = None

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "cancelling")

    def hear(self, step: str, share: float | None = None) -> None:
        """Note progress, or raise if the job is cancelled."""
        if self.state == "cancelling":
            raise _Cancelled
        self.step, self.share = step, share


class Jobs:
    """Runs one job at a time, since each uses every core. It keeps the last of each kind."""

    def __init__(self, reword: Callable[[str], str]) -> None:
        self.latest: dict[str, Job] = {}
        self._reword = reword
        self._lock = threading.Lock()

    def start(self, kind: str, output: str, work: Callable[[Job], Any]) -> Job:
        with self._lock:
            if busy := next((job for job in self.latest.values() if job.is_active), None):
                raise InputError(f"{busy.output} is still being made. Wait, or cancel that first.")
            job = self.latest[kind] = Job(kind, output)
        threading.Thread(target=self._run, args=(job, work), name=kind, daemon=True).start()
        return job

    def cancel(self) -> None:
        """Stop the running job at the end of its present step."""
        with self._lock:
            for job in self.latest.values():
                if job.state == "running":
                    job.state = "cancelling"

    def _run(self, job: Job, work: Callable[[Job], Any]) -> None:
        progress_listener.set(job.hear)
        library, notes = logging.getLogger("frothscope"), _Notes(job.notes, self._reword)
        library.addHandler(notes)
        state: Any = "failed"
        try:
            job.result, state = work(job), "done"
        except _Cancelled:
            state = "cancelled"
        except FrothscopeError as error:
            job.error = self._reword(str(error))
        except HTTPException as error:
            job.error = error.detail
        except Exception:
            _log.exception("Making %s failed.", job.output)
            job.error = "frothscope failed unexpectedly. The server's log says where."
        library.removeHandler(notes)
        with self._lock:
            job.state = state


class _Notes(logging.Handler):
    """Gathers the warnings of the thread that made it."""

    def __init__(self, notes: list[str], reword: Callable[[str], str]) -> None:
        super().__init__(logging.WARNING)
        self._notes, self._reword, self._thread = notes, reword, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.levelno == logging.WARNING:
            self._notes.append(self._reword(record.getMessage()))

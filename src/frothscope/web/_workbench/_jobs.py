"""Long work on a thread, with progress and cancel."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import HTTPException

from frothscope.core import FrothscopeError, InputError, hearing_warnings, progress_listener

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
    #: The fields that can mend the error.
    parameters: tuple[str, ...] = ()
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

    def __init__(self) -> None:
        self.latest: dict[str, Job] = {}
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
        state: Any = "failed"
        try:
            with hearing_warnings(lambda record: job.notes.append(record.getMessage())):
                job.result, state = work(job), "done"
        except _Cancelled:
            state = "cancelled"
        except FrothscopeError as error:
            job.error, job.parameters = error.message, error.parameters
        except HTTPException as error:
            job.error = error.detail
        except Exception:
            _log.exception("Making %s failed.", job.output)
            job.error = "frothscope failed unexpectedly. The server's log says where."
        with self._lock:
            job.state = state

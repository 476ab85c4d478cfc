"""Long work on a thread, with progress and cancel. A restart finds what was going on."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from fastapi import HTTPException
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from frothscope.core import FrothscopeError, InputError, hearing_warnings, progress_listener
from frothscope.web._workbench._kept import Kept

_log = logging.getLogger(__name__)

_STOPPING_S = 2


class _Stopped(BaseException):
    """Not an `Exception`, so that no handler on the way takes it for one recording's failure."""


class Job(BaseModel):
    """One piece of work, as the page sees it."""

    #: The page that started it.
    kind: str
    #: The file that it writes.
    output: str
    #: What the page asked for, so that it can be asked again.
    request: dict[str, Any]
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    state: Literal["running", "cancelling", "cancelled", "interrupted", "failed", "done"] = (
        "running"
    )
    started: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    #: Whether it takes up an interrupted one.
    is_resumed: bool = False
    step: str = "Starting"
    share: float | None = None
    #: What the library warned of meanwhile.
    notes: list[str] = []
    error: str | None = None
    #: The fields that can mend the error.
    parameters: tuple[str, ...] = ()

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "cancelling")

    def hear(self, step: str, share: float | None = None) -> None:
        """Note progress, or raise if the job is to stop."""
        if self.state != "running":
            raise _Stopped
        self.step, self.share = step, share


class Jobs:
    """Runs one job at a time, since each uses every core. It keeps the last of each kind."""

    def __init__(self, kept: Kept) -> None:
        self.latest: dict[str, Job] = {}
        self._kept, self._lock = kept, threading.RLock()
        self._thread: threading.Thread | None = None
        #: Held while a job runs, against a second server on the same folder.
        self._in_use = FileLock(kept.path / "jobs.lock", timeout=0, thread_local=False)
        with suppress(ValidationError):
            self.latest = {kind: Job.model_validate(j) for kind, j in kept.read("jobs").items()}
        for job in [job for job in self.latest.values() if job.is_active]:
            try:
                with self._in_use:
                    job.state = "interrupted" if job.state == "running" else "cancelled"
            except OSError:  # the other server is still at it
                del self.latest[job.kind]

    def start(
        self,
        kind: str,
        output: str,
        request: BaseModel,
        work: Callable[[Job], object],
        *,
        resumes: Job | None = None,
    ) -> Job:
        job = Job(kind=kind, output=output, request=request.model_dump(mode="json"))
        if resumes:
            job.is_resumed, job.notes = True, resumes.notes
        with self._lock:
            if busy := next((job for job in self.latest.values() if job.is_active), None):
                if (busy.state, busy.request) == ("running", job.request):  # as from a second tab
                    return busy
                raise InputError(f"Still making {busy.output}. Wait, or cancel that first.")
            self._take_folder()
            self.latest[kind] = job
            self._save()
            self._thread = threading.Thread(
                target=self._run, args=(job, work), name=kind, daemon=True
            )
            self._thread.start()
        return job

    def cancel(self) -> None:
        """Stop the running job at the end of its present step."""
        self._stop("cancelling")

    def interrupt(self) -> None:
        """Stop the running job because the server stops."""
        self._stop("interrupted")
        if self._thread:
            self._thread.join(_STOPPING_S)

    def _stop(self, state: Literal["cancelling", "interrupted"]) -> None:
        with self._lock:
            for job in self.latest.values():
                if job.state == "running":
                    job.state = state
                    self._save()

    def _take_folder(self) -> None:
        try:
            self._kept.path.mkdir(exist_ok=True)
            self._in_use.acquire()
        except Timeout:
            raise InputError("Another frothscope is at work in this folder. Wait for it.") from None
        except OSError as error:
            raise InputError(f"Cannot write in the folder: {error.strerror}.") from None

    def _save(self) -> None:
        with self._lock, suppress(InputError):  # the job meets a full disk too, and tells it
            self._kept.write("jobs", self.latest)

    def _run(self, job: Job, work: Callable[[Job], object]) -> None:
        def note(record: logging.LogRecord) -> None:
            if job.state == "running" and record.getMessage() not in job.notes:
                job.notes.append(record.getMessage())
                self._save()

        progress_listener.set(job.hear)
        state: Any = "failed"
        try:
            with hearing_warnings(note):
                work(job)
            state = "done"
        except _Stopped:
            state = "cancelled"
        except FrothscopeError as error:
            job.error, job.parameters = error.message, error.parameters
        except HTTPException as error:
            job.error = error.detail
        except Exception:
            _log.exception("Making %s failed.", job.output)
            job.error = "frothscope failed unexpectedly. The server's log says where."
        with self._lock:
            if state == "done" or job.state != "interrupted":
                job.state = state
            self._save()
            self._in_use.release()

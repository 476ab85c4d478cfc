"""A Dask cluster as an executor, with its faults put in plain words."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from functools import cache, lru_cache, partial
from importlib.metadata import version
from typing import Any, TypeVar

from frothscope.batch._workers import WorkerLostError, relayed, with_warnings, worker_name
from frothscope.core import FrothscopeError, InputError, require

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_COUNT_EVERY_S = 2.0
#: Workers that were there may be restarting, so they get this many times Dask's connect timeout.
_RESTART_TIMEOUTS = 4
_MOST_CACHED_BYTES = 100_000_000


class Cluster(Executor):
    """Runs tasks on the workers of the Dask scheduler at `address`.

    The scheduler and its first worker are awaited for as long as Dask's setting
    `distributed.comm.timeouts.connect` says.
    """

    def __init__(self, address: str) -> None:
        require("distributed", extra="cluster", purpose="Working on a cluster")
        import dask
        import distributed

        if not address.strip():
            raise InputError("The scheduler's address is empty.")
        self._address, self._version = address, version("frothscope")
        self._timeout_s = dask.utils.parse_timedelta(
            dask.config.get("distributed.comm.timeouts.connect")
        )
        self._cores, self._counted_s = 0, 0.0
        _log.info("Connecting to %s.", address)
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            reason = "" if isinstance(error, OSError) else f" ({error})"
            raise InputError(
                f"No Dask scheduler answers at {address}{reason}. "
                "Give the address that `dask scheduler` prints."
            ) from None
        try:
            self._count_cores(self._timeout_s)
            self._check_versions()
        except BaseException:
            self.shutdown()
            raise
        self._executor = self._client.get_executor(pure=False)

    @property
    def cores(self) -> int:
        """How many tasks can run at once. Ask it while waiting: it raises if no worker is left."""
        if time.monotonic() - self._counted_s > _COUNT_EVERY_S:
            self._count_cores(_RESTART_TIMEOUTS * self._timeout_s)
        return self._cores

    def submit(self, task: Callable[..., _T], /, *arguments: Any) -> Future[_T]:  # type: ignore[override]
        """Run `task(*arguments)` on a worker. Its warnings are logged here."""
        import cloudpickle

        # As bytes, so that a worker checks its version before it reads them.
        packed = cloudpickle.dumps(task), cloudpickle.dumps(arguments)
        answer: Future[_T] = Future()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            try:
                sent = self._executor.submit(_run_on_worker, self._version, *packed)
            except Exception as error:  # a closed client raises no narrower kind
                raise self._lost() from error
        sent.add_done_callback(partial(self._pass_on, answer))
        return answer

    def result(self, future: Future[_T]) -> _T:
        """Wait for a task, for as long as there are workers."""
        while not future.done() and self.cores:
            wait([future], _COUNT_EVERY_S)
        return future.result()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leave the cluster, which drops the tasks that have not begun."""
        self._client.close()

    def _pass_on(self, answer: Future[Any], sent: Future[Any]) -> None:
        from distributed import KilledWorker

        if sent.cancelled():
            answer.set_exception(self._lost())
        elif isinstance(error := sent.exception(), KilledWorker):
            answer.set_exception(
                WorkerLostError("Each worker that took the task died. It may need more memory.")
            )
        elif error:
            answer.set_exception(error)
        else:
            answer.set_result(relayed(*sent.result()))

    def _count_cores(self, patience_s: float) -> None:
        deadline_s = time.monotonic() + patience_s
        try:
            while not (cores := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline_s:
                    break
                time.sleep(0.2)
        except Exception as error:  # as in `submit`
            raise self._lost() from error
        if not cores:
            raise InputError(
                f"The scheduler at {self._address} has had no workers for {patience_s:.0f} s. "
                f"Start some with: dask worker {self._address}"
            )
        self._cores, self._counted_s = cores, time.monotonic()

    def _check_versions(self) -> None:
        found = self._client.run(version, "frothscope", on_error="return")
        # A worker that has just died says nothing about versions.
        found = {f"Worker {at}": got for at, got in found.items() if not isinstance(got, OSError)}
        try:
            found["The scheduler"] = self._client.run_on_scheduler(version, "frothscope")
        except ImportError as error:
            found["The scheduler"] = error
        for who, theirs in found.items():
            _check_version(who, theirs, self._version)

    def _lost(self) -> FrothscopeError:
        return FrothscopeError(f"The scheduler at {self._address} no longer answers.")


def _check_version(who: str, theirs: object, ours: str) -> None:
    if theirs != ours:
        has = f"frothscope {theirs}" if isinstance(theirs, str) else "no frothscope"
        raise InputError(f"{who} has {has}, and this computer {ours}. Install the same on both.")


def _run_on_worker(client_version: str, task: bytes, arguments: bytes) -> tuple[Any, list[Any]]:
    _check_version(f"The {worker_name()}", _installed_version(), client_version)
    try:
        run = (_cached_load if len(task) < _MOST_CACHED_BYTES else pickle.loads)(task)
        given = pickle.loads(arguments)
    except (ImportError, AttributeError, NotImplementedError) as error:
        raise InputError(
            f"The {worker_name()} cannot load its task ({error}). "
            "It needs the same frothscope, extras and kind of system as this computer."
        ) from None
    return with_warnings(run, *given)


_installed_version = cache(partial(version, "frothscope"))
#: All chunks of a run bring the same task, whose networks are slow to set up.
_cached_load = lru_cache(maxsize=1)(pickle.loads)

"""Keeping a process per camera and a few measuring processes alive, and passing takes between."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

from frothscope.core import worker_count
from frothscope.live._cell import Cell
from frothscope.live._child import Child, ChildLost
from frothscope.live._config import Plant
from frothscope.live._station import plan_of
from frothscope.live._worker import Outcome, measure_jobs
from frothscope.live.cameras import Source, Take, capture

_log = logging.getLogger(__name__)

#: Beyond its period, a camera's process has this long to send a take or a fault.
_SILENCE_S = 45.0
#: The first clip after an installation waits for the kernels to compile.
_MEASURING_S = 300.0
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 30.0


class Supervisor:
    """Each camera has one place in the queue. A newer take replaces, and so drops, the older."""

    def __init__(self, plant: Plant, cells: Sequence[Cell]) -> None:
        self._stopping = threading.Event()
        self._changed = threading.Condition()
        self._waiting: dict[Cell, Take] = {}
        self._busy: set[Cell] = set()
        self._measuring = threading.Event()
        workers = min(worker_count(plant.jobs), len(cells))
        tasks = {f"measuring {n + 1}": self._measure for n in range(workers)}
        tasks |= {f"camera {cell.name}": partial(self._capture, cell) for cell in cells}
        self.threads = [
            threading.Thread(target=self._keep_up, args=(task,), name=name, daemon=True)
            for name, task in tasks.items()
        ]

    def __enter__(self) -> Self:
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._measuring.set()
        with self._changed:
            self._changed.notify_all()
        for thread in self.threads:
            thread.join()

    def _keep_up(self, task: Callable[[], bool]) -> None:
        """Run `task` again and again, waiting ever longer while it says that it did no good."""
        wait_s = _FIRST_WAIT_S
        while not self._stopping.is_set():
            try:
                did_good = task()
            except Exception:  # such as no memory for a new process; the plant runs on
                _log.exception("%s failed.", threading.current_thread().name)
                did_good = False
            wait_s = _FIRST_WAIT_S if did_good else min(2 * wait_s, _LONGEST_WAIT_S)
            self._stopping.wait(wait_s)

    def _capture(self, cell: Cell) -> bool:
        self._measuring.wait()  # takes would only be dropped before that
        camera, has_sent = cell.station.camera, False
        address, driver = camera.source.get_secret_value(), str(camera.driver or "")
        source = Source(camera.kind, address, camera.options, driver)
        with Child(capture, source, plan_of(cell.station.setup)) as child:
            try:
                while not self._stopping.is_set():
                    message = child.receive(camera.every_s + _SILENCE_S, self._stopping)
                    if isinstance(message, Take):
                        has_sent = True
                        self._offer(cell, message)
                    else:
                        cell.lose(f"no picture: {message}")
            except ChildLost as how:
                if not self._stopping.is_set():
                    cell.lose(f"no picture: its process {how}")
        return has_sent

    def _offer(self, cell: Cell, take: Take) -> None:
        with self._changed:
            cell.count_clip(dropped=cell in self._waiting)
            self._waiting[cell] = take
            self._changed.notify()

    def _next(self) -> tuple[Cell, Take] | None:
        with self._changed:
            while not self._stopping.is_set():
                if cell := next((c for c in self._waiting if c not in self._busy), None):
                    self._busy.add(cell)
                    return cell, self._waiting.pop(cell)
                self._changed.wait()
        return None

    def _measure(self) -> bool:
        has_measured = False
        with Child(measure_jobs) as child:
            try:
                child.receive(_MEASURING_S, self._stopping)
                self._measuring.set()
                while turn := self._next():
                    self._measure_one(child, *turn)
                    has_measured = True
            except ChildLost as how:
                if not self._stopping.is_set():
                    _log.warning("A measuring process %s, and is started again.", how)
        return has_measured

    def _measure_one(self, child: Child, cell: Cell, take: Take) -> None:
        try:
            station, job = cell.job(take)
            try:
                child.send(job)
                outcome = child.receive(_MEASURING_S, self._stopping)
            except ChildLost as how:
                if not self._stopping.is_set():
                    cell.accept(station, job, Outcome(f"the measuring process {how}"))
                raise
            cell.accept(station, job, outcome)
        finally:
            with self._changed:
                self._busy.discard(cell)
                self._changed.notify()

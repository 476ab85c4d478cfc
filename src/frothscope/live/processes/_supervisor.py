"""Keeping the processes of cameras and measuring alive, and passing raw clips between them."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from frothscope.core import worker_count
from frothscope.live._config import Plant
from frothscope.live.cameras import RawClip, Source, capture
from frothscope.live.processes._child import Child, ChildLost
from frothscope.live.processes._worker import MeasureResult, clip_timing, measure_jobs

if TYPE_CHECKING:
    from frothscope.live._camera_state import CameraState

_log = logging.getLogger(__name__)

#: Beyond its period, a camera's process has this long to send a raw clip or a fault.
_SILENCE_S = 45.0
#: The first clip after an installation waits for the kernels to compile.
_MEASURING_S = 300.0
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 30.0


class Supervisor:
    """Each camera has one place in the queue, so a newer raw clip drops the older."""

    def __init__(self, plant: Plant, states: Sequence[CameraState]) -> None:
        self._stopping = threading.Event()
        self._changed = threading.Condition()
        self._waiting: dict[CameraState, RawClip] = {}
        self._busy: set[CameraState] = set()
        self._measuring = threading.Event()
        workers = min(worker_count(plant.jobs), len(states))
        tasks = {f"measuring {n + 1}": self._measure for n in range(workers)}
        tasks |= {f"camera {state.name}": partial(self._capture, state) for state in states}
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

    def _capture(self, state: CameraState) -> bool:
        self._measuring.wait()  # raw clips would only be dropped before that
        camera, has_sent = state.camera_setup.camera, False
        address, driver = camera.source.get_secret_value(), str(camera.driver or "")
        source = Source(camera.kind, address, camera.options, driver)
        timing = replace(clip_timing(state.camera_setup.setup), late_s=state.phase.late_s)
        with Child(capture, source, timing) as child:
            try:
                wait_s = 0.0
                while not self._stopping.is_set():
                    message = child.receive(wait_s + camera.every_s + _SILENCE_S, self._stopping)
                    if isinstance(message, RawClip):
                        has_sent, wait_s = True, 0.0
                        self._offer(state, message)
                    else:
                        wait_s = message.wait_s
                        state.lose(f"no picture: {message.reason}")
            except ChildLost as how:
                if not self._stopping.is_set():
                    state.lose(f"no picture: its process {how}")
        return has_sent

    def _offer(self, state: CameraState, raw_clip: RawClip) -> None:
        with self._changed:
            state.count_clip(dropped=state in self._waiting)
            self._waiting[state] = raw_clip
            self._changed.notify()

    def _next(self) -> tuple[CameraState, RawClip] | None:
        with self._changed:
            while not self._stopping.is_set():
                if state := next((c for c in self._waiting if c not in self._busy), None):
                    self._busy.add(state)
                    return state, self._waiting.pop(state)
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

    def _measure_one(self, child: Child, state: CameraState, raw_clip: RawClip) -> None:
        try:
            camera_setup, job = state.job(raw_clip)
            try:
                child.send(job, self._stopping)
                outcome = child.receive(_MEASURING_S, self._stopping)
            except ChildLost as how:
                if not self._stopping.is_set():
                    state.accept(camera_setup, job, MeasureResult(f"the measuring process {how}"))
                raise
            state.accept(camera_setup, job, outcome)
        finally:
            with self._changed:
                self._busy.discard(state)
                self._changed.notify()

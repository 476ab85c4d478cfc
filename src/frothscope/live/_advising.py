"""One camera's advice, from its estimates and tags as they come."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from frothscope.advice.dynamics import Adviser, Move, Signal
from frothscope.live._config import AdviceSettings
from frothscope.live._values import Advice, Latest, TagValue
from frothscope.live.history import Store, StoreError, numbers_table


class Advising:
    """Remembers the recent target and moves. Moments are by `time.monotonic`."""

    def __init__(self, settings: AdviceSettings) -> None:
        self._actions = settings.actions
        self._adviser = adviser = settings.adviser
        inputs = [effect.input for effect in adviser.effects] if adviser else []
        self._moves: dict[str, deque[tuple[float, float]]] = {name: deque() for name in inputs}
        #: Without the correction from assays, which must count in full at once.
        self._targets: deque[tuple[float, float]] = deque()
        self._model, self._bias = "", 0.0
        self._move: Move | None = None
        self._lock = threading.Lock()

    def recall(self, store: Store, camera: str) -> None:
        """Take up the moves from before a restart, which may not have taken effect yet."""
        if adviser := self._adviser:
            now_ms, now_s = round(time.time() * 1000), time.monotonic()
            span_ms = now_ms - round(adviser.memory_s * 1000), now_ms
            with suppress(StoreError), store.reading() as db:
                past = numbers_table(db, "tags", camera, span_ms, names=list(self._moves))
                for name, moves in self._moves.items():
                    known = past[name].dropna()
                    moves.extend(zip(now_s + (known.index - now_ms) / 1000, known, strict=True))
            Signal(np.zeros(1), np.zeros(1)).lagged(np.zeros(1), 0, 0)  # compiled before it is due

    def note_reading(self, latest: Latest, taken_s: float) -> None:
        if self._adviser and not self._doubt(latest, self._adviser.response.target):
            target = self._adviser.response.target
            estimate = latest.estimates.get(target)
            model, bias = (estimate.model, estimate.bias) if estimate else ("", 0.0)
            with self._lock:
                if model != self._model:
                    self._targets.clear()
                self._model, self._bias = model, bias
                self._remember(self._targets, taken_s, (latest.numbers()[target][0] or 0) - bias)

    def advice(self, latest: Latest, now_s: float) -> Advice:
        """Advise on the camera's present state, which includes its tags."""
        action = " ".join(
            self._actions[one.estimate]
            for one in latest.estimates.values()
            if one.status == "good"
            and isinstance(one.estimate, str)
            and one.estimate in self._actions
        )
        if not self._adviser:
            doubts = (
                self._doubt(latest, name)
                for name, one in latest.estimates.items()
                if not isinstance(one.estimate, float)
            )
            doubt = "" if action else next(filter(None, doubts), "")
            reason = doubt or action or "The site gives no action for this condition."
            return Advice(status="bad" if doubt else "good", reason=reason, action=action)
        with self._lock:
            move = self._next_move(self._adviser, latest, now_s)
        return Advice(status="good" if move.settings else "bad", action=action, **vars(move))

    def _next_move(self, adviser: Adviser, latest: Latest, now_s: float) -> Move:
        self._note_tags(latest.tags, now_s)
        if doubt := self._doubt(latest, adviser.response.target):
            return Move({}, doubt)
        for name in self._moves:
            tag = latest.tags[name]
            if tag.value is None:
                return Move({}, f"no fresh value of {name}: {tag.reason}")
        if self._move is None:
            inputs = {name: _signal(moves) for name, moves in self._moves.items()}
            self._move = adviser.next_move(_signal(self._targets, self._bias), inputs)
        return self._move

    def _note_tags(self, tags: Mapping[str, TagValue], now_s: float) -> None:
        for name, moves in self._moves.items():
            value = tags[name].value
            if value is not None and not (
                moves and (value == moves[-1][1] or now_s < moves[-1][0])
            ):
                self._remember(moves, now_s, value)

    def _remember(self, values: deque[tuple[float, float]], moment_s: float, value: float) -> None:
        assert self._adviser
        values.append((moment_s, value))
        while len(values) > 1 and values[1][0] < moment_s - self._adviser.memory_s:
            values.popleft()
        self._move = None

    @staticmethod
    def _doubt(latest: Latest, target: str) -> str:
        one = latest.estimates.get(target, latest)
        # A flag may leave this quantity good, though the reading is not.
        is_spared = one is latest and one.status == "uncertain" and target not in latest.uncertain
        if one.status != "good" and not is_spared:
            return f"{target} is {one.status}: {one.reason}"
        return f"{target} was not measured" if latest.values.get(target, 0) is None else ""


def _signal(pairs: deque[tuple[float, float]], offset: float = 0.0) -> Signal:
    times_s, values = np.array(pairs).T
    return Signal(times_s.copy(), values + offset)

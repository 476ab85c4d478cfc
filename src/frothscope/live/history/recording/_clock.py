"""The computer's clock, checked against the history and against the time that really passes."""

import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from frothscope.live._values import from_ms
from frothscope.live.history._store import BRIEF_S, Store, StoreError

_LEAST_STEP_MS = 5000
#: A monitor may well be off for a long weekend.
_LONGEST_STOP_MS = 4 * 86_400_000
_SAVE_S = 10.0
_MOST_GAPS = 1000


class HistoryClock:
    """Counts as age only the time through which a monitor has run.

    At a start, a clock that is a year ahead looks just like a year's stop. So both are kept as a
    gap, and so is a step forward. `alarm` is told of each step.
    """

    def __init__(self, store: Store, alarm: Callable[[str], None]) -> None:
        self._store, self._alarm = store, alarm
        self._lock = threading.Lock()
        self._saved_s = -math.inf
        self._now_ms, self._checked_s = round(time.time() * 1000), time.monotonic()
        last_ms, self._gaps_ms = _last_known(store)
        if last_ms is not None:
            self._note_jump(last_ms)
            last = f"the history's last time, {_text(last_ms)}"
            if (ahead_ms := self._now_ms - last_ms) < -_LEAST_STEP_MS:
                alarm(f"the clock is {_span(-ahead_ms)} before {last}. Check the clock")
            elif ahead_ms > _LONGEST_STOP_MS:
                alarm(
                    f"the clock is {_span(ahead_ms)} after {last}. If the monitor was not off "
                    "for that long, set the clock"
                )

    def check(self) -> None:
        """Look for a step, and now and then note the time in the store."""
        with self._lock:
            self._advance()
            if time.monotonic() - self._saved_s < _SAVE_S:
                return
            # If this fails, the next start finds the gap for itself.
            with suppress(StoreError), self._store.writing(BRIEF_S) as db:
                row = (self._now_ms, json.dumps(self._gaps_ms))
                db.execute("REPLACE INTO clock VALUES (1, ?, ?)", row)
            self._saved_s = time.monotonic()

    def ago_ms(self, age_s: float) -> int:
        """Return the time before which everything is surely older than `age_s`."""
        with self._lock:
            self._advance()
            moment_ms = self._now_ms - round(age_s * 1000)
            for start_ms, end_ms in reversed(self._gaps_ms):
                if moment_ms < end_ms:
                    moment_ms -= end_ms - start_ms
            return moment_ms

    def _advance(self) -> None:
        before_s, now_ms, after_s = time.monotonic(), round(time.time() * 1000), time.monotonic()
        if after_s - before_s > 1:  # the process was held up between the two clocks
            return
        expected_ms = self._now_ms + round((after_s - self._checked_s) * 1000)
        self._now_ms, self._checked_s = now_ms, after_s
        if abs(step_ms := now_ms - expected_ms) > _LEAST_STEP_MS:
            self._note_jump(expected_ms)
            self._alarm(
                f"the clock jumped {_span(abs(step_ms))} {'forward' if step_ms > 0 else 'back'}, "
                f"to {_text(now_ms)}. Readings and assays are joined by it, so check it"
            )

    def _note_jump(self, since_ms: int) -> None:
        """Keep the gaps in order, apart, and in the past."""
        gaps_ms = [*self._gaps_ms, (since_ms, self._now_ms)][-_MOST_GAPS:]
        self._gaps_ms = [(a, min(b, self._now_ms)) for a, b in gaps_ms if a < self._now_ms]
        self._saved_s = -math.inf


def _last_known(store: Store) -> tuple[int | None, list[tuple[int, int]]]:
    if rows := store.rows("SELECT time_ms, content FROM clock"):
        return rows[0][0], json.loads(rows[0][1])
    return store.rows("SELECT max(time_ms) FROM readings")[0][0], []


def _text(time_ms: int) -> str:
    return f"{from_ms(time_ms):%Y-%m-%d %H:%M} UTC"


def _span(span_ms: int) -> str:
    for unit, unit_ms in (("days", 86_400_000), ("hours", 3_600_000), ("minutes", 60_000)):
        if span_ms >= 2 * unit_ms:
            return f"{span_ms / unit_ms:.0f} {unit}"
    return f"{span_ms / 1000:.0f} seconds"

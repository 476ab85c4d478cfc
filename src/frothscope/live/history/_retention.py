"""Forgetting old readings, except those that a label makes worth training on."""

import threading

from frothscope.labels import JoinRule
from frothscope.live._config import Plant
from frothscope.live.history._cameras import stored_cameras
from frothscope.live.history._labels import label_spans_ms
from frothscope.live.history._readings import ROLLUP_STEPS_S
from frothscope.live.history._store import Store
from frothscope.live.history._windows import froth_span_ms, join_rules
from frothscope.live.history.recording import HistoryClock

_DAY_S = 86_400
_ROWS_PER_DELETE = 1000


class Retention:
    """Deletes in small steps, so that new readings never wait long."""

    def __init__(self, plant: Plant, store: Store, stopping: threading.Event) -> None:
        self._plant, self._store, self._stopping = plant, store, stopping
        self._done_to_ms: dict[tuple[str, str], int] = {}

    def prune(self, clock: HistoryClock) -> None:
        history = self._plant.history
        days = {
            "readings": history.keep_days,
            "tags": history.keep_days,
            "descriptors": min(history.descriptor_days, history.keep_days),
        }
        for camera in stored_cameras(self._store):
            for table, kept_days in days.items():
                self._prune(table, camera, clock.ago_ms(kept_days * _DAY_S))
            finest = f"step_s = {ROLLUP_STEPS_S[0]} AND"
            self._delete("rollups", camera, 0, clock.ago_ms(history.keep_days * _DAY_S), finest)

    def _prune(self, table: str, camera: str, before_ms: int) -> None:
        start_ms = self._done_to_ms.get((table, camera), 0)
        rules = join_rules(self._store, camera)
        # For the lag or the composite of a model that is yet to come.
        spare = JoinRule(sample_window_s=self._plant.history.before_assay_s or None)
        reach_ms = max(froth_span_ms(rule, 0)[1] for rule in rules)
        spans = (
            froth_span_ms(rule, start, end)
            for start, end in label_spans_ms(self._store, camera, start_ms - reach_ms)
            for rule in (rules if end else [*rules, spare])
        )
        kept = sorted((first, last + 1) for first, last in spans)
        for first_ms, last_ms in [*kept, (before_ms, before_ms)]:
            self._delete(table, camera, start_ms, min(first_ms, before_ms))
            start_ms = max(start_ms, last_ms)
        self._done_to_ms[table, camera] = before_ms

    def _delete(self, table: str, camera: str, start_ms: int, end_ms: int, also: str = "") -> None:
        statement = (
            f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} "
            f"WHERE camera = ? AND {also} time_ms >= ? AND time_ms < ? LIMIT {_ROWS_PER_DELETE})"
        )
        while start_ms < end_ms and not self._stopping.is_set():
            with self._store.writing() as db:
                count = db.execute(statement, (camera, start_ms, end_ms)).rowcount
            if count < _ROWS_PER_DELETE:
                return
            self._stopping.wait(0.02)

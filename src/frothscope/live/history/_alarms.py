"""Alarms in the store."""

from collections.abc import Container, Iterable

from frothscope.live._values import Alarm
from frothscope.live.history._store import BRIEF_S, Store

_JULIAN_1970 = 2440587.5


def standing_alarms(store: Store) -> list[Alarm]:
    rows = store.rows("SELECT content FROM alarms WHERE is_standing ORDER BY id")
    return [Alarm.model_validate_json(text) for [text] in rows]


def last_alarm_id(store: Store) -> int:
    return store.rows("SELECT coalesce(max(id), 0) FROM alarms")[0][0]


def past_alarms(store: Store, camera: str | None, most: int) -> list[Alarm]:
    """Return the latest alarms of one camera, or of all, newest first."""
    rows = store.rows(
        "SELECT content FROM alarms WHERE ?1 IS NULL OR camera = ?1 ORDER BY id DESC LIMIT ?2",
        (camera, max(most, 0)),
    )
    return [Alarm.model_validate_json(text) for [text] in rows]


def alarms_during(store: Store, start_ms: int, end_ms: int) -> list[Alarm]:
    """Return the alarms that were active at some time in a range, oldest first."""
    rows = store.rows(
        "SELECT content FROM alarms WHERE julianday(json_extract(content, '$.raised')) < ?2 "
        "AND coalesce(julianday(json_extract(content, '$.cleared')), ?1) >= ?1 ORDER BY id",
        [_JULIAN_1970 + time_ms / 86_400_000 for time_ms in (start_ms, end_ms)],
    )
    return [Alarm.model_validate_json(text) for [text] in rows]


def save_alarms(store: Store, alarms: Iterable[Alarm], standing_ids: Container[int]) -> None:
    with store.writing(BRIEF_S) as db:
        db.executemany(
            "REPLACE INTO alarms VALUES (?, ?, ?, ?)",
            [(a.id, a.camera, a.id in standing_ids, a.model_dump_json()) for a in alarms],
        )

"""Trends over any range, from the readings or from the roll-ups that suit it."""

import math
import time
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from frothscope.core import InputError
from frothscope.live._config import Plant
from frothscope.live._values import Series, Trend, finite, to_ms
from frothscope.live.history._labels import find_labels
from frothscope.live.history._readings import ROLLUP_STEPS_S, layouts, merged, summaries
from frothscope.live.history._store import Store

_MOST_POINTS, _MOST_NAMES = 2000, 100


def trend(
    store: Store,
    plant: Plant,
    camera: str,
    names: Sequence[str],
    start: datetime,
    end: datetime,
    points: int,
) -> Trend:
    every_s, start_ms, end_ms = plant.named(camera).every_s, to_ms(start), to_ms(end)
    if not (start_ms < end_ms and 2 <= points <= _MOST_POINTS and len(names) <= _MOST_NAMES):
        raise InputError(
            f"A trend ends after it starts, and has 2 to {_MOST_POINTS} points "
            f"of at most {_MOST_NAMES} values."
        )
    wanted_s = max((end_ms - start_ms) / 1000 / points, every_s)
    if start_ms / 1000 < time.time() - plant.history.keep_days * 86400:
        wanted_s = max(wanted_s, ROLLUP_STEPS_S[1])  # nothing finer is kept
    level_s = max((step_s for step_s in ROLLUP_STEPS_S if step_s <= wanted_s), default=0)
    grain_s = level_s or every_s
    step_ms = round(math.ceil(wanted_s / grain_s - 1e-9) * grain_s * 1000)
    first, last = start_ms // step_ms, (end_ms - 1) // step_ms

    with store.reading() as db:
        sources = [f"rollups WHERE step_s = {level_s} AND"]
        selects = (
            f"SELECT time_ms, layout, numbers FROM {source} "
            "camera = ?1 AND time_ms >= ?2 AND time_ms < ?3"
            for source in (sources if level_s else ["readings WHERE is_usable AND", "tags WHERE"])
        )
        rows = db.execute(
            f"{' UNION ALL '.join(selects)} ORDER BY time_ms",
            (camera, first * step_ms, (last + 1) * step_ms),
        ).fetchall()
        known = layouts(db)

    steps = np.full((last - first + 1, 4, len(names)), np.nan)
    if rows and names:
        parts = summaries(np.full((len(rows), len(names)), np.nan))
        of_row = np.array([row[1] for row in rows])
        for number in np.unique(of_row).tolist():
            stored, members = known[number].names, np.flatnonzero(of_row == number)
            blob = b"".join(rows[i][2] for i in members.tolist())
            asked = [i for i, name in enumerate(names) if name in stored]
            if not asked:
                continue
            shape = (len(members), -1, len(stored))
            numbers = np.frombuffer(blob, "<f4" if level_s else "<f8").reshape(shape)
            picked = numbers[:, :, [stored.index(names[i]) for i in asked]].astype(float)
            parts[np.ix_(members, np.arange(4), np.array(asked, int))] = (
                picked if level_s else summaries(picked[:, 0])
            )
        found, folded = merged(np.array([row[0] for row in rows]) // step_ms, parts, names)
        steps[found - first] = folded

    def series(column: int) -> Series:
        mean, low, high = (list(map(finite, part)) for part in steps[:, 1:, column].T.tolist())
        return Series(mean=mean, low=low, high=high)

    labels = find_labels(store, camera, start_ms=start_ms, end_ms=end_ms)
    return Trend(
        times_s=(np.arange(first, last + 1) * step_ms / 1000).tolist(),
        step_s=step_ms / 1000,
        series={name: series(column) for column, name in enumerate(names)},
        assays=[label for label in labels if label.end is None],
        periods=[label for label in labels if label.end is not None],
    )

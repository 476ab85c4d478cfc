"""The monitor and `predict` agree on which assays count, and on which froth each speaks of."""

import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import frothscope
from frothscope.analysis import Reading
from frothscope.labels import JoinRule, join
from frothscope.live._camera_setup import arrange
from frothscope.live._estimator import Estimator
from frothscope.live.history import (
    Batch,
    Choices,
    Evidence,
    LabelEntry,
    Store,
    add_labels,
    froth_span_ms,
    insert,
)
from frothscope.tables import read_table

START_S = time.time() // 60 * 60 - 4 * 86400


def stamps(times_s):
    return pd.to_datetime(START_S + times_s, unit="s", utc=True).map(pd.Timestamp.isoformat)


@given(st.integers(0, 30), st.sampled_from([None, 300, 7200]))
def test_the_span_that_the_history_keeps_is_the_one_that_a_sample_labels(lag_min, window_s):
    rule = JoinRule(time="time", lag_s=60 * lag_min, sample_window_s=window_s)
    times_s = np.arange(-12_000, 3000, 60) + 7
    rows, sheet = ({"time": stamps(t), "x": 1.0} for t in (times_s, np.zeros(1)))
    labelled = join(*(read_table(pd.DataFrame(t)) for t in (rows, sheet)), rule).of_row == 0
    first_s, last_s = (ms / 1000 - START_S for ms in froth_span_ms(rule, round(START_S * 1000)))
    assert labelled.tolist() == ((times_s >= first_s) & (times_s <= last_s)).tolist()
    assert last_s - first_s == (window_s or 1200)
    assert last_s == (0 if window_s else 600) - 60 * lag_min


def test_held_assays_are_estimated_live_as_by_predict(make_plant, make_readings, tmp_path):
    readings, _ = make_readings(recordings=60, per_recording=3)
    times_s = 1200.0 * np.arange(len(readings))
    readings = readings.assign(source="cell", timestamp=stamps(times_s))
    ash = (8 + 0.1 * (readings["d32_px"] - 50) + np.sin(times_s / 2e4)).round(3)
    # A historian writes each hour's result three times.
    sheet = pd.DataFrame({"time": stamps(times_s), "ash_pct": ash[::3].repeat(3).to_numpy()})
    options = {"target": "ash_pct", "time": "time", "assay_delay": "90min", "method": "ridge"}
    model = frothscope.train(readings, labels=sheet, **options)
    assert model.sensors[0].inputs.history.period_s == 3600
    model.save(tmp_path / "series.froth")

    plant = make_plant(models=[tmp_path / "series.froth"], every_s=1200)
    camera, found = arrange(plant, plant.camera[0], Choices()), []
    values = readings[list(camera.layout.columns)].to_numpy()
    with Store(plant.store) as store:
        moments = [datetime.fromtimestamp(START_S + time_s, UTC) for time_s in times_s]
        pairs = zip(sheet["ash_pct"], moments, strict=True)
        add_labels(store, Evidence(plant), [LabelEntry("cell", "ash_pct", *p) for p in pairs], "")
        times_ms = np.round((START_S + times_s) * 1000).astype(np.int64)
        with store.writing() as db:
            insert(db, Batch(camera.layout, times_ms, np.c_[values, np.zeros((len(values), 3))]))
        estimator = Estimator(camera, store)
        estimator.follow_assays()
        for time_ms, row in zip(times_ms[160:].tolist(), values[160:], strict=True):
            reading = Reading(row, np.empty(0, np.float32), frozenset())
            found.append(estimator.estimate(time_ms, reading, {})["ash_pct"].estimate)
    assert found == pytest.approx(model.predict(readings, labels=sheet)["estimate"][160:].tolist())

"""A history that a release has written opens, whole, in every later one."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from frothscope import View
from frothscope.analysis import Provenance
from frothscope.core import Setup
from frothscope.live import Alarm, export
from frothscope.live._alarms import Alarms
from frothscope.live.history import find_labels
from frothscope.live.history._choices import Choices
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._size import known_size
from frothscope.live.history._store import Store
from frothscope.live.history._trend import trend

VIEW = View(mm_per_px=0.5, lip_deg=90.0, region=(8, 8, 176, 128))


def at(minutes):
    return datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(minutes=minutes)


@pytest.fixture
def plant(make_plant):
    plant, dump = make_plant(), Path(__file__).parents[1] / "stored" / "history-1.sql"
    with closing(sqlite3.connect(plant.store)) as db:
        db.executescript(dump.read_text(encoding="utf-8"))
    return plant


@pytest.fixture
def store(plant):
    with Store(plant.store) as opened:
        yield opened


def exported(plant, what):
    export(plant, plant.store.with_suffix(".parquet"), what=what)
    return pd.read_parquet(plant.store.with_suffix(".parquet"))


def cells(table, *columns):
    return table[list(columns)].astype(object).where(table.notna(), None).to_numpy().tolist()


def test_its_readings(plant):
    table = exported(plant, "readings")
    assert cells(table, "camera", "recipe", "timestamp", "frame", "time_s", "flags") == [
        ["cell", "default:0123456789", "2026-03-01T12:00:00.250+00:00", 0, 0, ""],
        ["cell", "default:0123456789", "2026-03-01T12:00:05.250+00:00", 125, 5, "too_fast"],
        ["cell", "default:0123456789", "2026-03-01T12:00:10.250+00:00", 250, 10, "dark"],
        ["cell", "texture:9876543210", "2026-03-01T12:00:15.250+00:00", 375, 15, ""],
    ]
    assert cells(table, "bubble_count", "d32_mm", "speed_mm_s", "d32_px") == [
        [120, 12.5, 20.25, None],
        [100, 14.5, None, None],
        [None, None, None, None],
        [None, None, None, 25.5],
    ]
    assert Provenance.from_cell(*table.loc[0, ["setup", "recipe"]]).setup == Setup(
        view=VIEW, every_s=5
    )
    descriptors = table.filter(like="lbp_top_").to_numpy()
    assert np.isnan(descriptors[:3]).all()
    assert descriptors[3].tolist() == (np.arange(180) / 8).tolist()


def test_its_estimates_and_trends(plant, store):
    table = exported(plant, "estimates")
    numbers, classes = (table[table["target"] == name] for name in ("ash_pct", "condition"))
    numbers = numbers.astype({"estimate": float})  # the column holds classes too
    assert cells(numbers, "estimate", "lower", "upper", "bias", "status", "reason") == [
        [8.25, 7.75, 8.75, 0, "good", ""],
        [9.25, 8.75, 9.75, 0.125, "uncertain", "no value for speed_mm_s"],
        [None, None, None, None, "bad", "unusable picture: dark"],
    ]
    assert cells(classes, "estimate", "p_dry", "p_wet", "model")[0] == (
        ["wet", 0.25, 0.75, "condition.froth:4e5f6a7b"]
    )
    ash = trend(store, plant, "cell", ["ash_pct"], at(0), at(120), 2).series["ash_pct"]
    assert (ash.mean, ash.low, ash.high) == ([8.75, None], [8.25, None], [9.25, None])


def test_its_assays_and_labels(store):
    assert [tuple(dict(label).values()) for label in find_labels(store, "cell")] == [
        (1, "cell", "ash_pct", 8.5, at(0), None, at(120), "lab", None),
        (2, "cell", "condition", "wet", at(1), at(10), at(120), "shift", None),
    ]


def test_its_alarms(plant, store):
    alarms = Alarms(plant, store, Evidence(plant))
    active = Alarm(
        id=2, camera="cell", name="camera", message="unusable picture: dark", raised=at(4)
    )
    over = Alarm(
        id=1,
        camera="cell",
        name="High ash",
        message="ash_pct is 9.25 %, above 9",
        raised=at(1),
        cleared=at(2),
        acknowledged=at(3),
        acknowledged_by="shift",
    )
    assert (alarms.standing(), alarms.past(None, 9)) == ([active], [active, over])


def test_its_views_and_models(plant, store):
    model = plant.folder("models") / "new.froth"
    choices = Choices(view=VIEW, models={"ash_pct": (model, None)})
    assert Choices.load(store, plant.camera[0]) == choices
    assert known_size(store, "cell", VIEW) == (192, 144)

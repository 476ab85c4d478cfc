import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import InputError
from frothscope.core import Flag
from frothscope.live import StoreError, export, import_labels
from frothscope.live.history import LabelEntry, _export, add_labels, find_labels
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._retention import Retention
from frothscope.live.history._store import Store
from frothscope.live.history._trend import trend
from frothscope.live.history.recording import HistoryClock

NOW_S = time.time() // 86400 * 86400
DAY_S = 86400


def at(time_s):
    return datetime.fromtimestamp(time_s, UTC)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "history.db") as opened:
        yield opened


@pytest.mark.parametrize("points", [2000, 500, 100, 20, 2])
def test_trends_agree_with_the_readings_at_every_zoom(store, make_plant, fill, points):
    plant, rng = make_plant(), np.random.default_rng(0)
    times_s = NOW_S - DAY_S + np.sort(rng.choice(DAY_S // 2, 600, replace=False))
    values = np.where(rng.random(600) < 0.2, np.nan, rng.normal(20, 5, 600))
    for part in np.array_split(rng.permutation(600), 5):
        fill(store, plant, times_s[np.sort(part)], d32_px=values[np.sort(part)])
    fill(store, plant, times_s[:50] + 0.5, d32_px=999, flags=[Flag.FROZEN])
    fill(store, make_plant(view={"mm_per_px": 1.0}), times_s[:50] + 0.25, d32_mm=777)

    found = trend(store, plant, "cell", ["none", "d32_px"], at(NOW_S - DAY_S), at(NOW_S), points)
    steps = pd.Series(values).groupby(times_s // found.step_s * found.step_s)
    expected = steps.agg(["mean", "min", "max"]).reindex(found.times_s).to_numpy().T
    series = found.series["d32_px"]
    np.testing.assert_allclose(
        np.array([series.mean, series.low, series.high], float), expected, 1e-5
    )
    assert points / 2 <= len(found.times_s) <= points + 1
    assert set(found.series["none"].mean) == {None}


@pytest.mark.parametrize("span_s", [40, 7200])
def test_the_mean_of_directions_goes_round_the_circle(store, make_plant, fill, span_s):
    plant, start_s = make_plant(), NOW_S - DAY_S
    fill(store, plant, start_s + np.arange(3), direction_deg=[350, np.nan, 352])
    fill(store, plant, start_s + np.arange(3, 5), direction_deg=[2, 4])
    found = trend(store, plant, "cell", ["direction_deg"], at(start_s), at(start_s + span_s), 2)
    assert found.series["direction_deg"].mean == [pytest.approx(357, abs=0.01), None]


def test_old_readings_go_but_labelled_ones_and_trends_stay(store, make_plant, fill):
    plant = make_plant(plant={"history": {"keep_days": 10}})
    times_s = NOW_S - DAY_S * np.array([40, 30, 20, 15, 1])
    fill(store, plant, times_s, d32_px=7)
    entries = [
        LabelEntry("cell", "ash_pct", 8.0, at(times_s[1] + 300)),
        LabelEntry("cell", "condition", "wet", at(times_s[2] - 9), at(times_s[2] + 9)),
    ]
    add_labels(store, Evidence(plant), entries, "")
    Retention(plant, store, threading.Event()).prune(HistoryClock(store, print))
    left = [row[0] / 1000 for row in store.rows("SELECT time_ms FROM readings ORDER BY time_ms")]
    assert left == list(times_s[[1, 2, 4]])
    old = trend(store, plant, "cell", ["d32_px"], at(times_s[0]), at(times_s[0] + 3600), 600)
    assert old.series["d32_px"].mean[0] == 7


def test_other_files_are_not_taken_for_a_store(tmp_path):
    (tmp_path / "text.db").write_text("no database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path / "text.db")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE theirs (a)")
    with pytest.raises(InputError, match="other program"):
        Store(tmp_path / "other.db")
    with Store(tmp_path / "newer.db") as store, store.writing() as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer frothscope"):
        Store(tmp_path / "newer.db")


@pytest.mark.parametrize(
    ("sheet", "told"),
    [
        ("time,ash_pct\n2024-03-01 10:00,8", "needs times with a zone"),
        ("time,ash_pct\n2024-03-01T10:00Z,8\n2199-01-01T10:00Z,8", "row 3: .* in the future"),
        ("time,ash_pct\n2024-03-01T10:00Z,8\n2024-03-01T11:00Z,850", "row 3: .* 0 to 100"),
        ("time,ash_pct\n2024-03-01T10:00Z,8\n,9", "row 3 has a value of ash_pct but no time"),
        ("camera,time,ash_pct\nother,2024-03-01T10:00Z,8", "row 2: the camera 'other'"),
        ("video,ash_pct\na.mp4,8", "one column of dates"),
        (
            "start,end,condition\n2024-03-01T10:00Z,2024-03-01T12:00Z,wet\n"
            "2024-03-01T11:00Z,2024-03-01T13:00Z,dry",
            "row 3: .* overlaps",
        ),
    ],
)
def test_a_faulty_sheet_stores_nothing(store, make_plant, tmp_path, sheet, told):
    (tmp_path / "sheet.csv").write_text(sheet)
    with pytest.raises(InputError, match=told):
        import_labels(make_plant(), tmp_path / "sheet.csv")
    assert not find_labels(store, "cell")


def test_imported_labels_and_exported_history_train_models(store, tmp_path, fill, run, make_plant):
    file = tmp_path / "plant.toml"
    file.write_text(
        'time_zone = "Asia/Shanghai"\n[[camera]]\nname = "cell"\nsource = "simulator:0"'
    )
    times_s = NOW_S - DAY_S * 3 + 3600 * np.arange(40)
    sizes = np.random.default_rng(1).uniform(10, 30, 40)
    fill(store, make_plant(), times_s + 60, d32_px=sizes, d50_px=sizes, d80_px=sizes)
    local = pd.to_datetime(times_s + 8 * 3600, unit="s")
    sheets = {
        "assays": pd.DataFrame({"sampled": local, "ash_pct": (sizes / 3).round(2), "note": "a"}),
        "labels": pd.DataFrame(
            {
                "start": local,
                "end": local + timedelta(minutes=5),
                "size": np.where(sizes > 20, "big", "small"),
            }
        ),
    }
    assert run("export", file, "-o", tmp_path / "readings.parquet")[0] == 0
    for (what, sheet), target in zip(sheets.items(), ("ash_pct", "size"), strict=True):
        sheet.to_csv(tmp_path / "sheet.csv", index=False)
        for told in (f"Stored 40 of {target} for cell.\n", "Stored nothing new.\n"):
            status, _, errors = run("import-labels", file, tmp_path / "sheet.csv")
            assert status == 0 and told in errors
        assert run("export", file, "--what", what, "-o", tmp_path / "out.csv")[0] == 0
        model = frothscope.train(
            tmp_path / "readings.parquet",
            labels=tmp_path / "out.csv",
            target=target,
            method="ridge",
        )
        assert model.record.label_count == 40
    first = find_labels(store, "cell", target="ash_pct")[0]
    assert (first.start, first.value) == (at(times_s[0]), round(sizes[0] / 3, 2))


def test_an_export_is_narrowed_or_refused(store, make_plant, fill, tmp_path, monkeypatch):
    cameras = [{"name": name, "source": "simulator:0"} for name in ("a", "b")]
    plant, output = make_plant(plant={"camera": cameras}), tmp_path / "out.csv"
    for camera in range(2):
        fill(store, plant, NOW_S + np.arange(-600, 0, 5), camera=camera, d32_px=camera)
    assert export(plant, output, camera="b", start=at(NOW_S - 300), every_s=60) == 5
    assert pd.read_csv(output)[["camera", "d32_px"]].drop_duplicates().to_numpy().tolist() == [
        ["b", 1]
    ]
    with pytest.raises(InputError, match="for one camera"):
        export(plant, output, what="assays")
    with pytest.raises(InputError, match="holds no readings"):
        export(plant, output, start=at(NOW_S))
    monkeypatch.setattr(_export, "MAX_EXPORT_CELLS", 15_000)
    with pytest.raises(InputError, match="Narrow it"):
        export(plant, output)


def test_evidence_near_an_assay_outlasts_the_rest(store, make_plant):
    plant = make_plant(plant={"history": {"evidence_gb": 4e-6}})
    folder, now = plant.folder("evidence") / "cell", datetime.now(UTC)
    (folder / "recent").mkdir(parents=True)
    names = [f"{now - timedelta(hours=hours):%Y%m%dT%H%M%SZ}.mkv" for hours in range(8)]
    for name in names:
        (folder / "recent" / name).write_bytes(bytes(1000))
    assay = LabelEntry("cell", "ash_pct", 8.0, now - timedelta(hours=6, minutes=4))
    add_labels(store, Evidence(plant), [assay], "")
    Evidence(plant).prune(0)
    assert [path.name for path in (folder / "kept").iterdir()] == [names[6]]
    assert {path.name for path in (folder / "recent").iterdir()} == set(names[:3])

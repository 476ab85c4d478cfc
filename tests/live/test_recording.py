"""The history against a wrong clock, a full disk, a lock, deletion and damage."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import InputError
from frothscope.live import Monitor, StoreError, check_plant, export, rename_camera
from frothscope.live._camera_setup import arrange
from frothscope.live.history import (
    Batch,
    Choices,
    Evidence,
    LabelEntry,
    Store,
    StoreKeeper,
    add_labels,
    find_labels,
    trend,
)
from frothscope.live.history._schema import migrate

DAY_S, NOW_S = 86400, time.time() // 60 * 60
STORED = Path(__file__).parents[1] / "stored"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's files and namespaces")


def at(time_s):
    return datetime.fromtimestamp(time_s, UTC)


def times_of(plant):
    with closing(sqlite3.connect(plant.store)) as db:
        return [row[0] / 1000 for row in db.execute("SELECT time_ms FROM readings ORDER BY 1")]


def keeper_of(plant):
    return StoreKeeper(plant.store, Evidence(plant))


def reading(plant, time_s, value=1.0):
    layout = arrange(plant, plant.camera[0], Choices()).layout
    return Batch(layout, np.array([round(time_s * 1000)]), np.full((1, len(layout.names)), value))


@pytest.fixture
def history(make_plant, fill):
    """Return a maker of plants with readings at some times, an assay, and no working camera."""

    def make(times_s, assay_s=NOW_S - DAY_S, **settings):
        plant = make_plant(source="usb:/no/camera", **settings)
        with Store(plant.store) as store:
            fill(store, plant, times_s)
            add_labels(store, Evidence(plant), [LabelEntry("cell", "ash_pct", 8, at(assay_s))], "")
        return plant

    return make


@pytest.fixture
def set_clock(monkeypatch):
    true_time = time.time
    return lambda ahead_s: monkeypatch.setattr(time, "time", lambda: true_time() + ahead_s)


def test_a_wrong_clock_prunes_nothing_and_raises_an_alarm(history, set_clock, until):
    recent_s = list(NOW_S - DAY_S * np.arange(80, -1, -1))
    plant = history([NOW_S - 100 * DAY_S, *recent_s])
    clip = plant.folder("evidence") / "cell" / "recent" / f"{at(NOW_S):%Y%m%dT%H%M%SZ}.mkv"
    clip.parent.mkdir(parents=True)
    clip.touch()

    def told():
        return [alarm.message for alarm in monitor.alarms() if alarm.name == "clock"]

    set_clock(365 * DAY_S)
    for _ in range(2):  # at the second start, the history itself has the wrong time
        with Monitor(plant) as monitor:
            monitor._tidy()
            assert "365 days after" in told()[0]
    with Monitor(plant) as monitor:
        for ahead_s, words in ((0, "365 days back"), (200 * DAY_S, "200 days forward")):
            set_clock(ahead_s)
            monitor._tidy()
            until(lambda words=words: words in told()[0])
    assert times_of(plant) == recent_s
    assert clip.exists()


def test_a_monitor_prunes_by_the_time_that_it_has_run(history, set_clock, monkeypatch):
    plant, true_monotonic = history([NOW_S]), time.monotonic
    set_clock(30 * DAY_S)
    with keeper_of(plant) as keeper:
        assert keeper.clock.ago_ms(10 * DAY_S) / 1000 == pytest.approx(NOW_S - 10 * DAY_S, abs=600)
        set_clock(41 * DAY_S)
        monkeypatch.setattr(time, "monotonic", lambda: true_monotonic() + 11 * DAY_S)
        assert keeper.clock.ago_ms(10 * DAY_S) / 1000 == pytest.approx(NOW_S + 31 * DAY_S, abs=600)
        assert len(keeper.events) == 1


def test_a_composite_keeps_all_its_readings(history, make_readings, tmp_path):
    readings, _ = make_readings(recordings=30, per_recording=2, recipe="default")
    stamps = [at(NOW_S - 400 * DAY_S + 4 * 3600 * i).isoformat() for i in range(len(readings))]
    readings = readings.assign(source="cell", timestamp=stamps)
    sheet = pd.DataFrame({"time": stamps, "ash_pct": readings["d32_px"] / 6})
    options = {"time": "time", "sample_window": "2h", "lag": "0", "method": "ridge"}
    frothscope.train(readings, labels=sheet, target="ash_pct", **options).save(tmp_path / "m.froth")

    sampled_s = NOW_S - 100 * DAY_S
    ages_min = [400, 290, 150, 119, 60, 1, -60]  # the one at 290 is a period before the composite
    times_s = [sampled_s - 60 * age for age in ages_min]
    plant = history([*times_s, NOW_S], sampled_s, models=[tmp_path / "m.froth"])
    for models in (plant.camera[0].models, ()):  # also once the model has gone
        camera = plant.camera[0].model_copy(update={"models": models})
        with Monitor(plant.model_copy(update={"camera": (camera,)})) as monitor:
            monitor._tidy()
        assert times_of(plant) == [times_s[1], *times_s[3:6], NOW_S]


def test_readings_that_meet_a_lock_outlast_a_kill_and_are_stored_once(history, tmp_path):
    plant = history([NOW_S - 9])
    with closing(sqlite3.connect(plant.store)) as other, keeper_of(plant) as keeper:
        other.execute("BEGIN IMMEDIATE")
        for value in (1.0, np.nan):  # of one time, as after a step of the clock
            keeper.recorder.add(reading(plant, NOW_S, value))
        left = shutil.copy(keeper.recorder.reserve.path, tmp_path / "left")
        assert keeper.recorder.unsaved == 2
    assert times_of(plant) == [NOW_S - 9]
    for _ in range(2):
        assert export(plant, tmp_path / "out.csv") == 3
        shutil.copy(left, keeper.recorder.reserve.path)
        with keeper_of(plant) as keeper:
            assert keeper.recorder.unsaved == 0
    assert times_of(plant) == [NOW_S - 9, NOW_S, NOW_S + 0.001]


def test_a_stored_reserve_is_read(history, tmp_path):
    plant = history([NOW_S])
    shutil.copy(STORED / "reserve-1.bin", f"{plant.store}-reserve")
    export(plant, tmp_path / "out.csv", end=at(NOW_S - DAY_S))
    table = pd.read_csv(tmp_path / "out.csv")
    assert table[["timestamp", "flags", "d32_px"]].to_numpy().tolist() == [
        ["2026-03-01T12:00:00.250+00:00", "too_fast", 25.5]
    ]


def test_another_programs_lock_leaves_live_values_good(make_plant, froth_video, until):
    plant = make_plant(source=str(froth_video), every_s=1)
    with Monitor(plant) as monitor, closing(sqlite3.connect(plant.store)) as other:
        until(lambda: monitor.health().cameras["cell"].readings)
        other.execute("BEGIN IMMEDIATE")
        until(lambda: not monitor.health().ok and monitor.health().unsaved_readings > 1)
        assert "Another program" in until(monitor.alarms)[0].message
        with monitor._store._lock:  # as an assay holds it, while it waits for the other program
            until(
                lambda: (
                    monitor.health().unsaved_readings > 3
                    and monitor.latest("cell").values["d32_px"]
                )
            )
        other.rollback()
        until(lambda: monitor.health().ok and not monitor.health().active_alarms)
    assert len(times_of(plant)) == monitor.health().cameras["cell"].readings


@linux
@pytest.mark.parametrize("pattern", ["history.db", "history.db-wal", "history.db*"])
def test_a_history_that_is_deleted_comes_back_with_an_alarm(history, until, pattern):
    plant = history([NOW_S - 9, NOW_S])
    with Monitor(plant) as monitor:
        monitor.add_assay("cell", "ash_pct", 9, at(NOW_S))
        for path in list(plant.store.parent.glob(pattern)):
            path.unlink()
        assert "deleted" in until(monitor.alarms)[0].message
        monitor.add_assay("cell", "ash_pct", 10, at(NOW_S + 1))
    with Store(plant.store) as store:
        assert [label.value for label in find_labels(store, "cell")] == [8, 9, 10]
    assert times_of(plant) == [NOW_S - 9, NOW_S]

    plant.store.unlink()
    with keeper_of(plant) as keeper:
        assert "starts anew" in keeper.events[0][1]


def spoil(path, how):
    content, noise = bytearray(path.read_bytes()), np.random.default_rng(0).bytes
    middle = len(content) // 8192 * 4096
    place = {
        "header": (0, 100),
        "first page": (0, 4096),
        "pages": (middle, middle + 12288),
        "all": (0, len(content)),
    }
    if how in place:
        content[slice(*place[how])] = noise(place[how][1] - place[how][0])
    path.write_bytes(content[: middle * 3 // 2] if how == "cut" else content)


@pytest.mark.parametrize(
    ("how", "least", "assays"),
    [
        ("header", 2000, 1),
        ("first page", 2000, 1),
        ("pages", 1980, 1),
        ("cut", 1400, 1),
        ("all", 0, 0),
    ],
)
def test_a_damaged_history_is_set_aside_and_salvaged(history, how, least, assays):
    times_s = NOW_S - np.arange(2000)[::-1]
    plant = history(times_s)
    spoil(plant.store, how)
    damaged = plant.store.read_bytes()
    check_plant(plant)
    with keeper_of(plant) as keeper:
        [(_, message)] = keeper.events
        assert len(find_labels(keeper.store, "cell")) == assays
        keeper.store.check()
    [aside] = plant.store.parent.glob("history-damaged-*.db")
    assert aside.read_bytes() == damaged and aside.name in message
    assert len(times_of(plant)) >= least and set(times_of(plant)) <= set(times_s)
    assert f"{len(times_of(plant)):,} readings" in message


@pytest.mark.parametrize(
    ("how", "is_converted", "labels"),
    [("header", False, 2), ("header", True, 2), ("first page", False, 2), ("first page", True, 2)],
)
def test_a_damaged_history_of_format_1_is_salvaged_into_todays(
    make_plant, how, is_converted, labels
):
    plant = make_plant()
    with closing(sqlite3.connect(plant.store)) as db:
        migrate(db, 1)  # in the release's order, so that the tables begin where it put them
        dump = (STORED / "history-1.sql").read_text(encoding="utf-8")
        db.executescript(dump.replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS"))
    if is_converted:
        Store(plant.store).close()
    spoil(plant.store, how)
    with keeper_of(plant) as keeper:
        assert (len(times_of(plant)), len(find_labels(keeper.store, "cell"))) == (4, labels)
    assert export(plant, plant.store.with_name("out.csv")) == 4


@pytest.mark.parametrize(
    ("place", "garbage"),
    [
        (44, b"\x9c\x07\xe1\x55"),  # SQLite's format number
        (60, b"\x5c\x07\xe1\x55"),  # ours
        (60, b"\xff" * 4),
        (63, b"\x01"),
        (56, b"\x6b" * 16),
        (40, bytes(40)),
        (68, b"\x6b" * 4),  # the mark of a history
        (b"entered_by TEXT", b"qq"),  # a column's name
        (b'"choices":', b"\xff\xfe"),  # within a row
        (b'"choices":', bytes(4)),
    ],
)
def test_garbage_that_sqlite_takes_for_sound_does_not_stop_the_start(history, place, garbage):
    plant = history([NOW_S - 9, NOW_S])
    with Store(plant.store) as store:
        Choices().save(store, plant.camera[0])
    content = plant.store.read_bytes()
    starts = [place] if isinstance(place, int) else [m.start() for m in re.finditer(place, content)]
    with plant.store.open("r+b") as file:
        for start in starts:
            file.seek(start)
            file.write(garbage)
    check_plant(plant)
    with keeper_of(plant) as keeper:
        assert "2 readings, and 1 assays" in keeper.events[0][1]
        assert Choices.load(keeper.store, plant.camera[0]) == Choices()


def test_a_reserve_outlasts_garbage_over_its_format_number(history, tmp_path):
    plant = history([NOW_S])
    content = (STORED / "reserve-1.bin").read_bytes()
    (reserve := Path(f"{plant.store}-reserve")).write_bytes(content.replace(b"1\n", b"\xff\0", 1))
    assert export(plant, tmp_path / "out.csv") == 2
    reserve.write_bytes(content.replace(b"1\n", b"2\n", 1))
    with pytest.raises(InputError, match="newer"):
        export(plant, tmp_path / "out.csv")


@linux
def test_damage_that_is_met_later_is_mended_then(history):
    plant = history(NOW_S - 1 - np.arange(2000)[::-1])
    with keeper_of(plant) as keeper:
        spoil(plant.store, "pages")
        with pytest.raises(StoreError):
            keeper.store.rows("SELECT sum(frame) FROM readings")
        keeper.recorder.add(reading(plant, NOW_S))
        keeper.tend()
        assert "was damaged" in keeper.events[0][1]
    assert len(times_of(plant)) > 1980 and times_of(plant)[-1] == NOW_S


def test_a_converted_history_that_loses_its_first_page_keeps_its_readings(make_plant, fill):
    plant = make_plant()
    with closing(sqlite3.connect(plant.store, isolation_level=None)) as db:
        migrate(db, 1)
        fill(SimpleNamespace(writing=lambda: nullcontext(db)), plant, NOW_S - np.arange(99)[::-1])
    Store(plant.store).close()
    spoil(plant.store, "first page")
    with keeper_of(plant) as keeper:
        assert (len(times_of(plant)), find_labels(keeper.store, "cell")) == (99, [])


def test_a_file_that_is_no_history_stays_where_it_is(make_plant, tmp_path):
    (tmp_path / "assays.csv").write_text("time,ash_pct\n" * 100)
    plant = make_plant(plant={"store": tmp_path / "assays.csv"})
    with pytest.raises(StoreError, match="no history"), keeper_of(plant):
        pass


@pytest.fixture
def small_disk(program, launch, tmp_path):
    """Return a folder of 80 MB: how to run a command that sees it, its name there, and ours."""
    (folder := tmp_path / "disk").mkdir()
    script = f"mount -t tmpfs -o size=80m none '{folder}' && echo ready && exec sleep 9999"
    holder = launch(program("unshare"), "-rm", "sh", "-c", script, stdout=subprocess.PIPE)
    if not holder.stdout.readline():
        pytest.skip("needs a mount namespace")
    enter = (program("nsenter"), "-t", str(holder.pid), "-U", "-m", "--preserve-credentials")
    return enter, folder, Path(f"/proc/{holder.pid}/root{folder}")


@linux
def test_a_full_disk_costs_evidence_clips_and_no_reading(
    small_disk, froth_video, launch, port, tmp_path, until
):
    enter, folder, disk = small_disk
    (file := tmp_path / "plant.toml").write_text(
        f'store = "{folder}/history.db"\n[web]\nport = {port}\n'
        f'[[camera]]\nname = "cell"\nsource = "{froth_video}"\nevery_s = 1'
    )
    (clip := disk / "history-evidence/cell/kept/20260301T120000Z.mkv").parent.mkdir(parents=True)
    clip.write_bytes(bytes(1_000_000))
    command, served = (*enter, sys.executable, "-m", "frothscope"), set()

    def get(path):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/{path}") as answer:
            return json.load(answer)

    def fill_disk():
        with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
            while filler.write(bytes(2**20)):
                pass

    def has_readings_waiting():
        fill_disk()
        served.add(get("cameras/cell/latest")["timestamp"])
        return get("health")["unsaved_readings"] > 2

    for stop, status in (("kill", -9), ("terminate", 0)):
        server = launch(*command, "serve", file, "--no-browser", port=port)
        until(lambda: get("health")["cameras"]["cell"]["readings"])
        assert clip.exists() == (stop == "kill")
        until(has_readings_waiting)
        assert not clip.exists()
        getattr(server, stop)()
        assert server.wait(240) == status
    (disk / "filler").unlink()
    subprocess.run([*command, "export", file, "-o", tmp_path / "out.csv"], check=True)
    stored = pd.to_datetime(pd.read_csv(tmp_path / "out.csv")["timestamp"])
    assert {pd.Timestamp(stamp) for stamp in served} <= set(stored)


def test_a_renamed_cameras_history_is_exported_and_carried_over(history, make_plant, fill, caplog):
    old, output = history([NOW_S - 40, NOW_S - 30]), make_plant().store.with_name("out.csv")
    clip = old.folder("evidence") / "cell" / "kept" / "20260301T120000Z.mkv"
    clip.parent.mkdir(parents=True)
    clip.touch()
    plant = make_plant(name="rougher", source="usb:/no/camera")
    with Store(plant.store) as store:
        Choices(view=frothscope.View(lip_deg=90.0)).save(store, old.camera[0])
        Choices().save(store, plant.camera[0])
        fill(store, plant, [NOW_S - 20], d32_px=80)
    check_plant(plant)
    assert "rename-camera" in caplog.text
    assert (export(plant, output), export(plant, output, camera="cell")) == (3, 2)
    assert export(plant, output, camera="cell", what="assays") == 1

    with keeper_of(plant), pytest.raises(InputError, match="Another monitor"):
        rename_camera(plant, "cell", "rougher")
    assert rename_camera(plant, "cell", "rougher") == 2
    assert (export(plant, output, camera="rougher"), export(plant, output, what="assays")) == (3, 1)
    assert check_plant(plant)[0].view.lip_deg == 90
    assert [path.name for path in Evidence(plant).clips("rougher").values()] == [clip.name]
    with Store(plant.store) as store:
        found = trend(store, plant, "rougher", ["d32_px"], at(NOW_S - 120), at(NOW_S), 2)
    assert found.series["d32_px"].mean[1] == pytest.approx(60, abs=2)
    with pytest.raises(InputError, match="holds none"):
        rename_camera(plant, "cell", "rougher")

"""Tags and advice in a camera's state, its history and its outputs, on a clock of our own."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import live
from frothscope.analysis import Reading
from frothscope.live import _advising, _camera_state
from frothscope.live._camera_setup import arrange
from frothscope.live.cameras import RawClip
from frothscope.live.history import Choices, Evidence, Store, find_labels, trend
from frothscope.live.history.recording import Recorder
from frothscope.live.inputs import TagSample, _tag, configured_tags, store_results
from frothscope.live.processes import MeasureJob, MeasureResult

START_S = time.time() // 3600 * 3600 - 86_400
VIEW = {"mm_per_px": 0.5, "lip_deg": 90.0}
EFFECT = {"input": "air", "gain": 0.2, "delay_s": 60, "time_constant_s": 60}
ADVICE = {
    "response": {"target": "lip_velocity_mm_s", "effect": [EFFECT]},
    "between": (20, 26),
    "limits": {"air": {"least": 300, "most": 500, "step": 25}},
}


def tags(*names, **settings):
    return [{"name": n, "source": "mqtt://127.0.0.1:9", "address": n, **settings} for n in names]


def moment(time_s):
    return datetime.fromtimestamp(START_S + time_s, UTC)


@pytest.fixture
def start(make_plant, monkeypatch, tmp_path):
    """Return a starter of one camera's state, which is fed by hand. No link is ever opened."""
    now = SimpleNamespace(s=0.0)
    clock = SimpleNamespace(monotonic=lambda: now.s, time=lambda: START_S + now.s)
    for module in (_advising, _camera_state, _tag):
        monkeypatch.setattr(module, "time", clock)

    def started(**camera):
        plant = make_plant(every_s=5, **camera)
        setup, heard = arrange(plant, plant.camera[0], Choices()), configured_tags(plant)
        state = _camera_state.CameraState(setup, store, Recorder(store), Evidence(plant), heard)

        def step(time_s, values=None, flags=(), **given):
            now.s = time_s
            for tag in heard:
                if tag.settings.name in given:
                    tag.put(TagSample(given[tag.settings.name]))
            if values is not None:
                numbers = np.array([values.get(name, 1.0) for name in setup.layout.columns])
                reading = Reading(numbers, np.empty(0, np.float32), frozenset(flags))
                job = MeasureJob(RawClip((), 0, 0, time_s), setup.spec, moment(time_s), False, None)
                state.accept(setup, job, MeasureResult(reading))
            state.store_tags()
            return state.latest()

        return SimpleNamespace(step=step, plant=plant, store=store, tags=heard)

    with Store(tmp_path / "history.db") as store:
        yield started


def exported(cell, what, tmp_path):
    live.export(cell.plant, tmp_path / f"{what}.csv", what=what)
    return pd.read_csv(tmp_path / f"{what}.csv")


def test_air_recovery_follows_the_air_and_is_missing_without_it(start):
    view = VIEW | {"lip_length_mm": 2000.0, "overflow_height_mm": 50.0, "air_rate_m3_h": 1.0}
    cell, lip = start(view=view, tag=tags("air_rate_m3_h")), {"lip_velocity_mm_s": 100}
    assert cell.step(0, lip, air_rate_m3_h=360).values["air_recovery_pct"] == pytest.approx(10)
    assert cell.step(5, lip, air_rate_m3_h=180).values["air_recovery_pct"] == pytest.approx(20)
    assert cell.step(10, lip, air_rate_m3_h=0).values["air_recovery_pct"] is None
    cell.step(15, air_rate_m3_h=180)
    stale = cell.step(80, lip)
    assert (
        stale.values["air_recovery_pct"] is None and "stale" in stale.tags["air_rate_m3_h"].reason
    )


def test_advice_allows_for_a_move_across_a_restart_and_stops_without_its_grounds(start, tmp_path):
    cell, slow = start(view=VIEW, tag=tags("air"), advice=ADVICE), {"lip_velocity_mm_s": 18}
    assert "no reading yet" in cell.step(0, air=400).advice.reason
    advice = cell.step(5, slow).advice
    assert (advice.status, advice.settings, advice.moved) == ("good", {"air": 420}, ("air",))
    assert cell.step(10, slow, air=420).advice.moved == ()
    cell = start(view=VIEW, tag=tags("air"), advice=ADVICE)
    assert "Moves already made will bring it to 22" in cell.step(20, slow, air=420).advice.reason
    for latest, reason in [
        (cell.step(25, slow, ["dirty_window"]), "lip_velocity_mm_s is uncertain: dirty"),
        (cell.step(30, {"lip_velocity_mm_s": np.nan}), "was not measured"),
        (cell.step(35, slow, air="the server says Bad"), "no fresh value of air: the server says"),
        (cell.step(60, air=420), "no recent reading"),
    ]:
        assert (latest.advice.status, latest.advice.settings) == ("bad", {})
        assert reason in latest.advice.reason
    stored = exported(cell, "advice", tmp_path)
    assert stored["advice_air"].fillna(0).tolist() == [420, 420, 420, 0, 0, 0, 0]


def test_tags_are_stored_with_readings_and_while_the_camera_is_down(start, tmp_path):
    cell = start(tag=tags("air", "Level, mm"))
    for time_s in range(0, 240, 5):
        cell.step(time_s, {} if time_s < 60 else None, air=time_s // 60)
    readings, stored = (exported(cell, what, tmp_path) for what in ("readings", "tags"))
    assert readings["air"].tolist() == [0] * 12 and readings["Level, mm"].isna().all()
    assert set(stored["air"]) == {0, 1, 2, 3}
    for points in (4, 48):
        found = trend(
            cell.store, cell.plant, "cell", ["air", "d32_px"], moment(0), moment(240), points
        )
        assert set(found.series["air"].mean) - {None} == {0, 1, 2, 3}
        assert found.series["d32_px"].mean[0] == 1 and found.series["d32_px"].mean[-1] is None


def test_an_analyser_brings_each_assay_once_across_a_restart(start):
    for results in ([(0, 8.1), (60, 8.1), (120, 8.3)], [(180, 8.3), (240, 8.1), (300, 999)]):
        cell = start(tag=tags("ash_pct", assay=True, assay_delay_s=600))
        for time_s, value in results:
            cell.step(time_s, ash_pct=value)
        store_results(cell.tags[0], cell.store, Evidence(cell.plant))
    found = [(one.start, one.value) for one in find_labels(cell.store, "cell")]
    assert found == [(moment(-600), 8.1), (moment(-480), 8.3), (moment(-360), 8.1)]


@pytest.mark.parametrize("options", [{}, {"assay_delay": "10min"}])
def test_a_model_with_tags_gives_the_same_estimates_live_and_offline(start, tmp_path, options):
    rng, cell, rows = np.random.default_rng(0), start(tag=tags("dose")), []
    for time_s in range(0, 36_000, 300):
        rows.append({"time": moment(time_s), "dose": rng.normal(100, 9), "size": rng.normal(30, 3)})
        cell.step(time_s, {"d32_px": rows[-1]["size"]}, dose=rows[-1]["dose"])
    historian = pd.DataFrame(rows)[["time", "dose"]]
    assays = pd.DataFrame(rows).eval("ash_pct = 0.05 * dose + 0.1 * size")[["time", "ash_pct"]][::5]
    readings = exported(cell, "readings", tmp_path).drop(columns="dose")
    options = options | {"time": "time", "sample_window": "1min", "method": "ridge"}
    model = frothscope.train(readings, labels=assays, tags=historian, target="ash_pct", **options)
    assert model.record.validation["r2"] > 0.6
    model.save(tmp_path / "ash.froth")
    with pytest.raises(frothscope.InputError, match=r"needs dose.*camera\.tag"):
        start(models=[tmp_path / "ash.froth"])
    if "assay_delay" in options:  # a dose from the sheet waits, so a tag's present value is wrong
        sheet = assays.assign(dose=historian["dose"])
        late = frothscope.train(readings, labels=sheet, inputs="dose", target="ash_pct", **options)
        late.save(tmp_path / "late.froth")
        with pytest.raises(frothscope.InputError, match="dose as late as its assays"):
            start(tag=tags("dose"), models=[tmp_path / "late.froth"])

    cell, served = start(tag=tags("dose"), models=[tmp_path / "ash.froth"]), []
    for i, time_s in enumerate(range(36_000, 40_000, 100)):
        heard = {"dose": rng.normal(100, 5)} if i < 38 else {}
        served.append(
            cell.step(time_s, {"d32_px": rng.normal(30, 2)}, **heard).estimates["ash_pct"]
        )
    assert served[-1].status != "good" and "(dose: stale" in served[-1].reason
    readings = exported(cell, "readings", tmp_path).drop(columns="dose")
    offline = model.predict(readings, tags=exported(cell, "tags", tmp_path))[-40:]
    assert offline["status"].tolist() == [one.status for one in served]
    told = np.array([one.estimate for one in served], float)
    assert offline["estimate"].to_numpy() == pytest.approx(told, nan_ok=True)


@pytest.mark.parametrize(
    ("camera", "fault"),
    [
        ({"advice": ADVICE, "tag": tags("air")}, "not a quantity of its view"),
        ({"advice": ADVICE, "view": VIEW}, "needs a .* named air"),
        ({"advice": {"actions": {"sunken": "Add air"}}}, "conditions are none"),
        ({"tag": tags("d32_px")}, "name of one of its own values"),
        (
            {"view": VIEW | {"lip_length_mm": 900.0}, "tag": tags("air_rate_m3_h")},
            "overflow_height",
        ),
    ],
)
def test_tags_and_advice_that_cannot_work_stop_the_start(make_plant, camera, fault):
    with pytest.raises(frothscope.InputError, match=fault):
        live.check_plant(make_plant(**camera))


def test_the_shift_report_counts_the_band_the_gaps_and_what_was_done(start, run, tmp_path):
    cell = start(view=VIEW, tag=tags("air"), advice=ADVICE)
    for time_s in range(0, 4000, 10):
        # Slow until the operator follows; then too fast, which is ignored; then a dark camera.
        air = 400 if time_s < 400 else 420 if time_s < 3600 else 350
        lip = 18 if time_s < 500 else 22 if time_s < 2000 else 30
        cell.step(time_s, {"lip_velocity_mm_s": lip} if time_s < 3000 else None, air=air)
    overview, _, speed, air, camera = live.shift_report(
        cell.plant, start=moment(0), end=moment(4000)
    ).sections
    assert overview.grid[1][:5] == ["cell", "75.1 %", "37.5 %", "1 of 2", "0"]
    assert "within 37.5 %, below 12.5 %, above 25.1 %, unknown 24.9 %" in speed.text[1]
    assert [row[2:3] + row[4:] for row in air.grid[1:]] == [
        ["400", "420", "followed"],
        ["420", "420", "not followed"],
    ]
    assert "Moves made without one: 1." in air.text[0]
    assert "for 17 min" in camera.notes[0]

    (plant_file := tmp_path / "plant.toml").write_text(
        '[[camera]]\nname = "cell"\nsource = "simulator:0"'
    )
    times = ["--start", moment(0).isoformat(), "--end", moment(4000).isoformat()]
    assert run("report", plant_file, *times, "-o", tmp_path / "shift.html")[0] == 0
    assert "75.1 %" in (tmp_path / "shift.html").read_text()

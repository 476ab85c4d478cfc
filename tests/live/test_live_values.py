"""Estimates, expiry and alarms, with readings and the clock supplied by the test."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope.analysis import Reading
from frothscope.core import Flag
from frothscope.live import _alarms, _camera_state, export
from frothscope.live._camera_setup import arrange, clip_timing
from frothscope.live.cameras import RawClip, simulated_raw_clip
from frothscope.live.cameras._raw_clip import Item, runs
from frothscope.live.history import LabelEntry, add_labels, remove_label
from frothscope.live.history._choices import Choices
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._store import Store
from frothscope.live.history.recording import Recorder
from frothscope.live.processes import _worker
from frothscope.live.processes._worker import MeasureJob, MeasureResult

START_S = time.time() // 60 * 60 - 4 * 86400


class Rig:
    """A camera's cell and the alarms, without processes."""

    def __init__(self, plant, store, clock):
        self.plant, self.store, self.clock, self.evidence = plant, store, clock, Evidence(plant)
        self.camera_setup = arrange(plant, plant.camera[0], Choices())
        self.cell = _camera_state.CameraState(
            self.camera_setup, store, Recorder(store), self.evidence
        )
        self.alarms = _alarms.Alarms(plant, store, self.evidence)

    def read(self, time_s, values, flags=()):
        self.clock.now_s = time_s
        numbers = np.array([values.get(name, 1.0) for name in self.camera_setup.layout.columns])
        moment = datetime.fromtimestamp(START_S + time_s, UTC)
        job = MeasureJob(RawClip((), 0, 0, time_s), self.camera_setup.spec, moment, False, None)
        reading = Reading(numbers, np.empty(0, np.float32), frozenset(flags))
        self.cell.accept(self.camera_setup, job, MeasureResult(reading))
        return self.wait(time_s)

    def film(self, time_s, *, step=1):
        """Measure simulated froth, of which every `step`th pixel is kept."""
        self.clock.now_s = time_s
        raw_clip = simulated_raw_clip(8, 0, clip_timing(self.camera_setup.setup))
        pictures = tuple(rgb[::step, ::step].copy() for rgb in raw_clip.pictures)
        camera_setup, job = self.cell.job(replace(raw_clip, taken_s=time_s, pictures=pictures))
        self.cell.accept(camera_setup, job, _worker.result_of(replace(job, evidence=None)))
        return self.wait(time_s)

    def wait(self, time_s):
        self.clock.now_s = time_s
        self.alarms.update({"cell": self.cell.latest()}, "")
        self.alarms.save()
        return self.cell.latest()

    def assay(self, time_s, value):
        entry = LabelEntry("cell", "ash_pct", value, datetime.fromtimestamp(START_S + time_s, UTC))
        [label] = add_labels(self.store, self.evidence, [entry], "")
        self.cell.follow_assays()
        return label

    def active(self):
        return [alarm.name for alarm in self.alarms.standing() if not alarm.cleared]


@pytest.fixture
def make_rig(make_plant, tmp_path, monkeypatch):
    clock = SimpleNamespace(now_s=0.0, time=time.time, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(_camera_state, "time", clock)
    monkeypatch.setattr(_alarms, "time", clock)
    with Store(tmp_path / "history.db") as store:
        yield lambda **camera: Rig(make_plant(**camera), store, clock)


def is_blank(latest):
    numbers = latest.numbers().values()
    return latest.status == "bad" and set(numbers) == {(None, "bad")}


def test_no_value_outlasts_three_periods_or_a_fault(make_rig, lab_models):
    rig = make_rig(models=[lab_models["ash"], lab_models["condition"]], every_s=5)
    assert is_blank(rig.wait(0))
    assert rig.read(1, {}).status == rig.wait(12).status == "good"
    assert is_blank(rig.wait(15))
    for time_s, flag in ((20, Flag.FROZEN), (25, Flag.DARK)):
        latest = rig.read(time_s, {}, [flag])
        assert is_blank(latest) and flag in latest.reason
    latest = rig.read(30, {"speed_px_s": np.nan}, [Flag.TOO_FAST])
    assert (latest.numbers()["speed_px_s"], latest.numbers()["d32_px"]) == (
        (None, "bad"),
        (1, "good"),
    )
    numbers = rig.read(32, {}, [Flag.BLURRED]).numbers()
    statuses = [numbers[name][1] for name in ("d32_px", "speed_px_s", "grey_mean")]
    assert statuses == ["uncertain", "good", "good"]
    rig.clock.now_s = 36
    rig.cell.lose("no picture")
    assert is_blank(rig.read(35, {}))  # it was taken before the fault, and measured after it
    assert rig.read(40, {}).status == "good"


def test_a_camera_whose_resolution_changes_is_bad_until_its_view_is_set_again(make_rig):
    camera = {"source": "usb:0", "view": {"mm_per_px": 0.8}}
    rig = make_rig(**camera)
    assert rig.film(0).values["d32_mm"]
    assert is_blank(rig.film(2, step=2))
    assert rig.film(4).values["d32_mm"]

    restarted = make_rig(**camera)
    assert "200 x 150, but the view is for 400 x 300" in restarted.film(6, step=2).reason
    assert restarted.cell.photo().size_px == (200, 150)
    assert restarted.cell.info().view.size_px == (400, 300)

    def speed_at_half_size(**view):
        return make_rig(source="usb:0", view=view).film(8, step=2).values["speed_mm_s"]

    true = pytest.approx(rig.film(8).values["speed_mm_s"], rel=0.02)
    assert speed_at_half_size(mm_per_px=0.8, lip_deg=90) is None
    assert speed_at_half_size(mm_per_px=0.8, region=(0, 0, 100, 100)) is None
    assert speed_at_half_size(mm_per_px=0.8, same_scene=True) == true
    assert speed_at_half_size(mm_per_px=1.6) == true


def test_a_window_that_stays_dirty_raises_an_alarm(make_rig):
    rig, dirty = make_rig(fault_delay_s=10), [Flag.DIRTY_WINDOW]
    story = [dirty] * 2 + [[]] * 7 + [dirty] * 3 + [[]] + [dirty] * 2 + [[]] * 6
    active = []
    for step, flags in enumerate(story):
        rig.read(2 * step, {}, flags)
        active.append([alarm.name for alarm in rig.alarms.standing() if not alarm.cleared])
    assert active == [[]] * 14 + [["dirty_window"]] * 5 + [[]] * 2


def test_clips_move_out_of_step_with_a_scraper(make_rig):
    rig = make_rig()
    timing = replace(clip_timing(rig.camera_setup.setup), late_s=rig.cell.phase.late_s)
    rgb, clips = np.zeros((32, 32, 3), np.uint8), []
    for run in runs((Item(rgb, n / 25, n / 25) for n in range(300)), timing, is_live=False):
        raw_clip = RawClip(*run.place, pictures=tuple(item.content for item in run.items))
        clips.append(_worker.cut_raw_clip(raw_clip, rig.camera_setup.setup).clip)
        is_scraped = run.first_s % 2 < 0.8
        rig.read(run.first_s, {}, [Flag.PASSING_OBJECT] * is_scraped)
    assert [clip.still.frame.index % 50 > 20 for clip in clips] == [False] * 2 + [True] * 4
    assert {len(clip.pictures) for clip in clips} == {13}


def test_a_clip_that_breaks_the_measuring_spares_its_process(make_rig, monkeypatch):
    monkeypatch.setattr(_worker, "cut_raw_clip", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in make_rig().film(0).reason


def test_a_limit_alarm_has_delay_and_hysteresis(make_rig):
    rule = {"name": "big", "value": "d32_px", "above": 30, "hysteresis": 2, "delay_s": 4}
    rig = make_rig(alarm=[rule], fault_delay_s=10)
    story = [(31, 0), (29, 0), (31, 0), (31, 0), (31, 1), (29, 1), (np.nan, 1), (27.9, 0), (29, 0)]
    for step, (size, count) in enumerate(story):
        rig.read(2 * step, {"d32_px": size})
        assert rig.active() == ["big"] * count, step
    [alarm] = rig.alarms.standing()
    assert alarm.message == "d32_px is 31 px, above 30"
    assert rig.alarms.acknowledge(alarm.id, "ann").acknowledged_by == "ann"
    assert not rig.alarms.standing()

    rig.wait(30), rig.wait(39)
    assert not rig.active()
    rig.wait(40)
    restarted = make_rig(alarm=[rule])
    assert restarted.active() == ["camera"]
    restarted.read(42, {})
    assert [(a.name, bool(a.cleared)) for a in restarted.alarms.past("cell", 9)] == [
        ("camera", True),
        ("big", True),
    ]


def test_bad_readings_do_not_restart_an_alarms_delay_but_a_long_outage_does(make_rig):
    rule = {"name": "big", "value": "d32_px", "above": 30, "delay_s": 20}
    rig = make_rig(alarm=[rule], fault_delay_s=1e6)
    rig.read(0, {"d32_px": 31})
    for time_s in range(2, 100, 2):
        rig.wait(time_s + 4)
    for step in range(11):
        assert not rig.active()
        rig.read(110 + 2 * step, {"d32_px": 31}, [Flag.DARK] * (step % 5 == 4))
    assert rig.active() == ["big"]


def test_each_occurrence_waits_to_be_acknowledged_and_a_removed_rule_clears(make_rig):
    rig = make_rig(alarm=[{"name": "big", "value": "d32_px", "above": 30, "delay_s": 0}])
    for step in range(15):
        rig.read(2 * step, {"d32_px": 29 if step % 2 else 31})
    assert [bool(alarm.cleared) for alarm in rig.alarms.standing()] == [False] + [True] * 7
    rig.alarms.acknowledge(3, "ann")

    rig.clock.monotonic = time.monotonic  # which moves on between two calls
    restarted = make_rig()
    assert [alarm.id for alarm in restarted.alarms.standing()] == [8, 7, 6, 5, 4, 2, 1]
    assert not restarted.active()


def test_a_condition_raises_an_alarm(make_rig, lab_models, lab):
    rule = {"name": "coarse", "value": "condition", "classes": ["coarse"], "delay_s": 2}
    rig = make_rig(models=[lab_models["condition"]], alarm=[rule])
    fine, coarse = (frothscope.analyze(lab / f"test{i}.mp4").iloc[0] for i in (0, 7))
    for step, (values, count) in enumerate([(coarse, 0), (coarse, 1), (fine, 1), (fine, 0)]):
        rig.read(2 * step, values)
        assert len(rig.active()) == count


def test_assays_correct_later_estimates_by_a_damped_bounded_bias(make_rig, lab_models, tmp_path):
    rig = make_rig(models=[lab_models["ash"]])
    rmse = rig.camera_setup.models["ash_pct"].sensor.record.validation["rmse"]
    values = dict.fromkeys(rig.camera_setup.layout.columns, 0.5)
    own = rig.read(0, values).estimates["ash_pct"].estimate
    # The estimate for such made-up values is far out, so the stored one is set to a plain number.
    with rig.store.writing() as db:
        db.execute("UPDATE readings SET estimates = json_set(estimates, '$.ash_pct.estimate', 8.0)")

    rig.assay(-5000, 9.0)  # no reading speaks of it
    assert rig.read(1000, values).estimates["ash_pct"].bias == 0
    rig.assay(0, 8 + rmse)
    corrected = rig.read(2000, values).estimates["ash_pct"]
    assert (corrected.bias, corrected.estimate) == pytest.approx((0.3 * rmse, own + 0.3 * rmse))
    slip = rig.assay(10, 80)
    assert rig.read(3000, values).estimates["ash_pct"].bias == pytest.approx(1.11 * rmse)
    remove_label(rig.store, slip.id)
    rig.cell.follow_assays()
    assert rig.read(4000, values).estimates["ash_pct"].bias == pytest.approx(0.3 * rmse)
    export(rig.plant, tmp_path / "estimates.csv", what="estimates")
    assert pd.read_csv(tmp_path / "estimates.csv")["estimate"][1] == pytest.approx(own)


@pytest.mark.parametrize("assay_delay", [None, "90min"])
def test_a_time_series_is_estimated_as_predict_does(make_rig, make_readings, tmp_path, assay_delay):
    readings, _ = make_readings(recordings=60, per_recording=3)
    times_s = 1200 * np.arange(len(readings))
    stamps = pd.to_datetime(START_S + times_s, unit="s", utc=True).map(pd.Timestamp.isoformat)
    readings = readings.assign(source="cell", timestamp=stamps)
    readings.loc[165, "flags"] = "dark"
    size = readings["d32_px"]
    ash = (8 + 0.1 * (size - 50) + 0.1 * size.diff(3).fillna(0) + np.sin(times_s / 2e4)).round(2)
    sheet = pd.DataFrame({"time": stamps, "ash_pct": ash}).iloc[::3]
    options = {"target": "ash_pct", "time": "time", "assay_delay": assay_delay, "method": "ridge"}
    model = frothscope.train(readings, labels=sheet, **options)
    model.save(tmp_path / "series.froth")

    rig = make_rig(models=[tmp_path / "series.froth"], every_s=1200, bias_gain=0)
    for time_s, value in zip(times_s[::3], sheet["ash_pct"], strict=True):
        rig.assay(time_s, value)
    found = [
        rig.read(times_s[i], row, map(Flag, row["flags"].split())).estimates["ash_pct"]
        for i, row in readings.iloc[150:].iterrows()
    ]
    expected = model.predict(readings, labels=sheet).iloc[160:]
    assert [one.status for one in found[10:]] == expected["status"].tolist()
    numbers = np.array([(one.estimate, one.upper) for one in found[10:]], float)
    np.testing.assert_allclose(numbers, expected[["estimate", "upper"]], rtol=1e-9)

"""Labels that nothing can estimate score nothing, and real skill still scores."""

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import InputError

QUICK = {"method": "gaussian-process", "jobs": 1}
RIDGE = {"method": "ridge", "jobs": 1}
DELAYED = {"target": "silica", "time": "time", "assay_delay": "2h", "method": "ridge", "jobs": 1}


@pytest.fixture(scope="module")
def twins():
    rng = np.random.default_rng(0)
    silica = rng.normal(3, 0.8, 100)
    return pd.DataFrame(
        {
            "time": pd.date_range("2026-03-01", periods=200, freq="h"),
            "air": rng.normal(250, 9, 200),
            "iron": (67 - 0.8 * silica + rng.normal(0, 0.1, 100)).repeat(2),
            "silica": silica.repeat(2),
        }
    )


def first_change(model, table, changed, **options):
    before, after = model.predict(table, **options), model.predict(**changed)
    return int((before.fillna(0) != after.fillna(0)).any(axis=1).idxmax())


@pytest.mark.parametrize("options", [{}, {"inputs": ["air", "iron"]}, {"lag": "5min"}])
def test_another_assay_of_the_sample_waits_like_the_target(twins, options):
    model = frothscope.train(twins, **DELAYED, **options)
    assert model.record.validation["r2"] < 0.1
    assert not model.record.beats_baseline
    for column, value in (("iron", 60.0), ("air", 200.0), ("iron", np.nan)):
        changed = twins.copy()
        changed.loc[150:151, column] = value
        assert first_change(model, twins, {"data": changed}) == 152


def test_a_column_of_the_label_sheet_waits_from_its_own_sample_time(twins):
    tags, sheet = twins[["time", "air"]], twins[["time", "iron", "silica"]][::2]
    options = DELAYED | {"inputs": ["iron"], "known_at_once": "air", "sample_window": "2h"}
    model = frothscope.train(tags, labels=sheet, **options)
    assert model.record.validation["r2"] < 0.1
    changed = sheet.assign(iron=sheet["iron"].mask(sheet.index == 150, 60))
    assert first_change(model, tags, {"data": tags, "labels": changed}, labels=sheet) == 152


def test_train_lists_both_kinds_and_questions_a_declared_assay(twins):
    table = twins.assign(silica=twins["silica"] + 0.1 * twins["air"][::2].repeat(2).to_numpy())
    waiting = " ".join(frothscope.train(table, **DELAYED).record.notes)
    assert "Delayed by 2 h, like the assay: air, iron." in waiting
    assert "perhaps assays of the same sample: iron." in waiting
    assert "with only those in step delayed" in waiting

    tag = frothscope.train(table, known_at_once="AIR", **DELAYED)
    assert "Known at once: air." in tag.record.notes
    assert tag.record.validation["r2"] > 0.3
    assert "Said to be" not in " ".join(
        frothscope.train(twins, known_at_once="air", **DELAYED).record.notes
    )
    both = frothscope.train(twins, known_at_once="*", **DELAYED)
    assert "changing in step with 'silica': iron." in " ".join(both.record.notes)


def test_a_declaration_must_name_an_input(twins):
    with pytest.raises(InputError, match="none of the inputs: air, iron") as raised:
        frothscope.train(twins, known_at_once="level", **DELAYED)
    assert "`known_at_once`" in str(raised.value)


def test_the_gold_plants_other_assays_tell_nothing_early(shared_data):
    table, target = (
        pd.read_csv(shared_data / "gold" / "rougher.csv"),
        "rougher.output.concentrate_au",
    )
    model = frothscope.train(table, **DELAYED | {"target": target, "time": "date"})
    assert model.record.validation["rmse"] > 1.7
    changed = table.copy()
    changed.iloc[1000, 1:] *= 1.2
    assert first_change(model, table, {"data": changed}) == 1002


def replicated(make_readings, pattern):
    readings, _ = make_readings(recordings=25, per_recording=4)
    readings["source"] = [pattern(i // 4, i // 2 % 2) for i in range(100)]
    return readings, pd.DataFrame({"video": readings["source"].unique()})


@pytest.mark.parametrize(
    ("pattern", "assay_noise"),
    [
        (lambda test, half: f"VID{100 + test + 37 * half * 2}.mp4", 0),
        (lambda test, half: f"test{test}_{'ab'[half]}.mp4", 0.05),
        (lambda test, half: f"T{test} (rep {half + 1}).mp4".replace("(rep ", "("), 0.05),
        (lambda test, half: f"run{test}/{('start', 'end')[half]}.mp4", 0.05),
    ],
)
def test_replicate_files_stay_together(make_readings, pattern, assay_noise):
    readings, sheet = replicated(make_readings, pattern)
    rng = np.random.default_rng(0)
    sheet["ash"] = rng.normal(8, 0.5, 25).repeat(2) + rng.normal(0, assay_noise, 50)
    record = frothscope.train(readings, labels=sheet, target="ash", **QUICK).record
    assert record.group_count == 25
    assert record.validation["r2"] < 0.1
    assert not record.beats_baseline


@pytest.mark.parametrize(
    ("pattern", "assay_noise"),
    [
        ("cam{1}/test{0}.mp4", 0.05),
        ("rep{1}_test{0}.mp4", 0.05),
        ("T{0}_r{1}_froth.mp4", 0.05),
        ("test{0}_00{1}.mp4", 0.05),
        ("test{0}_rep{1}.mp4", 0.4),
    ],
)
def test_replicates_may_differ_in_any_one_word(make_readings, pattern, assay_noise):
    readings, sheet = replicated(make_readings, pattern.format)
    rng = np.random.default_rng(0)
    sheet["ash"] = rng.normal(8, 0.5, 25).repeat(2) + rng.normal(0, assay_noise, 50)
    assert frothscope.train(readings, labels=sheet, target="ash", **RIDGE).record.group_count == 25


def test_many_files_of_few_tests_are_still_few_tests(make_readings):
    readings, _ = make_readings(recordings=6, per_recording=4)
    readings["source"] = [f"test{i // 4}_{'abcd'[i % 4]}.mp4" for i in range(24)]
    ash = np.repeat([8.3, 7.1, 9.2, 7.7, 8.8, 6.4], 4) + np.tile([0.01, 0.02, 0.03, 0.04], 6)
    sheet = pd.DataFrame({"video": readings["source"], "ash": ash})
    assert frothscope.train(readings, labels=sheet, target="ash", **RIDGE).record.group_count == 6
    with pytest.raises(frothscope.InputError, match="there are 3"):
        frothscope.train(readings[:12], labels=sheet[:12], target="ash", **RIDGE)


def test_the_levels_of_a_dose_are_no_replicates(make_readings):
    readings, sheet = make_readings(recordings=25, per_recording=1)
    collector, frother = np.divmod(np.arange(25), 5)
    names = [f"c{c}0_f{f}0.mp4" for c, f in zip(collector, frother, strict=True)]
    sheet = sheet.assign(video=names, ash_pct=7 + 0.5 * collector + 0.23 * frother)
    model = frothscope.train(readings.assign(source=names), labels=sheet, target="ash_pct", **RIDGE)
    assert model.record.group_count == 25


def test_the_same_hour_of_another_day_is_no_replicate(make_readings):
    readings, sheet = make_readings(recordings=24, per_recording=1)
    times = pd.date_range("2026-06-01", periods=24, freq="2h")
    names = times.strftime("%Y%m%d_%H%M.mp4")
    readings = readings.assign(source=names, timestamp=times.map(pd.Timestamp.isoformat))
    sheet = sheet.assign(video=names, ash_pct=8 + np.sin(times.hour) + times.day / 97)
    model = frothscope.train(readings, labels=sheet, target="ash_pct", **RIDGE)
    assert model.record.group_count == 24


def test_replicates_of_a_class_stay_together_but_a_class_is_no_test(make_readings):
    readings, sheet = replicated(
        make_readings, lambda test, half: f"c{test % 5}/{test}{'ab'[half]}.mp4"
    )
    sheet["state"] = sheet["video"].str[:2]
    record = frothscope.train(readings, labels=sheet, target="state", **QUICK).record
    assert record.group_count == 25
    assert record.validation["accuracy"] < 0.5


def drifting(make_readings, seed):
    readings, sheet = make_readings(recordings=48, per_recording=1, seed=seed)
    rng = np.random.default_rng(seed)
    columns = readings.columns[6:-1]
    readings[columns] += 3 * rng.normal(size=(48, len(columns))).cumsum(axis=0)
    sheet["ash_pct"] = (8 + rng.normal(0, 0.15, 48).cumsum()).round(1 + seed % 2)
    return readings, sheet, pd.date_range("2026-06-01", periods=48, freq="2h")


@pytest.mark.parametrize(
    ("seed", "times_in"), list(enumerate(["readings", "sheet", "own table", "order", "one video"]))
)
def test_drift_is_no_skill(make_readings, seed, times_in):
    readings, sheet, times = drifting(make_readings, seed)
    if times_in == "readings":
        readings["timestamp"] = times.map(pd.Timestamp.isoformat)
    elif times_in == "order":
        sheet["Run order"] = range(48)
    elif times_in == "one video":
        readings = readings.assign(source="long.mp4", time_s=np.arange(48.0))
        sheet = sheet.assign(video="long.mp4", start_s=range(48), end_s=range(1, 49))
    else:
        sheet["sampled"] = times
    if times_in == "own table":
        readings, sheet = readings.iloc[:, 6:-1].join(sheet.drop(columns="video")), None
    if times_in != "one video":
        readings = readings.sample(frac=1, random_state=0)
    record = frothscope.train(readings, labels=sheet, target="ash_pct", **QUICK).record
    assert "blocks of time" in record.scheme
    assert record.validation["r2"] < 0.2


def test_a_campaign_that_was_run_in_order_of_dose_gets_a_fair_score(make_readings):
    readings, sheet = make_readings(recordings=25)
    options = {"labels": sheet, "target": "ash_pct", "method": "elastic-net", "jobs": 1}
    shuffled = frothscope.train(readings, **options).record
    sheet["run"] = pd.Timestamp("2026-06-01") + pd.to_timedelta(sheet["ash_pct"].rank(), "h")
    in_order = frothscope.train(readings, **options).record
    assert "blocks of time" in in_order.scheme
    assert any("Time alone explains" in note for note in in_order.notes)
    assert not any("Time alone" in note for note in shuffled.notes)
    assert in_order.beats_baseline
    assert in_order.validation["r2"] > shuffled.validation["r2"] - 0.15


def test_classes_that_were_each_filmed_in_one_stretch_are_still_learnt(make_readings):
    readings, sheet = make_readings(recordings=24)
    sheet["state"] = np.repeat([*"abc"], 8)
    sheet["when"] = pd.date_range("2026-06-01", periods=24, freq="h")
    readings["bubble_count"] += np.repeat([0, 40, 80], 24)
    record = frothscope.train(readings, labels=sheet, target="state", **QUICK).record
    assert record.validation["accuracy"] > 0.9
    assert record.baselines["commonest class"]["accuracy"] == pytest.approx(1 / 3)

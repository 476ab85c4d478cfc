import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import InputError

QUICK = {"method": "elastic-net", "jobs": 1}


@pytest.fixture(scope="module")
def campaign(make_readings):
    readings, assays = make_readings(recordings=45)
    early = readings["source"] < "test30"
    model = frothscope.train(readings[early], labels=assays, target="ash_pct", jobs=1)
    return model, readings[~early].reset_index(drop=True), assays


def test_auto_learns_and_holds_on_newer_tests(campaign):
    model, later, assays = campaign
    assert (model.record.label_count, model.record.row_count) == (30, 90)
    assert model.record.validation["r2"] > 0.9 > 0.1 > model.metrics()["baseline"]["r2"]
    assert set(list(model.record.importance)[:2]) == {"grey_mean", "bubble_count"}
    assert {"ridge", "pls", "gaussian-process", "trees", "rvfln"} <= set(model.record.rivals)
    newer = model.validate(later, labels=assays).record
    assert newer.label_count == 15
    assert newer.validation["r2"] > 0.9
    assert newer.validation["coverage"] > 0.7


def test_statuses_give_their_reasons(campaign):
    model, later, _ = campaign
    rows = later[:4].copy()
    numbers = list(model.sensors[0].inputs.names)
    rows[numbers] = (rows[numbers] + 50) / 2  # well within the training range
    rows.loc[1, "red_mean"] = 250
    rows.loc[2, "flags"] = "dark blurred"
    rows.loc[3, "speed_px_s"] = np.nan
    estimates = model.predict(rows)
    assert estimates["status"].tolist() == ["good", "uncertain", "bad", "uncertain"]
    assert estimates["estimate"].isna().tolist() == [False, False, True, False]
    for reason, word in zip(
        estimates["reason"][1:], ["red_mean is 250", "dark", "speed_px_s"], strict=True
    ):
        assert word in reason
    whole = model.predict(rows, per_source=True)
    assert whole["estimate"][0] == pytest.approx(estimates["estimate"][:2].mean())


def test_readings_measured_another_way_are_refused(campaign, make_readings):
    model, later, _ = campaign
    with pytest.raises(InputError, match="trained on the recipe ash-paper"):
        model.predict(make_readings(recipe="default")[0])
    with pytest.raises(InputError, match="lengths in pixels"):
        model.predict(make_readings(view={"mm_per_px": 0.2})[0])
    with pytest.raises(InputError, match="names no recipe"):
        model.predict(later.drop(columns="recipe"))


def test_random_labels_score_nothing_though_a_split_by_frame_would(make_readings):
    readings, assays = make_readings(recordings=25, per_recording=8)
    assays["ash_pct"] = np.random.default_rng(1).normal(8, 0.5, 25)
    model = frothscope.train(readings, labels=assays, target="ash_pct", frame_split=True, jobs=1)
    assert model.record.validation["r2"] < 0.1 < 0.9 < model.record.by_frame["r2"]
    assert not model.record.beats_baseline
    assert set(model.predict(readings)["status"]) == {"uncertain"}


def test_a_users_table_of_frames_is_grouped_without_being_told():
    rng = np.random.default_rng(0)
    tests = np.repeat(np.arange(25), 10)
    table = pd.DataFrame(
        rng.normal(size=(25, 5))[tests] + rng.normal(0, 0.01, (250, 5)), columns=[*"abcde"]
    )
    table["ash"] = rng.normal(8, 1, 25)[tests]
    for rows in (table, table.sample(frac=1, random_state=0)):
        record = frothscope.train(rows, target="ash", method="trees", jobs=1).record
        assert record.group_count == 25
        assert record.validation["r2"] < 0.3


def test_counters_and_clocks_never_become_inputs():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Unnamed: 0": range(30),
            "bag": rng.permutation(30) + 100,
            "elapsed": np.arange(30) * 0.25,
            "sample_id": rng.integers(0, 999, 30),
            "pH": rng.normal(9, 1, 30),
            "ash": rng.normal(8, 1, 30),
        }
    )
    assert frothscope.train(table, target="ash", **QUICK).sensors[0].inputs.names == ("pH",)


def test_sheet_columns_are_inputs_only_when_named(make_readings):
    readings, assays = make_readings()
    assays["dose"] = np.random.default_rng(0).normal(size=len(assays))
    assays["yield_pct"] = 60 + 5 * assays["dose"]
    plain = frothscope.train(readings, labels=assays, target="yield_pct", **QUICK)
    assert not plain.record.beats_baseline
    dosed = frothscope.train(
        readings, labels=assays, target=["yield_pct", "ash_pct"], inputs=["Dose"], **QUICK
    )
    assert dosed.records["yield_pct"].validation["r2"] > 0.95
    estimates = dosed.predict(readings, labels=assays[["video", "dose"]], per_source=True)
    np.testing.assert_allclose(estimates["yield_pct_estimate"], assays["yield_pct"], atol=0.5)
    np.testing.assert_allclose(estimates["ash_pct_estimate"], assays["ash_pct"], atol=0.2)
    with pytest.raises(InputError, match=r"a sheet that has Dose.*`labels`"):
        dosed.predict(readings)


def test_methods_are_compared_on_the_same_folds(make_readings):
    readings, assays = make_readings()
    options = {"labels": assays, "target": "ash_pct", "jobs": 1}
    both = frothscope.train(readings, method=["ridge", "elastic-net"], **options).record
    assert both.method == "elastic-net"
    assert (
        both.rivals["ridge"]
        == frothscope.train(readings, method="ridge", **options).record.validation
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "ash"}, "Did you mean 'ash_pct'"),
        ({"method": "svm"}, "choose from auto"),
        ({"method": "pso-rvfln"}, "holds numbers"),
        ({"inputs": ["ash_pct"]}, "both a target and an input"),
        ({"assay_delay": "2h"}, "sample times.*`time`"),
        ({"target": "video"}, "No column of .* names a recording"),
    ],
)
def test_a_mistake_is_named(make_readings, options, message):
    readings, assays = make_readings()
    with pytest.raises(InputError, match=message):
        frothscope.train(readings, labels=assays, **{"target": "ash_pct"} | options)


def test_three_recordings_are_too_few(make_readings):
    readings, assays = make_readings(recordings=3, per_recording=50)
    with pytest.raises(InputError, match="at least 4 independent groups"):
        frothscope.train(readings, labels=assays, target="ash_pct")


def test_options_that_readings_cannot_follow_are_not_dropped_in_silence(make_readings, caplog):
    readings, assays = make_readings(recordings=8)
    options = {"labels": assays, "target": "ash_pct", **QUICK}
    with pytest.raises(InputError, match="recipe ash-paper, not default"):
        frothscope.train(readings, recipe="default", **options)
    model = frothscope.train(readings, recipe="ash-paper", every_s=1, lag="5min", **options)
    assert "the lag" in " ".join(model.record.notes)
    assert not caplog.text
    model.predict(readings, view=frothscope.View(mm_per_px=0.2), every_s=5)
    assert "the view and the period are not used" in caplog.text


def test_blank_and_repeated_assays_are_named(make_readings):
    readings, assays = make_readings(recordings=8)
    assays.loc[0, "ash_pct"] = np.nan
    sheet = pd.concat([assays, assays[3:4]])
    assert frothscope.train(readings, labels=sheet, target="ash_pct", **QUICK).record.notes == (
        "The sheet has no 'ash_pct' for test00.mp4.",
        "Repeated rows are averaged for test03.mp4.",
    )


def test_an_input_may_have_a_comma_in_its_name():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 4)))
    table.columns = ["Air, m3/h", "pH", "dose", "ash"]
    model = frothscope.train(table, target="ash", inputs=["Air, m3/h", "pH, dose", "PH"], **QUICK)
    assert model.sensors[0].inputs.names == ("Air, m3/h", "pH", "dose")


def test_guessing_does_not_beat_a_baseline_that_the_folds_have_weakened():
    # With one label held out, the commonest class of the rest is always the wrong one.
    table = pd.DataFrame({"state": [*"ab"] * 10})
    for seed in range(4):
        table["x"] = np.random.default_rng(seed).normal(size=20)
        record = frothscope.train(table, target="state", method="rvfln", folds=20, jobs=1).record
        assert record.validation["accuracy"] > 0.5 or not record.beats_baseline


def test_one_label_proves_nothing(campaign):
    model, later, assays = campaign
    assert not model.validate(later[:3], labels=assays).record.beats_baseline


def test_a_scrapers_readings_are_never_good_and_stay_out_of_means(campaign):
    model, later, _ = campaign
    clear = later[:9].copy()
    numbers = list(model.sensors[0].inputs.names)
    clear[numbers] = (clear[numbers] + 50) / 2
    scraped = clear.copy()
    scraped.loc[[0, 1, 3, 4, 5], "flags"] = "passing_object"
    scraped.loc[[0, 1], "grey_mean"] += 40
    assert set(model.predict(scraped)["status"][[0, 1, 3, 4, 5]]) == {"uncertain"}
    each, means = model.predict(clear), model.predict(scraped, per_source=True)
    assert means["estimate"][:2].tolist() == pytest.approx(
        [each["estimate"][2], each["estimate"][3:6].mean()]
    )
    assert means["status"][:2].tolist() == [each["status"][2], "uncertain"]


def test_a_scrapers_readings_do_not_train(make_readings):
    readings, assays = make_readings(recordings=20)
    readings.loc[::3, ["flags", "grey_mean"]] = "passing_object", 250
    record = frothscope.train(readings, labels=assays, target="ash_pct", **QUICK).record
    assert (record.label_count, record.row_count) == (20, 40)

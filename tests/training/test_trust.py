"""An estimate is `good` only where it can be acted on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import frothscope
from frothscope import InputError
from frothscope.models import METHODS, PAPER_RECIPES

QUICK = {"method": "elastic-net", "jobs": 1}
LIT = ["red_mean", "green_mean", "blue_mean", "intensity", "grey_mean", "grey_median"]


def coal(make_readings, seed, *, size_noise, lamp=1.0):
    """Return a campaign in which ash shows in brightness, and with some noise in bubble size."""
    readings, sheet = make_readings(recordings=25, seed=seed)
    rng = np.random.default_rng(seed)
    excess = rng.normal(0, 0.5, 25)
    sheet["ash_pct"] = 8 + excess + rng.normal(0, 0.05, 25)
    brightness = 60 * lamp * np.exp(0.2 * excess).repeat(3)
    readings[LIT] = brightness[:, None] + rng.normal(0, 0.3, (75, len(LIT)))
    readings["enclosing_diameter_px"] = (40 + 10 * excess + rng.normal(0, size_noise, 25)).repeat(3)
    readings["grey_variance"] = lamp**2 * rng.normal(900, 20, 25).repeat(3)
    return readings, sheet


@pytest.mark.parametrize(("size_noise", "brightness"), [(0.2, "left out"), (3, "used")])
def test_a_changed_lamp_gives_no_wrong_good_estimates(make_readings, size_noise, brightness):
    readings, sheet = coal(make_readings, 0, size_noise=size_noise)
    model = frothscope.train(readings, labels=sheet, target="ash_pct", **QUICK)
    assert model.record.choices["brightness"].startswith(brightness)
    for lamp in (1, 0.88, 1.12):
        readings, sheet = coal(make_readings, 1, size_noise=size_noise, lamp=lamp)
        found = model.predict(readings, per_source=True)
        good = found["status"] == "good"
        assert (good & ~sheet["ash_pct"].between(found["lower"], found["upper"])).sum() <= 5
        assert good.sum() >= 20 or (lamp != 1 and brightness == "used")


def test_inputs_that_are_each_in_range_must_also_agree():
    rng = np.random.default_rng(0)
    air = rng.uniform(200, 300, 60)
    table = pd.DataFrame({"air": air, "valve": air / 5 + rng.normal(0, 0.3, 60)})
    model = frothscope.train(table.assign(ash=air / 30), target="ash", **QUICK)
    found = model.predict(pd.DataFrame({"air": [220, 220], "valve": [44, 56]}))
    assert found["status"].tolist() == ["good", "uncertain"]
    assert "the other inputs suggest" in found["reason"][1]


@pytest.mark.parametrize(("offset", "sign"), [(0, 1), (100, -1)])
def test_an_impossible_estimate_is_not_good(offset, sign):
    dose = np.linspace(0.1, 10, 30)[np.random.default_rng(0).permutation(30)]
    table = pd.DataFrame({"dose": dose, "ash_pct": offset + sign * dose})
    table["ash_pct"] += np.random.default_rng(0).uniform(-0.09, 0.09, 30)
    found = frothscope.train(table, target="ash_pct", **QUICK).predict(
        pd.DataFrame({"dose": [-1, 0.01, 5]})
    )
    assert found["status"].tolist() == ["uncertain", "good", "good"]
    assert "impossible" in found["reason"][0]
    assert 0 <= found["lower"][1] < found["upper"][1] <= 100


def test_process_values_expire(make_readings):
    readings, _ = make_readings(recordings=48, per_recording=1)
    times = pd.date_range("2026-01-01", periods=48, freq="h")
    readings["timestamp"] = times.map(pd.Timestamp.isoformat)
    air = np.random.default_rng(0).normal(250, 9, 48)
    sheet = pd.DataFrame({"taken": times, "air": air, "ash": air / 30})
    model = frothscope.train(readings, labels=sheet, target="ash", inputs="air", **QUICK)
    assert (model.predict(readings, labels=sheet)["status"] == "good").mean() > 0.9
    found = model.predict(readings, labels=sheet[:1])
    assert found["status"].tolist() == ["good"] * 2 + ["uncertain"] * 46
    assert found["reason"][2].startswith("the last value of air is over 1.5 h old")


def test_timed_concentrates_have_no_one_ash_per_video(make_readings):
    readings, _ = make_readings(recordings=12, per_recording=3)
    readings["bubble_count"] += 20 * readings["time_s"]
    sheet = pd.DataFrame({"video": readings["source"], "start_s": readings["time_s"]})
    sheet = sheet.assign(end_s=sheet["start_s"] + 1, ash=readings["bubble_count"] / 10)
    model = frothscope.train(readings, labels=sheet, target="ash", **QUICK)
    assert set(model.predict(readings)["status"]) == {"good"}
    whole = model.predict(readings, per_source=True)
    assert set(whole["status"]) == {"uncertain"}
    assert "parts of recordings" in whole["reason"][0]


def test_baselines_show_what_the_camera_adds(make_readings):
    readings, sheet = make_readings(recordings=40)
    sheet["dose"] = np.random.default_rng(1).normal(size=40)
    sheet["ash_pct"] += 0.25 * sheet["dose"]
    model = frothscope.train(readings[:90], labels=sheet, target="ash_pct", inputs="dose", **QUICK)
    for record in (model.record, model.validate(readings[90:], labels=sheet).record):
        nothing, single, process = (scores["rmse"] for scores in record.baselines.values())
        assert list(record.baselines)[1:] == ["best single input", "process inputs alone"]
        assert 2 * record.validation["rmse"] < single < nothing
        assert 2 * record.validation["rmse"] < process
    assert model.record.choices["best_single_input"] == "grey_mean"
    assert model.record.effects["grey_mean"] > 0 > model.record.effects["bubble_count"]


def test_whatever_is_left_out_is_counted():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 4)), columns=["air", "pH", "young", "ash"])
    table["when"] = pd.date_range("2026-01-01", periods=60, freq="h")
    table.loc[:39, "young"] = table.loc[[5, 6], ["air", "pH"]] = np.nan
    table.loc[[20, 30, 40], "when"] = pd.NaT
    table["dead"] = np.nan
    notes = frothscope.train(table, target="ash", time="when", **QUICK).record.notes
    for words in ("3 labels have no time", "2 labelled rows", "young, dead.", "Inputs: air, pH."):
        assert words in " ".join(notes)


@settings(max_examples=40)
@given(
    count=st.integers(4, 40),
    method=st.sampled_from([method for method in METHODS if method not in PAPER_RECIPES]),
    columns=st.lists(
        st.sampled_from(["plain", "constant", "coarse", "gaps", "twin"]), min_size=1, max_size=4
    ),
    target=st.sampled_from(["plain", "constant", "coarse", "gaps", "class"]),
    times=st.sampled_from(["none", "dated", "series", "delayed"]),
    seed=st.integers(0, 999),
)
def test_any_small_table_gives_finite_estimates_or_our_own_error(
    count, method, columns, target, times, seed
):
    rng = np.random.default_rng(seed)
    shared = rng.normal(8, 1, count)
    makers = {
        "plain": lambda: rng.normal(8, 1, count),
        "constant": lambda: np.full(count, 7.3),
        "coarse": lambda: rng.normal(8, 1, count).round(),
        "gaps": lambda: np.where(rng.random(count) < 0.25, np.nan, rng.normal(8, 1, count)),
        "twin": lambda: shared,
        "class": lambda: rng.choice([*"abc"], count),
    }
    table = pd.DataFrame({f"x{i}": makers[kind]() for i, kind in enumerate(columns)})
    table["y"] = makers[target]()
    if times != "none":
        table["when"] = pd.date_range("2026-01-01", periods=count, freq="h")
    options = {"series": {"time": "when"}, "delayed": {"time": "when", "assay_delay": "1h"}}
    try:
        model = frothscope.train(
            table, target="y", method=method, folds=3, jobs=1, **options.get(times, {})
        )
    except InputError:
        return
    found = model.predict(table)
    assert np.isfinite(model.record.estimates).all()
    assert np.isfinite(found[found["status"] != "bad"].select_dtypes("number")).all(axis=None)
    assert (found["status"] != "bad").any()


@pytest.mark.parametrize("seed", range(8))
def test_twelve_ordinary_labels_train(make_readings, seed):
    readings, sheet = make_readings(recordings=12, per_recording=4, seed=seed, recipe="default")
    sheet["ash_pct"] = sheet["ash_pct"].round(2)
    options = {"labels": sheet, "target": "ash_pct", "method": "gaussian-process", "jobs": 1}
    assert np.isfinite(frothscope.train(readings, **options).predict(readings)["estimate"]).all()

import numpy as np
import pytest

import frothscope


def conditions(make_readings, *, signal):
    readings, sheet = make_readings(recordings=24, recipe="default")
    sheet["state"] = ["Normal", "viscous"] * 12
    is_viscous = readings["source"].isin(sheet["video"][1::2])
    for column, shift in signal.items():
        readings.loc[is_viscous, column] += shift
    return readings, sheet


def test_a_dimmed_lamp_changes_nothing_where_texture_suffices(make_readings):
    readings, sheet = conditions(make_readings, signal={"grey_mean": -60, "texture_entropy": 25})
    sheet.loc[0, "state"] = " normal "
    model = frothscope.train(readings, labels=sheet, target="state", method="elastic-net", jobs=1)
    assert model.sensors[0].classes == ("Normal", "viscous")
    assert model.record.choices["brightness"] == "left out"
    lit, dimmed = (
        model.predict(readings),
        model.predict(readings.assign(grey_mean=readings["grey_mean"] - 60)),
    )
    assert dimmed["estimate"].tolist() == lit["estimate"].tolist()
    assert dimmed["status"].tolist() == lit["status"].tolist()
    np.testing.assert_allclose(lit["p_Normal"] + lit["p_viscous"], 1)
    assert lit["p_viscous"].max() < 0.9999


def test_brightness_is_kept_where_it_is_the_signal(make_readings):
    readings, sheet = conditions(make_readings, signal={"grey_mean": -60})
    record = frothscope.train(
        readings, labels=sheet, target="state", method="elastic-net", jobs=1
    ).record
    assert record.choices["brightness"] == "used"
    assert record.validation["accuracy"] == 1


def test_a_class_seen_once_does_not_break_validation(make_readings):
    readings, sheet = conditions(make_readings, signal={"texture_entropy": 40})
    sheet.loc[0, "state"] = "sunken"
    model = frothscope.train(
        readings,
        labels=sheet,
        target="state",
        method=["pso-rvfln", "trees"],
        budget="quick",
        folds=2,
        jobs=1,
    )
    assert model.predict(readings).filter(like="p_").shape[1] == 3
    assert 0.5 < model.record.validation["accuracy"] <= 23 / 24


def test_published_condition_features_reach_the_stated_accuracy(shared_data):
    folder = shared_data / "condition-features"
    model = frothscope.train(folder / "train.csv", target="condition", folds=2)
    assert model.validate(folder / "test.csv").record.validation["accuracy"] == pytest.approx(
        0.95, abs=0.03
    )

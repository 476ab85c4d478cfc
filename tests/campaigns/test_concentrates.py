import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope.core import InputError


@pytest.fixture(scope="module")
def batch(make_readings):
    """Tests whose froth and ash change every 4 s, their sheet, and a model of it."""
    readings, _ = make_readings(recordings=8, per_recording=12)
    part = readings["time_s"] // 4
    readings["grey_mean"] += 10 * part
    sheet = readings.groupby(["source", part])["grey_mean"].mean().reset_index()
    sheet = pd.DataFrame(
        {
            "video": sheet["source"],
            "start_s": 4 * sheet["time_s"],
            "end_s": 4 * sheet["time_s"] + 4,
            "mass_g": 30 - 10 * sheet["time_s"],
            "ash_pct": sheet["grey_mean"] / 8,
        }
    )
    return (
        readings,
        sheet,
        frothscope.train(readings, labels=sheet, target="ash_pct", method="elastic-net"),
    )


def test_each_concentrate_has_its_estimate_and_the_cumulative_grade(batch, run, tmp_path):
    readings, sheet, model = batch
    model.save(tmp_path / "m.froth")
    readings.to_csv(tmp_path / "r.csv", index=False)
    sheet.drop(columns="ash_pct")[::-1].to_csv(tmp_path / "s.csv", index=False)
    files = [tmp_path / "m.froth", tmp_path / "r.csv", "--labels", tmp_path / "s.csv"]
    assert run("predict", *files, "--per-label", "-o", tmp_path / "e.csv")[0] == 0
    estimates = pd.read_csv(tmp_path / "e.csv")[::-1].reset_index(drop=True)

    each = model.predict(readings)["estimate"].to_numpy().reshape(-1, 4).mean(axis=1)
    assert estimates["estimate"].tolist() == pytest.approx(each)
    assert estimates["estimate"].tolist() == pytest.approx(sheet["ash_pct"], abs=0.2)
    first, second, third = each[:3]
    expected = [
        first,
        (30 * first + 20 * second) / 50,
        (30 * first + 20 * second + 10 * third) / 60,
    ]
    assert estimates["cumulative_estimate"][:3].tolist() == pytest.approx(expected)
    assert (estimates["cumulative_lower"] < estimates["cumulative_estimate"]).all()


def test_no_cumulative_grade_follows_a_concentrate_that_is_unknown(batch):
    readings, sheet, model = batch
    readings, sheet = readings[:36].copy(), sheet[:10].copy()
    readings.loc[4:7, "flags"] = "dark"
    sheet.loc[4, "mass_g"] = np.nan
    sheet.loc[8, "end_s"] = 60
    estimates = model.predict(readings, labels=sheet, per_label=True)
    assert estimates["estimate"].isna().tolist() == [i in (1, 9) for i in range(10)]
    unknown = [i in (1, 2, 4, 5, 9) for i in range(10)]
    assert estimates["cumulative_estimate"].isna().tolist() == unknown
    assert (estimates["cumulative_status"] == "bad").tolist() == unknown
    assert estimates.loc[8, ["status", "cumulative_status"]].tolist() == ["uncertain"] * 2
    assert "of its time" in estimates.loc[8, "reason"]
    assert estimates.loc[9, ["status", "reason"]].tolist() == ["bad", "no readings"]


def test_two_columns_of_masses_need_a_choice(batch):
    readings, sheet, model = batch
    sheet = sheet.assign(**{"Weight (%)": 1})
    with pytest.raises(InputError, match="could hold the masses"):
        model.predict(readings, labels=sheet, per_label=True)
    estimates = model.predict(readings, labels=sheet, per_label=True, mass="weight (%)")
    assert estimates["cumulative_estimate"][2] == pytest.approx(estimates["estimate"][:3].mean())


def test_a_concentrate_is_not_skipped_in_silence(batch):
    readings, sheet, model = batch
    sheet = sheet[:6].drop(index=1).reset_index(drop=True)
    sheet.loc[0, "end_s"] = 2
    sheet.loc[3, "start_s"] = np.nan
    estimates = model.predict(readings[:24], labels=sheet, per_label=True)
    assert estimates["cumulative_status"].tolist() == ["good", "uncertain", "good", "bad", "bad"]

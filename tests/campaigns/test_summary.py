import numpy as np
import pandas as pd
import pytest
from scipy import stats

import frothscope
from frothscope.campaigns import guess_roles
from frothscope.campaigns._ranking import rank_by_correlation
from frothscope.tables import read_table


def test_each_recording_has_its_median_spread_and_usable_count(make_readings):
    readings, _ = make_readings(recordings=2, per_recording=8)
    readings.loc[:7, "grey_mean"] = [1, 2, 3, 4, 5, 900, 900, np.nan]
    readings.loc[:7, "hue_deg"] = [357, 359, 1, 3, 5, 180, 180, np.nan]
    readings.loc[[5, 6], "flags"] = ["dark", "passing_object"]
    readings.loc[8:, "flags"] = "frozen"
    first, second = frothscope.summarize(readings).to_dict("records")
    assert (first["grey_mean"], first["grey_mean_spread"], first["grey_mean_count"]) == (3, 2, 5)
    assert (first["hue_deg"], first["hue_deg_spread"]) == pytest.approx((1, 4))
    assert (first["readings"], first["flags"]) == (8, "dark (1), passing_object (1)")
    assert np.isnan(second["grey_mean"])
    assert (second["grey_mean_count"], second["reason"]) == (0, "no usable reading")


def test_each_row_of_a_sheet_keeps_its_place_and_its_cells(make_readings):
    readings, _ = make_readings(recordings=2, per_recording=6)
    sheet = pd.DataFrame(
        {
            "video": ["test01", "lost", "test00", "test01"],
            "start_s": [3, 0, 0, 0],
            "end_s": [6, 3, 6, 3],
            "Grey_mean": ["7,5", "8", "9", "10"],
        }
    )
    summary = frothscope.summarize(readings, labels=sheet)
    grey = readings["grey_mean"]
    expected = [grey[9:].median(), np.nan, grey[:6].median(), grey[6:9].median()]
    assert summary["source"].tolist() == ["test01.mp4", "lost", "test00.mp4", "test01.mp4"]
    assert summary["grey_mean"].tolist() == pytest.approx(expected, nan_ok=True)
    assert summary["Grey_mean (sheet)"].tolist() == [7.5, 8, 9, 10]
    assert summary["reason"].tolist() == ["", "no readings", "", ""]


def test_a_recording_that_fails_keeps_its_row(lab, run, tmp_path):
    (broken := tmp_path / "broken.mp4").write_bytes(b"no video")
    assert run("summarize", lab / "test0.mp4", broken, "-o", tmp_path / "s.csv")[0] == 1
    summary = pd.read_csv(tmp_path / "s.csv", index_col="source")
    readings = frothscope.analyze(lab / "test0.mp4")
    assert summary.loc["test0.mp4", "d32_px"] == pytest.approx(readings["d32_px"].median())
    assert summary.loc["broken.mp4", "readings"] == 0
    assert summary.loc["broken.mp4", "reason"]


def test_a_froth_quantity_can_be_advised_on(make_readings):
    readings, sheet = make_readings(recordings=9)
    sheet["frother"] = np.arange(9)
    readings["speed_px_s"] = np.repeat(50 - (sheet["frother"] - 5) ** 2, 3).to_numpy()
    summary = frothscope.summarize(readings, labels=sheet)
    best = frothscope.advise(summary, vary="frother", maximise="speed_px_s").best
    assert best["frother"] == pytest.approx(5, abs=0.2)


def test_the_ranking_is_spearmans_and_rarely_finds_a_link_in_noise():
    rng, tests = np.random.default_rng(0), pd.Series(range(25))
    false_alarms = 0
    for _ in range(40):
        values, ash = pd.DataFrame(rng.normal(size=(25, 30))), pd.Series(rng.normal(size=25))
        false_alarms += rank_by_correlation(values, ash, tests)["beyond_chance"].any()
    assert false_alarms <= 4
    values[17] = rng.normal(-ash, 0.4)
    ranking = rank_by_correlation(values, ash, tests)
    assert (ranking.index[0], ranking["beyond_chance"].iloc[0]) == (17, True)
    assert ranking.loc[17, "correlation"] == pytest.approx(stats.spearmanr(values[17], ash)[0])

    thrice = [pd.concat([part] * 3, ignore_index=True) for part in (values, ash, tests)]
    pd.testing.assert_frame_equal(rank_by_correlation(*thrice), ranking)


def test_doses_and_assays_are_told_apart():
    sheet = pd.DataFrame(
        {
            "Test No": range(9),
            "A": [1, 2, 3] * 3,
            "Collector (g/t)": np.linspace(80, 160, 9),
            "mass_g": np.linspace(20, 30, 9),
            "Ash (%)": [7, 8, 9] * 3,
            "Yield": np.linspace(60, 70, 9),
        }
    )
    roles = guess_roles(read_table(sheet))
    assert (roles.doses, roles.assays) == (("A", "Collector (g/t)"), ("Ash (%)", "Yield"))
    assert guess_roles(read_table(sheet), targets=["a"]).doses == ("Collector (g/t)",)

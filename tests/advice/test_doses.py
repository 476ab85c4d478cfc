from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import frothscope
from frothscope.advice import Limit
from frothscope.core import InputError

QUESTION = {"vary": "frother,collector", "maximise": "mass", "limit": "ash<=8"}


def truth(frother, collector):
    f, c = (frother - 40) / 10, (collector - 130) / 20
    return 8 + 0.6 * c - 0.3 * f + 0.2 * c * f, 70 + 5 * c + 2 * f - 2 * c**2 - 3 * f**2


def campaign(doses=None, seed=0):
    grid = product(np.linspace(30, 50, 5), np.linspace(110, 150, 5))
    sheet = pd.DataFrame(list(grid if doses is None else doses), columns=["frother", "collector"])
    ash, mass = truth(sheet["frother"], sheet["collector"])
    rng = np.random.default_rng(seed)
    return sheet.assign(ash=rng.normal(ash, 0.1).round(2), mass=rng.normal(mass, 1).round(1))


def best_of(sheet, **changes):
    return frothscope.advise(sheet, **QUESTION | {"next_tests": 0} | changes).best


def test_the_advice_keeps_the_limit_and_loses_little():
    ash, mass = truth(*np.meshgrid(np.linspace(30, 50, 200), np.linspace(110, 150, 200)))
    advised = pd.DataFrame([best_of(campaign(seed=seed)) for seed in range(6)])
    true_ash, true_mass = truth(advised["frother"], advised["collector"])
    assert (advised["status"] == "good").all()
    assert (advised["p_within_limits"] >= 0.9).all()
    assert (true_ash <= 8).sum() >= 5
    assert (mass[ash <= 8].max() - true_mass).mean() < 1
    assert true_mass.between(advised["mass_lower"], advised["mass_upper"]).sum() >= 4


def test_the_command_writes_the_table_and_the_page(run, tmp_path):
    sheet = campaign().set_axis(["Frother, µL", "Collector, µL", "Ash, %", "Yield"], axis=1)
    sheet.to_csv(tmp_path / "tests.csv", sep=";", decimal=",", index=False)
    question = [
        "--vary",
        "Frother, µL,Collector, µL",
        "--maximise",
        "yield",
        "--limit",
        "Ash, % ≤ 8,0",
    ]
    status, _, messages = run("advise", tmp_path / "tests.csv", *question, "-o", tmp_path / "a.csv")
    table, expected = pd.read_csv(tmp_path / "a.csv"), best_of(campaign())
    assert status == 0
    assert list(table) == [
        "kind", "Frother, µL", "Collector, µL", "Yield", "Yield_lower", "Yield_upper",
        "Ash, %", "Ash, %_lower", "Ash, %_upper", "p_within_limits", "status", "reason",
    ]  # fmt: skip
    assert table["kind"].tolist() == ["best", "next", "next", "next"]
    assert table.iloc[0, 1:3].tolist() == [expected["frother"], expected["collector"]]
    assert not table.iloc[1:, 1:3].duplicated().any()
    assert table["Frother, µL"].between(30, 50).all()
    assert table["Collector, µL"].between(110, 150).all()
    assert f"Use Frother, µL = {expected['frother']:g}" in messages

    assert run("advise", tmp_path / "tests.csv", *question, "-o", tmp_path / "a.html")[0] == 0
    assert "The trade-off" in (tmp_path / "a.html").read_text("utf-8")


def test_the_trade_off_passes_through_the_advice():
    advice = frothscope.advise(campaign(), **QUESTION, next_tests=0)
    front = advice.trade_off(advice.goal.limits[0])
    assert front["limit"].is_monotonic_increasing
    assert front["mass"].is_monotonic_increasing
    assert front["mass"][front["limit"] <= 8].max() == pytest.approx(advice.best["mass"], abs=0.05)


def test_a_limit_that_nothing_keeps_gives_no_doses(tmp_path):
    advice = frothscope.advise(campaign(), **QUESTION | {"limit": "ash<=6"})
    assert advice.best["status"] == "bad"
    assert advice.best[["frother", "collector", "ash"]].isna().all()
    assert "no setting in the tested range keeps ash ≤ 6" in advice.best["reason"]
    frothscope.report(advice, tmp_path / "a.html")
    assert "No settings can be advised" in (tmp_path / "a.html").read_text("utf-8")


def test_noise_gives_no_doses():
    rng = np.random.default_rng(1)
    best = best_of(campaign().assign(ash=rng.normal(7.5, 0.3, 25), mass=rng.normal(70, 2, 25)))
    assert best["status"] == "bad"
    assert "explain nothing of mass or ash" in best["reason"]


def test_settings_that_moved_together_stay_together_until_a_test_parts_them(tmp_path):
    frother = np.linspace(30, 50, 12)
    advice = frothscope.advise(campaign(zip(frother, 2 * frother + 50, strict=True)), **QUESTION)
    assert advice.best["status"] == "uncertain"
    assert "frother and collector were only varied together" in advice.best["reason"]
    off_line = (advice.table["collector"] - 2 * advice.table["frother"] - 50).abs()
    assert off_line[0] < 0.3
    assert off_line[1] > 15
    frothscope.report(advice, tmp_path / "a.html")


def test_an_untested_corner_is_not_advised():
    sheet = campaign().query("(frother - 40) / 10 + (collector - 130) / 20 <= 0")
    best = best_of(sheet, limit=[])
    assert (best["frother"] - 40) / 10 + (best["collector"] - 130) / 20 <= 0.02


def test_a_slip_of_the_decimal_point_is_named_and_left_out():
    sheet = campaign()
    sheet.loc[7, "ash"] *= 10
    best, clean = best_of(sheet), best_of(campaign())
    assert best["status"] == "uncertain"
    assert "row 8 is left out: its ash" in best["reason"]
    assert best["mass"] == pytest.approx(clean["mass"], abs=0.5)


def test_an_assay_copied_beside_each_video_counts_once():
    copied = pd.concat([campaign()] * 3, ignore_index=True)
    pd.testing.assert_series_equal(best_of(copied), best_of(campaign()))


def test_a_setting_may_be_the_cost_and_may_have_a_limit():
    best = best_of(
        campaign(), maximise=None, minimise="collector", limit=["mass>=68", "frother<=40"]
    )
    assert best["frother"] <= 40
    assert 68 <= truth(best["frother"], best["collector"])[1] < 69.5


@pytest.mark.parametrize("count", [1, 6])
def test_one_to_six_settings(count, tmp_path):
    rng, names = np.random.default_rng(0), list("abcdef"[:count])
    sheet = pd.DataFrame(rng.uniform(0, 10, (10 + 5 * count, count)), columns=names)
    sheet["grade"] = rng.normal(20 - 0.3 * (sheet["a"] - 6) ** 2, 0.2)
    advice = frothscope.advise(sheet, vary=names, maximise="grade")
    assert advice.best["a"] == pytest.approx(6, abs=0.7)
    assert (advice.table[names] >= sheet[names].min()).all(axis=None)
    assert (advice.table[names] <= sheet[names].max()).all(axis=None)
    frothscope.report(advice, tmp_path / "a.html")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("ash<=8", Limit("ash", most=8)),
        (" Ash (%) < 8,5 % ", Limit("Ash (%)", most=8.5)),
        ("8>=ash", Limit("ash", most=8)),
        ("d80 ≥ -1e-2", Limit("d80", least=-0.01)),
        ("7.5<=ash<=8", Limit("ash", 7.5, 8)),
        ("<75 µm >= 60", Limit("<75 µm", least=60)),
    ],
)
def test_limits_as_people_type_them(text, limit):
    assert Limit.parse(text) == limit


@pytest.mark.parametrize(
    ("sheet", "changes", "words"),
    [
        (campaign(), {"limit": "ash"}, "put it in quotes"),
        (campaign(), {"limit": ["ash<=7", "ash>=8"]}, "no room"),
        (campaign(), {"limit": "mass<=1,200"}, "thousands or decimals"),
        (campaign(), {"minimise": "ash"}, "Only one column"),
        (campaign().assign(frother=40), {}, "the same 'frother'"),
        (campaign()[::12], {}, "4 are needed"),
        (campaign(np.random.default_rng(0).uniform(30, 50, (501, 2))), {}, "500 is the most"),
        (
            pd.concat([campaign(seed=s).assign(start_s=s, end_s=s + 1) for s in (0, 1)]),
            {},
            "timed concentrates",
        ),
    ],
)
def test_questions_without_an_answer_are_refused(sheet, changes, words):
    with pytest.raises(InputError, match=words):
        best_of(sheet, **changes)


@settings(max_examples=10)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1, 2.5, 1e4, np.nan])] * 4), min_size=6, max_size=14)
)
def test_any_small_sheet_gives_advice_in_its_range_or_a_plain_refusal(rows):
    sheet = pd.DataFrame(rows, columns=["frother", "collector", "ash", "mass"])
    try:
        table = frothscope.advise(sheet, **QUESTION, next_tests=1).table
    except InputError:
        return
    given_rows = table[table["status"] != "bad"]
    assert np.isfinite(given_rows.select_dtypes(float)).all(axis=None)
    assert given_rows["frother"].between(sheet["frother"].min(), sheet["frother"].max()).all()


def test_the_advice_stays_where_every_result_is_known():
    sheet = campaign()
    sheet.loc[sheet["collector"] > 130, "ash"] = np.nan
    assert best_of(sheet, limit="ash<=10")["collector"] == 130


def test_doses_in_a_geometric_series():
    doses = np.array([1, 3, 10, 30, 100, 300, 1000])
    ash = 6 + 1.5 * np.log10(doses) + [0.05, -0.05, 0, 0.05, 0, -0.05, 0]
    best = best_of(pd.DataFrame({"dose": doses, "ash": ash, "mass": 9 * ash}), vary="dose")
    assert best["status"] == "good"
    assert 14 < best["dose"] <= 10 ** (2 / 1.5)


def test_a_limit_in_per_cent_on_fractions_is_not_good():
    sheet = campaign()
    best = best_of(sheet.assign(ash=sheet["ash"] / 100), limit="ash<=8%")
    assert best["status"] == "uncertain"
    assert "another unit" in best["reason"]

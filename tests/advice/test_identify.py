import math
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import frothscope
from frothscope.advice.dynamics import ResponseFile, Signal, _identify
from frothscope.advice.dynamics._air import air_curve
from frothscope.advice.dynamics._disturbance import Disturbance
from frothscope.advice.dynamics._record import without_stops
from frothscope.cli import main

GAIN, DELAY_S, LAG_S, STEP_S = 0.04, 900, 1200, 300


def plant(seed=0, *, rows=1200, feedback=0.0, proportional=0.0, steps=8.0, drift=0.03):
    """Ash that answers to collector, which an integrator may move too. Frother does nothing."""
    rng = np.random.default_rng(seed)
    collector, frother = np.repeat(rng.normal(size=(2, rows // 40)) * [[steps], [3]], 40, axis=1)
    ash = signal.lfilter([drift], [1, -0.99], rng.normal(size=rows)) + rng.normal(0, 0.04, rows)
    kept, state, total = math.exp(-STEP_S / LAG_S), 0.0, 0.0
    for row in range(rows):
        ash[row] += GAIN * state
        total += feedback * ash[row] / GAIN
        collector[row] -= total + proportional * ash[row] / GAIN
        state = kept * state + (1 - kept) * collector[max(row - DELAY_S // STEP_S, 0)]
    times = pd.date_range("2026-03-01", periods=rows, freq=f"{STEP_S}s")
    return pd.DataFrame(
        {"time": times, "collector": 120 + collector, "frother": 30 + frother, "ash_pct": 8 + ash}
    )


def effects(data, vary="collector", target="ash_pct", **options):
    return frothscope.identify(data, vary=vary, target=target, **options).response.effect


def test_the_lag_is_that_of_a_linear_system():
    times_s, values = np.arange(0.0, 6000, 60), np.repeat([0.0, 2, -1, 5], 25)
    _, expected, _ = signal.lsim(([1], [400, 1]), values, times_s, interp=False)
    assert Signal(times_s, values).changes().lagged(times_s + 130, 130, 400) == pytest.approx(
        expected
    )


def test_prediction_errors_are_those_of_the_whole_covariance():
    rng = np.random.default_rng(0)
    times_s, values = np.sort(rng.uniform(0, 5000, 60)), rng.normal(size=60)
    apart = np.abs(times_s[:, None] - times_s)
    covariance = 5 * np.exp(-apart / 500) - 0.7 * np.exp(-apart / 100) + 0.2 * np.eye(60)
    covariance += 2 * np.exp(-apart / 2100) * np.cos(2 * np.pi * apart / 700)
    found = Disturbance(np.log([100, 4, 0.3, 0.2, 2, 700, 3]), times_s)
    assert found.errors(values) == pytest.approx(
        np.linalg.solve(np.linalg.cholesky(covariance), values)
    )
    assert found.log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_feedback_hides_the_gain_from_regression_but_not_from_identify():
    table = plant(feedback=0.08, drift=0.05)
    assert np.polyfit(table["collector"], table["ash_pct"], 1)[0] < 0.3 * GAIN
    collector, frother = effects(table, "collector,frother")
    assert collector.status == "good"
    assert collector.gain == pytest.approx(GAIN, rel=0.15)
    assert collector.delay_s + collector.time_constant_s == pytest.approx(DELAY_S + LAG_S, rel=0.2)
    assert frother.status == "uncertain"
    assert "Step test: switch frother between" in frother.reason


def test_averaging_a_long_record_does_not_let_quick_feedback_turn_the_gain_round(monkeypatch):
    monkeypatch.setattr(_identify, "_MOST_ROWS", 1000)
    table = plant(rows=4000, feedback=0.05, proportional=0.5)
    [effect] = effects(table)
    assert effect.status == "good" and effect.gain == pytest.approx(GAIN, rel=0.25)


def test_a_regular_step_test_is_not_taken_for_a_controller():
    table = plant(rows=1200, steps=0)[::4].copy()
    table["collector"] = np.resize([110.0] * 3 + [130.0] * 3, 300)
    table["ash_pct"] += GAIN * (table["collector"].shift().bfill() - 120)
    [effect] = effects(table)
    assert effect.status == "good" and effect.gain == pytest.approx(GAIN, rel=0.1)


def test_what_the_record_cannot_show_is_uncertain_with_the_cause():
    [alone] = effects(plant(feedback=0.08, steps=0, rows=600))
    assert "only moved in answer" in alone.reason
    table = plant(rows=400).assign(level=50.0, twin=lambda rows: rows["collector"] / 4)
    collector, twin, level = effects(table, "collector,twin,level")
    assert "moved together with twin" in collector.reason
    assert "never moved" in level.reason and math.isnan(level.gain)
    assert {alone.status, collector.status, twin.status, level.status} == {"uncertain"}


def test_two_hourly_assays_held_by_a_historian_with_a_typo_and_a_gap():
    table = plant(rows=7200, drift=0.008)
    table["ash_pct"] = table["ash_pct"].where(table.index % 24 == 0)
    table.loc[2400, "ash_pct"] *= 10
    table = table.ffill().drop(range(4000, 4600)).sample(frac=1, random_state=0)
    found = frothscope.identify(table, vary="collector", target="ash_pct")
    [effect] = found.response.effect
    assert effect.status == "good" and effect.gain == pytest.approx(GAIN, rel=0.15)
    assert "1 values of ash_pct are lone spikes" in " ".join(found.notes)


@pytest.mark.parametrize(("vary", "ash"), [("collector", 0), ("collector,frother", [2, 3] * 20)])
def test_a_stop_of_the_plant_is_no_move(vary, ash):
    table = plant(rows=800)
    table.loc[300:339, ["collector", "frother"]] = 0
    table.loc[300:339, "ash_pct"] = ash
    found = frothscope.identify(table, vary=vary, target="ash_pct")
    effect = found.response.effect[0]
    assert effect.status == "good" and effect.gain == pytest.approx(GAIN, rel=0.15)
    assert found.settings["collector"].values.min() > 80
    assert "just after a stop" in " ".join(found.notes)


def test_a_short_time_without_a_reagent_is_no_stop():
    times_s = np.arange(100.0) * 600
    target = Signal(times_s, np.random.default_rng(0).normal(8, 0.1, 100))
    dose = Signal(times_s, np.repeat([50.0, 50, 0, 50, 50], 20))
    kept, settings = without_stops(target, {"dose": dose})
    assert len(kept) == 100 and (settings["dose"].values == dose.values).all()


def test_rows_that_are_means_answer_to_their_own_settings(caplog):
    means = plant(rows=14400, drift=0.008).resample("8h", on="time").mean().reset_index()
    means["collector"] += np.repeat(np.random.default_rng(1).normal(0, 8, 50), 3)
    rest = plant(rows=14400, drift=0.008, steps=0).resample("8h", on="time").mean()["ash_pct"]
    means["ash_pct"] = rest.to_numpy() + GAIN * (means["collector"] - 120)
    assert effects(means)[0].status == "uncertain" and "within one row" in caplog.text
    [effect] = effects(means, same_row=True)
    assert effect.status == "good" and effect.gain == pytest.approx(GAIN, rel=0.1)


def test_a_trial_by_shifts_may_be_typed_as_on_and_off():
    rng = np.random.default_rng(0)
    is_on = rng.random(80) < 0.5
    table = pd.DataFrame({"time": pd.date_range("2026-03-01", periods=80, freq="12h")})
    table["reagent"] = np.where(is_on, "On", "off")
    table["recovery"] = 85 + 2 * is_on + rng.normal(0, 0.3, 80).cumsum() + rng.normal(0, 0.3, 80)
    [effect] = effects(table, "reagent", "recovery")
    assert effect.status == "good" and effect.gain == pytest.approx(2, rel=0.2)


def test_air_recovery_has_a_peak_and_so_no_one_gain():
    table = plant(rows=600).rename(columns={"frother": "air_rate_m3_h"})
    table["air_rate_m3_h"] = np.repeat(np.resize([300.0, 450, 400, 350, 550, 500], 15), 40)
    bend = ((table["air_rate_m3_h"].shift().bfill() - 440) / 100) ** 2
    table["air_recovery_pct"] = 30 - 4 * bend + np.random.default_rng(0).normal(0, 0.5, 600)
    found = frothscope.identify(table, vary="air_rate_m3_h", target="air_recovery_pct")
    assert found.air.peak[1] == pytest.approx(440, abs=5)
    assert "changes sign" in found.response.effect[0].reason
    rising = table[table["air_rate_m3_h"] < 420]
    assert frothscope.identify(rising, vary="collector", target="ash_pct").air.peak is None


def air_trial(rates, seed=0):
    """Frother is cut as the air goes up. It, and the feed of each step, scale the recovery."""
    rng = np.random.default_rng(seed)
    frother = 30 * 400 / rates * rng.normal(1, 0.08, len(rates))
    recovery = 30 * np.exp(-(((rates - 440) / 230) ** 2)) * (frother / 30) ** 0.5
    steps = {"air_rate_m3_h": rates, "frother": frother}
    steps["air_recovery_pct"] = recovery * rng.normal(1, 0.02, len(rates))
    table = pd.DataFrame(steps).loc[np.repeat(range(len(rates)), 20)].reset_index(drop=True)
    table["air_recovery_pct"] *= rng.normal(1, 0.02, len(table))
    return table.assign(time_s=300.0 * table.index, ash_pct=rng.normal(8, 0.1, len(table)))


def test_the_interval_of_the_air_peak_allows_for_other_settings_and_few_steps():
    holds = []
    for seed in range(60):
        table = air_trial(np.random.default_rng([seed, 1]).uniform(280, 580, 10), seed)
        signals = {name: Signal.of(table["time_s"].values, table[name].values) for name in table}
        settings = {name: signals[name] for name in ("air_rate_m3_h", "frother")}
        if peak := air_curve("air_rate_m3_h", settings, signals["air_recovery_pct"]).peak:
            holds.append(peak[0] <= 440 <= peak[2])
    assert len(holds) >= 30 and np.mean(holds) >= 0.8


@pytest.mark.parametrize(
    ("rates", "changes", "reason"),
    [
        ([350, 450] * 3, {}, "three clearly different values of air_rate_m3_h"),
        ([350, 400, 450, 500], {}, "5 steps of air_rate_m3_h, as other settings moved too"),
        ([350, 450], {"air_recovery_pct": np.nan}, "a value of 'air_recovery_pct'"),
    ],
)
def test_a_missing_air_curve_has_its_reason(rates, changes, reason):
    table = air_trial(np.array(rates, float)).assign(**changes)
    found = frothscope.identify(table, vary="frother", target="ash_pct", time="time_s")
    assert found.air is None and reason in repr(found)


def test_the_command_joins_tables_by_their_own_times(tmp_path, capsys):
    table = plant(rows=800)
    tags, assays, output = (tmp_path / name for name in ("tags.csv", "lab.csv", "response.toml"))
    table.drop(columns="ash_pct").to_csv(tags, index=False, sep=";", decimal=",")
    table[["time", "ash_pct"]][::2].rename(columns={"time": "sampled"}).to_csv(assays, index=False)
    command = ["identify", str(tags), str(assays), "--time", "time", "--target", "ASH_pct"]
    page = tmp_path / "response.html"
    assert main([*command, "--vary", "collector", "-o", str(output), "--report", str(page)]) == 0
    assert "collector: gain 0.0" in capsys.readouterr().err
    [effect] = tomllib.loads(output.read_text())["effect"]
    assert effect["gain_lower"] < effect["gain"] == pytest.approx(GAIN, rel=0.15)
    assert ResponseFile.from_toml(output).target == "ash_pct"
    assert "Step responses" in page.read_text()


def test_a_froth_quantity_is_never_a_cause():
    with pytest.raises(frothscope.InputError, match="d32_mm is an effect of the settings"):
        effects(plant(rows=80).assign(d32_mm=np.arange(80)), "collector,d32_mm")


@pytest.mark.parametrize("seed", range(6))
def test_short_odd_records_give_effects_or_our_own_error(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(15, 60))
    table = pd.DataFrame(
        rng.integers(0, 3, (rows, 3)) * 10.0 ** rng.integers(-6, 7), columns=[*"aby"]
    )
    table = table.mask(rng.random(table.shape) < 0.1).assign(t_s=rng.exponential(60, rows).cumsum())
    try:
        found = effects(table, "a,b", "y", time="t_s")
    except frothscope.InputError as error:
        assert "at least 20" in str(error)
    else:
        assert [effect.status for effect in found] == ["uncertain"] * 2


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ("gain = 0", "other than 0"),
        ("gain = nan", "other than 0"),
        ("gain = 0.04\ngain_lower = -0.01", "must hold its gain and not 0"),
        ("gain = 0,04", "with a point"),
        ("gian = 0.04\ngain = 1", "Did you mean 'gain'"),
    ],
)
def test_a_typed_response_file_is_checked(tmp_path, typed, fault):
    path = tmp_path / "response.toml"
    text = 'target = "ash"\n[[effect]]\ninput = "a"\ndelay_s = 0\ntime_constant_s = 60\n'
    path.write_text(f"{text}gain = 2")
    assert ResponseFile.from_toml(path).effect[0].status == "good"
    path.write_text(text + typed)
    with pytest.raises(frothscope.InputError, match=fault):
        ResponseFile.from_toml(path)


def test_a_stored_response_file_of_format_1_opens():
    stored = ResponseFile.from_toml(Path(__file__).parents[1] / "stored" / "response-1.toml")
    assert [effect.status for effect in stored.effect] == ["good", "good", "uncertain"]
    assert (stored.effect[0].gain, stored.effect[0].delay_s) == (0.03339, 82.7)

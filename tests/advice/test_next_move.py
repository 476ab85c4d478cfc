import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frothscope.advice.dynamics import Adviser, ResponseFile, SettingLimits, Signal
from frothscope.simulate import SimulatedCell

TIMES_S = np.arange(0.0, 20_000, 60)
LIMITS = SettingLimits(least=80, most=160, step=5)


def adviser(*others, gain=0.04, limits=LIMITS, **more_limits):
    timing = {"delay_s": 900, "time_constant_s": 1200}
    effects = [timing | one for one in ({"input": "collector", "gain": gain}, *others)]
    response = ResponseFile(target="ash_pct", effect=effects)
    return Adviser(response, (7.8, 8.2), {"collector": limits, **more_limits})


def steady(value):
    return Signal(TIMES_S, np.full(len(TIMES_S), float(value)))


@pytest.mark.parametrize(
    ("ash", "now", "advised", "words"),
    [
        (8.15, 120, 120, "No move is needed"),
        (8.9, 120, 115, "ash_pct averages 8.90, above 7.8 to 8.2. Lower collector from 120 to 115"),
        (7.78, 120, 123.8, "Raise collector"),
        (8.9, 82, 80, "Lower"),
        (8.9, 80, 80, "can go no further"),
        (8.0, 162, 160, "Lower"),
        (8.9, 0, None, "far outside its limits"),
    ],
)
def test_the_move_is_the_least_within_the_limits(ash, now, advised, words):
    move = adviser().next_move(steady(ash), {"collector": steady(now)})
    assert move.settings.get("collector") == advised
    assert words in move.reason


def test_a_move_on_its_way_is_not_advised_again():
    collector = Signal(np.array([0, TIMES_S[-1] - 300]), np.array([120.0, 115]))
    move = adviser().next_move(steady(8.3), {"collector": collector})
    assert move.settings == {"collector": 115}
    assert "Moves already made will bring it to 8.10" in move.reason


@pytest.mark.parametrize(
    ("stopped_s", "ago_s", "advised"), [(7200, 300, None), (7200, 9000, 120), (2, 300, 120)]
)
def test_a_start_after_a_stop_is_no_move_to_be_undone(stopped_s, ago_s, advised):
    started_s = TIMES_S[-1] - ago_s
    collector = Signal(np.array([0, started_s - stopped_s, started_s]), np.array([120.0, 0, 120]))
    move = adviser().next_move(steady(8), {"collector": collector})
    assert move.settings.get("collector") == advised


def test_a_measured_disturbance_is_met_before_it_shows():
    feed = Signal(np.array([0, TIMES_S[-1]]), np.array([500.0, 550]))
    inputs = {"collector": steady(120), "feed": feed}
    move = adviser({"input": "feed", "gain": 0.01}).next_move(steady(8), inputs)
    assert move.settings == {"collector": 115}


def test_a_second_setting_moves_only_if_needed_and_never_on_an_uncertain_effect():
    air, inputs = {"input": "air", "gain": -0.01}, {"collector": steady(120), "air": steady(100)}
    assert adviser(air, air=LIMITS).next_move(steady(8.3), inputs).moved == ("collector",)
    assert adviser(air, air=LIMITS).next_move(steady(9), inputs).settings["air"] == 105
    doubted = adviser(air | {"status": "uncertain"}, air=LIMITS)
    assert doubted.next_move(steady(9), inputs).settings == {"collector": 115}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.floats(5, 11), st.floats(76, 164), st.floats(0.01, 40), st.floats(1e-3, 10), st.booleans()
)
def test_no_advice_breaks_a_limit_or_goes_the_wrong_way(ash, now, step, gain, is_negative):
    gain = -gain if is_negative else gain
    advising = adviser(gain=gain, limits=SettingLimits(least=80, most=160, step=step))
    for value in advising.next_move(steady(ash), {"collector": steady(now)}).settings.values():
        assert 80 <= value <= 160 and abs(value - now) <= step + 1e-9
        if 80 <= now <= 160:
            assert abs(ash + gain * (value - now) - 8) <= abs(ash - 8) + 1e-9


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_the_simulated_cell_is_held_even_with_a_wrong_gain(factor):
    advising, runs = adviser(gain=0.04 * factor), []
    for follows in (False, True):
        cell, rows = SimulatedCell(1), []
        while cell.time_s < 5 * 86_400:
            rows.append((cell.time_s, cell.froth.ash_pct, cell.settings["collector_g_t"]))
            if follows:
                times_s, ash, collector = np.array(rows[-30:]).T.copy()
                move = advising.next_move(
                    Signal(times_s, ash), {"collector": Signal(times_s, collector)}
                )
                cell.set("collector_g_t", move.settings["collector"])
            cell.advance(600)
        runs.append(np.array(rows)[:, 1] - 8)
    assert np.mean(runs[1] ** 2) < 0.5 * np.mean(runs[0] ** 2)
    assert np.abs(runs[1]).max() < np.abs(runs[0]).max()

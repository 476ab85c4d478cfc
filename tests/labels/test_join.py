import datetime

import numpy as np
import pandas as pd
import pytest

from frothscope import InputError, labels
from frothscope.labels import JoinRule
from frothscope.tables import read_table


def joined(readings, sheet, column="ash", **rule):
    """Return each reading's value, or None, and the notes."""
    table = read_table(pd.DataFrame(readings))
    samples = labels.join(table, read_table(pd.DataFrame(sheet)), JoinRule(**rule), skip=[column])
    values = np.append(labels.sample_numbers(samples, column), np.nan)[samples.of_row]
    return [None if np.isnan(v) else v for v in values], labels.without_partner(table, samples)


def at(*clocks, zone=""):
    return {"source": "cell.mp4", "timestamp": [f"2026-03-01T{clock}{zone}" for clock in clocks]}


@pytest.mark.parametrize(
    "cell", ["007.mp4", "007", " 007.MP4 ", "7", r"C:\Users\lab\007.mp4", "day 1/007.mp4"]
)
def test_a_recording_is_found_however_it_is_written(cell):
    values, _ = joined({"source": ["007.mp4", "070.mp4"]}, {"ash": [8.1], "test": [cell]})
    assert values == [8.1, None]


@pytest.mark.parametrize("cell", ["Test 1", "test1", "TEST-01", "Test_001"])
def test_a_numbered_test_is_found_however_it_is_padded(cell):
    sources = ["test01.mp4", "test10.mp4", "test0.1.mp4"]
    values, _ = joined({"source": sources}, {"ash": [8.1], "test": [cell]})
    assert values == [8.1, None, None]


def test_padding_never_joins_different_numbers():
    sources = ["dose1.05.mp4", "run1-1.mp4", "a1.mp4", "a01.mp4"]
    sheet = {"ash": [1, 2, 3], "test": ["dose 1.5", "run 11", "a01"]}
    assert joined({"source": sources}, sheet)[0] == [None, None, None, 3]
    with pytest.raises(InputError, match=r"could be a1\.mp4 or a01\.mp4"):
        joined({"source": sources}, {"ash": [1], "test": ["A 1"]})


def test_repeats_are_averaged_and_the_unpartnered_are_named():
    values, notes = joined(
        {"source": ["a.mp4", "b.mp4"]}, {"video": ["a", "a", "c"], "ash": [8, 9, 7]}
    )
    assert values == [8.5, None]
    assert notes == [
        "No readings for the table row 3.",
        "No recording is named c.",
        "No label for b.mp4.",
    ]


def test_a_row_counter_does_not_pose_as_the_names():
    readings = {"source": ["1.mp4", "2.mp4", "3.mp4", "4.mp4"]}
    sheet = {"no": [1, 2, 3, 4], "video": ["4.mp4", "3.mp4", "2.mp4", "lost"], "ash": [4, 3, 2, 1]}
    assert joined(readings, sheet)[0] == [None, 2, 3, 4]
    with pytest.raises(InputError, match="`key`"):
        joined(readings, sheet | {"video": [4, 3, 2, 9]})

    readings["timestamp"] = [f"2026-03-01 1{hour}:00" for hour in range(4)]
    dated = {"no": [1, 2, 3, 4], "taken": readings["timestamp"], "ash": [4, 3, 2, 1]}
    assert "The numbers in 'no' are taken" in joined(readings, dated)[1][0]
    dated["taken"] = dated["taken"][::-1]
    with pytest.raises(InputError, match="`key` or `time`"):
        joined(readings, dated)
    assert joined(readings, dated, time="taken")[0] == [1, 2, 3, 4]


@pytest.mark.parametrize("time", [None, "Date", "Time"])
@pytest.mark.parametrize("clocks", [["8:00 AM", "4:00 PM"], [datetime.time(8), datetime.time(16)]])
def test_date_and_time_of_day_may_stand_apart(time, clocks):
    sheet = {"Date": ["2026-03-01"] * 2, "Time": clocks, "ash": [1, 2]}
    readings = at("00:00:00", "08:01:00", "16:01:00")
    assert joined(readings, sheet, time=time)[0] == [None, 1, 2]


def test_times_that_never_meet_are_shown():
    notes = joined(at("08:00:00"), {"taken": ["2026-03-01 16:00"], "ash": [1]})[1]
    assert "2026-03-01 08:00 and the samples from 2026-03-01 16:00" in notes[-1]


def test_namesakes_are_told_apart_by_their_folders():
    readings = {"source": ["mon/t.mp4", "tue/t.mp4"]}
    assert joined(readings, {"video": [r"D:\x\tue\t.mp4", "mon/t"], "ash": [2, 1]})[0] == [1, 2]
    with pytest.raises(InputError, match=r"could be mon/t\.mp4 or tue/t\.mp4"):
        joined(readings, {"video": ["t.mp4"], "ash": [1]})
    with pytest.raises(InputError, match="named in two folders"):
        joined({"source": ["t.mp4"]}, {"video": ["mon/t.mp4", "tue/t.mp4"], "ash": [1, 2]})


def test_two_columns_that_could_be_the_names_need_a_key():
    readings, sheet = {"source": ["1.mp4", "2.mp4"]}, {"run": [1, 2], "test": [2, 1], "ash": [5, 6]}
    with pytest.raises(InputError, match="`key`"):
        joined(readings, sheet)
    assert joined(readings, sheet, key="test")[0] == [6, 5]


def test_grab_samples_composites_and_lag():
    readings = at("07:20:00", "07:55:00", "08:05:00", "09:00:00", "09:59:00")
    sheet = {"taken": ["2026-03-01 08:00", "2026-03-01 10:00"], "ash": [1, 2]}
    assert joined(readings, sheet)[0] == [None, 1, 1, None, 2]
    assert joined(readings, sheet, time="taken", sample_window_s=7200)[0] == [1, 1, 2, 2, 2]
    assert joined(readings, sheet, time="taken", lag_s=2400)[0] == [1, None, None, None, None]


def test_a_zone_is_asked_for_and_never_guessed():
    readings, sheet = (
        at("00:00:00", "08:00:00", zone="Z"),
        {"taken": ["2026-03-01 08:00"], "ash": [1]},
    )
    with pytest.raises(InputError, match="`time_zone`"):
        joined(readings, sheet)
    assert joined(readings, sheet, time_zone="Australia/Perth")[0] == [1, None]


def test_intervals_within_a_recording_and_by_the_clock():
    readings = at("08:00:00", "08:00:10", "08:00:20") | {"time_s": [0, 10, 20]}
    within = {"video": "cell.mp4", "start_s": [0, 15], "end_s": [10, 30], "ash": [1, 2]}
    assert joined(readings, within)[0] == [1, None, 2]
    clocked = {"start": ["2026-03-01 08:00:05"], "end": ["2026-03-01 09:00:00"], "ash": [3]}
    assert joined(readings, clocked)[0] == [None, 3, 3]
    with pytest.raises(InputError, match="overlaps"):
        joined(readings, within | {"end_s": [25, 30]})


def test_a_repeat_is_of_the_value_before_it_in_time():
    held = labels.repeats_last(
        np.array([2.0, 1.0, np.nan, 1.0 + 1e-14, 1.0]), np.array([3.0, 0, 1, 2, 4])
    )
    assert held.tolist() == [False, False, False, True, False]


@pytest.mark.parametrize(
    ("values", "expected"),
    [(["a", "b"], True), ([1, 2, 3] * 3, True), ([7, 8, 9] * 3, False), ([0.5, 1.5] * 4, False)],
)
def test_codes_are_classes_and_rounded_assays_are_not(values, expected):
    assert labels.holds_classes(read_table(pd.DataFrame({"x": values})), "x") is expected


@pytest.mark.parametrize("text", ["1h 30min", "1,5h", "1.5 hours", "90 MIN", "1h30m", "5400s"])
def test_durations(text):
    assert labels.duration_s(text, "lag") == 5400


@pytest.mark.parametrize("text", ["2", "", "1h30", "1:30h", "-1h", "1,500s", "2 months", "h"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(InputError, match=r"not a duration.*`lag`"):
        labels.duration_s(text, "lag")

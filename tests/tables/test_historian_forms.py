"""Qualities, times for each tag and times of day, as the makers of historians write them."""

import numpy as np
import pytest

from frothscope.core import InputError
from frothscope.tables import read_moments, read_table

T0, T1, T2 = (f"2026-03-14 {hour:02}:00" for hour in (8, 9, 10))


@pytest.fixture
def read(tmp_path):
    def table(*lines, wanted=("air", "ash")):
        (path := tmp_path / "export.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_table(path, wanted=wanted)

    return table


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Name,Timestamp,Value,Good", "True", "False"),
        ("Tag,Time,Value,Quality", "TRUE", "FALSE"),
        ("tag,time,value,status,questionable", "0,False", "0,True"),
        ("VarName,TimeString,VarValue,Validity", "1", "0"),
        ("Tagname,Time,Value,Status", "", "E"),
        ("Tag,Time,Value,Quality,OPCQuality", "0,192", "1,24"),
        ("", "Good", "Bad"),
    ],
)
def test_a_value_of_bad_quality_is_missing(read, header, good, bad):
    rows = [("air", T0, 250, good), ("ash", T0, 8, good), ("air", T1, 0, bad), ("ash", T1, 9, good)]
    table = read(header, *(",".join(map(str, row)) for row in rows))
    np.testing.assert_array_equal(table.number_block(["air", "ash"]), [[250, 8], [np.nan, 9]])


def test_qualities_beside_each_tag_count_but_a_class_does_not(read):
    rows = [f"{T0},250,Good,8,Good", f"{T1},0,Bad,9,Good"]
    table = read("Time,air,air quality,ash,ash quality", *rows)
    np.testing.assert_array_equal(table.number_block(["air", "ash"]), [[250, 8], [np.nan, 9]])
    assert read("Time,air,froth quality,ash,status", *rows).numbers("air").tolist() == [250, 0]


@pytest.mark.parametrize(
    "lines",
    [
        ["Time1,air,Time2,ash", f"{T0},250,{T0},8", f"{T1},251,{T2},9"],
        ["ts_air,air,ts_ash,ash", f"{T0},250,{T0},8", f"{T1},251,{T2},9"],
        ["No,Time,air,Time,ash", f"1,{T0},250,{T0},8", f"2,{T1},251,{T2},9"],
        ["Time,air,level,Time,ash", f"{T0},250,40,{T0},8", f"{T1},251,41,{T2},9"],
        [
            "Date,Time,air,Date,Time,ash",
            "2026-03-14,08:00,250,2026-03-14,08:00,8",
            "2026-03-14,09:00,251,2026-03-14,10:00,9",
        ],
        ["air,,,ash,", "Time,Value,,Time,Value", f"{T0},250,,{T0},8", f"{T1},251,,{T2},9"],
    ],
)
def test_each_tag_keeps_its_own_times(read, lines):
    table = read(*lines)
    assert table.times("time").dt.hour.tolist() == [8, 9, 10]
    expected = [[250, 8], [251, np.nan], [np.nan, 9]]
    np.testing.assert_array_equal(table.number_block(["air", "ash"]), expected)


@pytest.mark.parametrize("clocks", [("0600 hrs", "1430h"), ("060000", "143000")])
def test_times_of_day_without_a_colon(read, clocks):
    table = read("Date,Time,ash", *(f"2026-03-14,{clock},8" for clock in clocks), wanted=["ash"])
    assert read_moments(table, "Date").times.dt.strftime("%H:%M").tolist() == ["06:00", "14:30"]


@pytest.mark.parametrize("clock", ["1460", "6.5", "06:00-08:00"])
def test_an_unreadable_time_of_day_is_not_midnight(read, clock):
    table = read("Date,Time,ash", "2026-03-14,0600,8", f"2026-03-15,{clock},9", wanted=["ash"])
    with pytest.raises(InputError, match=f"row 3.*{clock}"):
        read_moments(table, "Date")


@pytest.mark.parametrize("cell", ["[-11059] No Good Data For Calculation", "-1.#IND", "-9999.999"])
def test_faults_with_digits_are_missing(read, cell):
    table = read("video,ash", "a,8.1", f"b,{cell}", "c,8.2", wanted=["ash"])
    np.testing.assert_array_equal(table.numbers("ash"), [8.1, np.nan, 8.2])


def test_a_row_of_names_with_units_gives_only_the_units(read):
    table = read("Date,Feed,,Conc,", ",Cu %,Fe %,Cu %,Fe %", f"{T0},1,5,25,28", f"{T1},2,6,26,29")
    assert table.unit("Conc Cu %") == "%"

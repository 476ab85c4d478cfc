import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import InputError
from frothscope.tables import fold, read_table


def column_of(*cells, **options):
    return read_table(pd.DataFrame({"x": pd.Series(cells, dtype=object)}), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (
            ["8.5 %", "9%", "\u22121", "+2", "1E-3", ".5", "８．５"],
            [8.5, 9, -1, 2, 0.001, 0.5, 8.5],
        ),
        (["8,5", "9,125", "1.234,5", "1 234,5"], [8.5, 9.125, 1234.5, 1234.5]),
        (["1,234", "987.5", "1'234.5", "1,23,456"], [1234, 987.5, 1234.5, 123456]),
        (["1.234", "987,5"], [1234, 987.5]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["8.5", "9,5", 7.125], [8.5, 9.5, 7.125]),
        (["1", "", "n/a", "-", "#DIV/0!", "NaN", None], [1, *[np.nan] * 6]),
        (["<0.01", "> 90", "≤0,2"], [0.005, 90, 0.1]),
    ],
)
def test_numbers(cells, values):
    assert column_of(*cells).kind("x") == "number"
    np.testing.assert_array_equal(column_of(*cells).numbers("x"), values)


def test_limits_are_noted_once(caplog):
    table = column_of("<0.01", "1")
    table.number_block(["x", "x"])
    assert caplog.text.count("x/2") == 1


@pytest.mark.parametrize("typo", ["8.5.1", "8..5", "8 5", "about 8", "8-9", "8.o", "1e999", "0x1F"])
def test_a_typo_is_named(typo):
    table = column_of("8.5", "9.5", typo, "7")
    assert table.kind("x") == "number"
    with pytest.raises(InputError, match=f"row 3, column 'x': '{typo}' is not a"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x,y\n1.234,2\n", 1.234),
        ('x,y\n1.234,"1,2"\n', 1.234),
        ('x,y\n"1,234",2.5\n', 1234),
        ("x;y\n1,234;2\n", 1.234),
        ("x;y\n1.234;2,5\n", 1234),
        ("x;y\n1.234;2.5\n", 1.234),
        ("x;y\n1.234;2\n", None),
        ('x,y\n"1,234",2\n', None),
        ("x\ty\n1,234\t2\n", None),
        ('x,y\n"1,234",2\n1.5,2\n', None),
    ],
)
def test_the_sheet_settles_the_decimal_sign_or_we_ask(tmp_path, text, value):
    (path := tmp_path / "a.csv").write_text(text)
    if value:
        assert read_table(path).numbers("x")[0] == value
        return
    with pytest.raises(InputError, match=r"row 2.*may be 1\.234 or 1234.*`decimal`"):
        read_table(path).numbers("x")
    assert {read_table(path, decimal=sign).numbers("x")[0] for sign in ".,"} == {1.234, 1234}


def test_the_decimal_option_leaves_sure_columns_alone():
    assert column_of("1.234", "0.5", decimal=",").numbers("x").tolist() == [1.234, 0.5]


def is_no_code(whole):
    return not re.match("99|3276|65535", str(abs(whole)))


@given(
    st.lists(st.integers(-(10**9), 10**9).filter(is_no_code), min_size=1, max_size=8),
    st.integers(0, 4),
    st.sampled_from([".,", ",.", ", ", ".'", ",\u00a0"]),
)
def test_grouped_numbers(wholes, places, signs):
    values = [whole / 10**places for whole in wholes]
    cells = [f"{value:,.{places}f}".translate(str.maketrans(".,", signs)) for value in values]
    assert column_of(*cells, decimal=signs[0]).numbers("x").tolist() == values


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=6),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S",
            "%Y/%m/%d %H:%M:%S",
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%Y %I:%M:%S %p",
            "%d.%m.%Y, %H.%M.%S",
            "%d %B %Y %H:%M:%S",
            "%a, %b %d, %Y %I:%M:%S %p",
            "%Y%m%d_%H%M%S",
        ]
    ),
)
def test_times_are_right_or_we_ask(times, form):
    times = [time.replace(microsecond=0) for time in times]
    cells = [time.strftime(form) for time in times]
    in_doubt = all(t.day <= 12 for t in times) and any(t.day != t.month for t in times)
    if form[2] == "/" and form[1] != "Y" and in_doubt:
        with pytest.raises(InputError, match="`day_first`"):
            column_of(*cells).times("x")
    else:
        assert column_of(*cells).times("x").tolist() == times
    assert column_of(*cells, day_first=form[1] == "d").times("x").tolist() == times


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024年3月5日 下午2:30", datetime(2024, 3, 5, 14, 30)),
        ("2024年3月5日14时30分", datetime(2024, 3, 5, 14, 30)),
        ("2024-03-05 24:00", datetime(2024, 3, 6)),
        ("2024-03-05 14:30:00,25", datetime(2024, 3, 5, 14, 30, 0, 250_000)),
        (45356.25, datetime(2024, 3, 5, 6)),
        (20240305, datetime(2024, 3, 5)),
        (1709647200, datetime(2024, 3, 5, 14, tzinfo=UTC)),
        ("2024-03-05 22:00 +0800", datetime(2024, 3, 5, 14, tzinfo=UTC)),
        ("5 March 2024 14:00 UTC", datetime(2024, 3, 5, 14, tzinfo=UTC)),
    ],
)
def test_time_forms(cell, time):
    first, empty = column_of(cell, "n/a").times("x")
    assert first == time
    assert empty is pd.NaT


def test_summer_time_offsets_are_kept_apart():
    times = column_of("2024-10-27T02:30+02:00", "2024-10-27T02:30+01:00").times("x")
    assert times[1] - times[0] == pd.Timedelta(hours=1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 3.*another order"),
        (["2024-01-01T08:00Z", "2024-01-01T09:00"], "row 2.*no time zone"),
        (["24/03/15", "24/03/16"], "year first"),
        (["08:00"], "not a date"),
        (["March 2024"], "not a date"),
        (["2024-02-30"], "not a date"),
        (["2024-03-05 14:00 CST"], "not a date"),
        ([12], "not a date"),
    ],
)
def test_doubtful_times_are_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        column_of(*cells).times("x")


@given(st.lists(st.text("0123456789.,-/: eTmar%<+年", max_size=20) | st.text(), max_size=4))
def test_any_cells_end_in_values_or_our_own_error(cells):
    table = column_of(*cells)
    assert table.kind("x") in ("number", "time", "text", "empty")
    for read in (table.text, table.numbers, table.times):
        try:
            assert len(read("x")) == len(cells)
        except InputError as error:
            assert "row" in str(error)


def test_finding_columns():
    table = read_table(pd.DataFrame([[1, 2, 3, 4]], columns=["Ash  (%) ", "Cu", "Cu", "feed rate"]))
    assert table.find("ASH （%）") == "Ash (%)"
    assert table.has(" Feed Rate")
    assert not table.has("zinc")
    for name, message in [
        ("ash", r"Did you mean 'Ash \(%\)'"),
        ("fed_rate", "Did you mean 'feed rate'"),
        ("zinc", "It has 'Ash"),
        ("cu", "several columns"),
    ]:
        with pytest.raises(InputError, match=message):
            table.find(name)


def test_fold():
    assert fold(" Zelle\u00a0 SU\u0308D\u200b") == fold("zelle süd")
    assert fold("a 1") != fold("a1")

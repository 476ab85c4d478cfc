"""Each layout of one historian's data gives the plain table's values."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import InputError
from frothscope.tables import read_moments, read_table

TIMES = pd.date_range("2026-03-14", periods=6, freq="2h")
PLAIN = pd.DataFrame(
    {
        "time": TIMES,
        "air": [250.5, 251.25, 249.0, 260.5, 255.0, 252.75],
        "ph": [9.8, 9.7, 9.9, 10.1, 9.6, 9.75],
        "silica": [3.1, 3.2, 2.9, 3.6, 3.3, 3.05],
    }
)
LONG = PLAIN.melt("time", var_name="tag")


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    """Save rows, or a DataFrame under its header, and read them."""

    def read(rows, **options):
        if isinstance(rows, pd.DataFrame):
            rows = [list(rows.columns), *rows.to_numpy(object).tolist()]
        path = tmp_path / f"a.{request.param}"
        write = pd.DataFrame.to_csv if request.param == "csv" else pd.DataFrame.to_excel
        write(pd.DataFrame(rows, dtype=object), path, index=False, header=False)
        return read_table(path, **options)

    return read


def assert_plain(table, names=("air", "ph", "silica")):
    assert read_moments(table, table.columns[0]).times.tolist() == TIMES.tolist()
    np.testing.assert_array_equal(table.number_block(names), PLAIN.iloc[:, 1:])


def column_of(*cells):
    return read_table(pd.DataFrame({"x": pd.Series(cells, dtype=object)}))


def test_words_among_numbers_are_missing_and_counted(caplog):
    table = column_of(
        "Pt Created", "Pt Created", "Pt Created", "8,5", "I/O Timeout", "", "9", "Inf", "7"
    )
    assert table.kind("x") == "number"
    np.testing.assert_array_equal(
        table.numbers("x"), [*[np.nan] * 3, 8.5, np.nan, np.nan, 9, np.nan, 7]
    )
    assert "5 of 9 rows: 'Pt Created' (3), 'I/O Timeout' (1), 'Inf' (1)" in caplog.text


def test_words_alone_are_no_numbers():
    assert column_of(8.0, "pending", "pending").kind("x") == "number"
    assert column_of("wet", "dry", "dry", "3").kind("x") == "text"
    with pytest.raises(InputError, match="row 2, column 'x': 'wet' is not a number"):
        column_of("", "wet", "dry").numbers("x")


@pytest.mark.parametrize(
    ("others", "code", "is_missing"),
    [
        ([250, 260], -9999, True),
        ([250, 260], "-999,25", True),
        ([-450, -380], -999, True),
        ([250, 260], -8888, True),
        ([250, 260], -9998, True),
        ([2.5, 3.5], 999, True),
        ([2.5, 3.5], -99, True),
        ([250, 260], 3.4028235e38, True),
        ([250, 260], 65535, True),
        ([], -9999, True),
        ([], 999, False),
        ([300, 400], 999, False),
        ([9500, 10400], 9999, False),
        ([-120, -80], -99, False),
        ([2.5, 3.5], 99, False),
    ],
)
def test_codes_are_missing_unless_values_come_near_them(caplog, others, code, is_missing):
    *kept, last = column_of(*others, code).numbers("x")
    assert kept == others
    assert np.isnan(last) == is_missing == ("is missing in 1 of" in caplog.text)


LONG_FORMS = {
    "by tag": LONG,
    "newest first": LONG.sort_values("time", ascending=False),
    "historian's headers": LONG[["tag", "time", "value"]].set_axis(
        ["TagName", "DateTime", "Value"], axis=1
    ),
    "German": LONG.set_axis(["Zeit", "Bezeichnung", "Wert"], axis=1),
    "more columns": LONG.assign(Id=range(18), Quality=192, Server="north"),
    "date and time apart": LONG.assign(
        time=LONG.time.dt.date, clock=LONG.time.dt.strftime("%H:%M")
    ),
    "overlapping exports": pd.concat([LONG, LONG[3:9]]),
    "name written once": LONG.assign(tag=LONG.tag.mask(LONG.tag.duplicated())),
    "Excel's day numbers": LONG.assign(
        time=(LONG.time - datetime(1899, 12, 30)) / pd.Timedelta(days=1)
    ),
    "letter case": LONG.assign(tag=LONG.tag.mask(LONG.index == 3, "AIR")),
    "no header": LONG.to_numpy(object).tolist(),
}


@pytest.mark.parametrize("form", LONG_FORMS)
@pytest.mark.parametrize("wanted", [(), ("silica",)])
def test_long_form(saved, form, wanted):
    table = saved(LONG_FORMS[form], wanted=wanted)
    assert sorted(table.columns[1:]) == ["air", "ph", "silica"]
    assert_plain(table)


@pytest.mark.parametrize(
    ("good", "bad"),
    [("Good", "Bad"), ("GOOD", "Comm Fail"), (192, 0), (0, 1), ("", "Questionable")],
)
def test_a_value_of_bad_quality_is_missing(saved, good, bad):
    table = saved(
        LONG.assign(Status=[good, bad, *[good] * 16], Units=np.repeat(["m3/h", "", "%"], 6))
    )
    assert np.isnan(table.numbers("air")).tolist() == [False, True, *[False] * 4]
    assert list(map(table.unit, ["air", "ph", "silica"])) == ["m3/h", None, "%"]


def test_a_slip_in_long_form_is_named_by_its_own_row(saved):
    table = saved(LONG.astype(object).replace({10.1: "1o.1"}))
    with pytest.raises(InputError, match=r"row 11, column 'ph': '1o\.1'"):
        table.numbers("ph")


def test_long_form_keeps_streams_and_repeats_apart(saved):
    both = pd.concat([LONG.assign(stream="feed"), LONG.assign(stream="tails", value=1.0)])
    table = saved(both)
    assert table.text("stream").tolist() == ["feed", "tails"] * 6
    assert table.numbers("ph")[:2].tolist() == [9.8, 1]
    assert saved(pd.concat([LONG, LONG[:1].assign(value=7.0)])).numbers("air")[:2].tolist() == [
        250.5,
        7,
    ]


def test_a_laboratory_lists_each_analyte_of_each_sample(saved):
    rows = [
        [f"t{i}.mp4", name, i + more] for i in (1, 2) for name, more in (("Cu", 0.5), ("Fe", 9))
    ]
    table = saved([["video", "Analyte", "Result"], *rows])
    assert table.text("video").tolist() == ["t1.mp4", "t2.mp4"]
    assert table.number_block(["Cu", "Fe"]).tolist() == [[1.5, 10], [2.5, 11]]


def test_what_only_looks_long_stays_as_it_is(saved):
    assert saved(LONG, wanted=["value"]).columns == list(LONG)
    streams = LONG.set_axis(["time", "stream", "ash"], axis=1)
    assert saved(streams).columns == list(streams)
    lab = pd.DataFrame(
        {"sampled": TIMES, "ash": PLAIN.air, "reported": TIMES.shift(1), "s": PLAIN.ph}
    )
    assert saved(lab).columns == list(lab)


@pytest.mark.parametrize(
    "heading",
    [
        [["air time", "air value", "ph time", "ph value", "silica time", "silica value"]],
        [["Timestamp", "air", "Timestamp", "ph", "Timestamp", "silica"]],
        [[None, "air", None, "ph", None, "silica"]],
        [["air", None, "ph", None, "silica", None]],
        [["air", "Value", "ph", "Value", "silica", "Value"]],
        [["air", None, "ph", None, "silica", None], ["Time", "Value"] * 3],
    ],
)
def test_times_for_each_tag(saved, heading):
    parts = [
        PLAIN[["time", name]][::step] for name, step in (("air", 1), ("ph", -1), ("silica", 2))
    ]
    rows = pd.concat([part.reset_index(drop=True) for part in parts], axis=1).to_numpy(object)
    table = saved([*heading, *rows.tolist()])
    assert table.times("time").tolist() == TIMES.tolist()
    assert table.numbers("ph").tolist() == PLAIN.ph.tolist()
    np.testing.assert_array_equal(table.numbers("silica"), PLAIN.silica.mask(PLAIN.index % 2 == 1))


@given(st.lists(st.integers(0, 59), min_size=18, max_size=18))
def test_a_tag_holds_until_its_next_value_and_never_before_its_time(delays_s):
    late = LONG.assign(time=LONG.time + pd.to_timedelta(delays_s, "s")).drop(index=[2, 3])
    table = read_table(late)
    air = late[late.tag == "air"]
    expected = pd.merge_asof(
        table.times("time").to_frame().astype(air.time.dtype), air, tolerance=pd.Timedelta("3h")
    )
    np.testing.assert_array_equal(table.latest_numbers("air"), expected.value)
    assert np.isfinite(table.numbers("air")).sum() == 4


@pytest.mark.parametrize(
    ("heading", "names", "units"),
    [
        (
            [["Time", "Feed", None, "Conc"], [None, "Cu", "Fe", "Cu"]],
            ["Feed Cu", "Feed Fe", "Conc Cu"],
            None,
        ),
        (
            [[None, "Feed", None, "Conc"], ["Time", "Cu", "Fe", "Cu"]],
            ["Feed Cu", "Fe", "Conc Cu"],
            None,
        ),
        (
            [["Time", "Feed", "Feed", "Conc"], ["Time", "Cu", "S", "Cu"]],
            ["Feed Cu", "Feed S", "Conc Cu"],
            None,
        ),
        (
            [
                ["Week 12"],
                [],
                ["Time", "Feed", None, "Conc"],
                [None, "Cu", "Au", "Cu"],
                [None, "%", "g/t", "%"],
            ],
            ["Feed Cu", "Feed Au", "Conc Cu"],
            ["%", "g/t", "%"],
        ),
        (
            [["Time", "Cu", "Cu", "Fe"], [None, "%", "(g/t)", "%"]],
            ["Cu %", "Cu (g/t)", "Fe"],
            ["%", "g/t", "%"],
        ),
        (
            [
                [None, "FI101", "AI102", "AI900"],
                [None, "Air flow", "pH", "Silica"],
                [None, "m3/h", "pH", "%"],
            ],
            ["FI101", "AI102", "Silica"],
            ["m3/h", "pH", "%"],
        ),
        (
            [
                ["Tag", "FI101", "AI102", "AI900"],
                ["Units", "m3/h", "-", "%"],
                ["Description", "Air", "Pulp", "Silica"],
            ],
            ["Air", "AI102", "AI900"],
            ["m3/h", None, "%"],
        ),
        (
            [[None, "FI101", "AI102", "AI900"], ["Time", "Air", "Pulp", "Silica"]],
            ["FI101", "Pulp", "AI900"],
            None,
        ),
        ([], ["column 2", "column 3", "column 4"], None),
    ],
)
def test_headings(saved, heading, names, units):
    for wanted in ((), names[2:]):
        table = saved([*heading, *PLAIN.to_numpy(object).tolist()], wanted=wanted)
        assert_plain(table, names)
        assert list(map(table.unit, names)) == (units or [None] * 3)
        assert table.place(0).endswith(f"row {len(heading) + 1}")


def test_merged_header_cells(tmp_path):
    book = openpyxl.Workbook()
    heading = [["Time", "Feed", None, "Conc"], [None, "Cu", "Fe", "Cu"]]
    for row in (*heading, *PLAIN.to_numpy(object).tolist()):
        book.active.append(row)
    book.active.merge_cells("B1:C1")
    book.active.merge_cells("A1:A2")
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    assert table.columns == ["Time", "Feed Cu", "Feed Fe", "Conc Cu"]
    with pytest.raises(InputError, match="Name one of 'Feed Cu', 'Conc Cu'"):
        table.find("Cu")


@pytest.mark.parametrize(
    "rows",
    [
        [["a.mp4", 8.5], ["b.mp4", 9.5]],
        [["a.mp4", "wet"], ["b.mp4", "dry"], ["c.mp4", "fine"]],
        [[1, 8.5], [2, 9.5], [3, 7.5]],
        [[datetime(2026, 3, 14, 8), "Bad", 1.5], *[[datetime(2026, 3, 14, 9), 2.5, 2.5]] * 2],
    ],
)
def test_a_sheet_without_a_header_keeps_its_first_row(saved, caplog, rows):
    table = saved(rows)
    assert (len(table), table.columns[:2]) == (len(rows), ["column 1", "column 2"])
    assert "no header" in caplog.text


def test_a_first_row_of_state_words_is_data(saved):
    rows = PLAIN.astype(object)
    rows.iloc[0, 1:] = ["Bad", "I/O Timeout", "pending"]
    assert np.isnan(saved(rows).numbers("ph")).tolist() == [True, *[False] * 5]


def test_a_repeated_header_blocks_only_its_own_name(saved):
    table = saved(PLAIN.set_axis(["time", "Cu", "Cu", "silica"], axis=1))
    assert table.columns == ["time", "Cu (1)", "Cu (2)", "silica"]
    assert_plain(table, table.columns[1:])
    with pytest.raises(InputError, match="several columns named 'cu'"):
        table.find("cu")

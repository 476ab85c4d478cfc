import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import InputError
from frothscope.tables import check_table_path, read_table, write_table

SUFFIXES = ["csv", "parquet", "xlsx"]
NAMES = [
    "=1+1",
    "+a",
    "-b.mp4",
    "@c",
    "'=d",
    "'e",
    "{=f}",
    '="g"',
    "浮选.mp4",
    "пена",
    'a,"b"',
    "007",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_round_trip(tmp_path, suffix):
    times = pd.Series(pd.date_range("2024-03-01", periods=len(NAMES), freq="1500ms"))
    values = [np.nan, *np.arange(len(NAMES) - 1) * -0.25]
    frame = pd.DataFrame({"=名": NAMES, "x": values, "local": times, "flags": ""})
    frame["zoned"] = times.dt.tz_localize("Australia/Perth")
    write_table(frame, path := tmp_path / f"a.{suffix}")
    table = read_table(path)
    assert table.columns == list(frame)
    assert table.text("=名").tolist() == NAMES
    np.testing.assert_array_equal(table.numbers("x"), values)
    assert all(table.times(name).tolist() == frame[name].tolist() for name in ("local", "zoned"))
    assert table.kind("flags") == "empty"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_blocks_give_the_same_table_as_one_frame(tmp_path, suffix):
    frame = pd.DataFrame({"name": [None, "a", "=b", "пена"], "x": [1.0, np.nan, 2.5, 3.0]})
    write_table(frame, whole := tmp_path / f"whole.{suffix}")
    write_table((frame[i : i + 1] for i in range(4)), blocks := tmp_path / f"blocks.{suffix}")
    assert read_table(blocks).text("name").tolist() == ["", "a", "=b", "пена"]
    np.testing.assert_array_equal(read_table(blocks).numbers("x"), frame["x"])
    assert suffix != "csv" or blocks.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@given(
    st.lists(
        st.tuples(
            st.text("ab=+-@'\",;\t\n 浮я|", max_size=8).map(str.strip),
            st.floats(-98, 998) | st.just(np.nan),  # beyond lie the codes for "no value"
        ),
        max_size=8,
    )
)
def test_text_and_floats_come_back_exactly(tmp_path_factory, suffix, rows):
    frame = pd.DataFrame(rows, columns=["source", "x"]).assign(frame=range(len(rows)))
    write_table(frame, path := tmp_path_factory.mktemp("exact") / f"a.{suffix}")
    table = read_table(path)
    assert table.text("source").tolist() == [text for text, _ in rows]
    np.testing.assert_array_equal(table.numbers("x"), [value for _, value in rows])


def test_csv_suits_excel_and_pandas(tmp_path):
    write_table(pd.DataFrame({"source": NAMES, "x": -1.5, "y": np.nan}), path := tmp_path / "a.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfsource,x,y\n")
    assert list(pd.read_csv(path)) == ["source", "x", "y"]
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    assert all(name[0] not in "=+-@" and rest == ["-1.5", ""] for name, *rest in rows)


def test_xlsx_holds_no_formula(tmp_path):
    write_table(pd.DataFrame({"source": NAMES, "x": -1.5, "y": np.nan}), tmp_path / "a.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active)[1:]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(name, "s") for name in NAMES]
    assert {(row[1].value, row[2].value) for row in rows} == {(-1.5, None)}


@pytest.mark.parametrize("shape", [(1_048_576, 1), (1, 16_385)])
def test_excels_limits(tmp_path, shape):
    with pytest.raises(InputError, match=r"Excel holds.*\.parquet"):
        write_table(pd.DataFrame(np.zeros(shape)), tmp_path / "a.xlsx")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="characters"):
        write_table(pd.DataFrame({"note": ["x" * 40_000]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_paths(tmp_path):
    check_table_path(tmp_path / "new" / "a.CSV")
    (tmp_path / "b.csv").mkdir()
    for name, cause in [("a.xls", "must end in"), ("a", "must end in"), ("b.csv", "folder")]:
        with pytest.raises(InputError, match=cause):
            check_table_path(tmp_path / name)

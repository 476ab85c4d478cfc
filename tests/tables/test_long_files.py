"""A file that is read in many blocks gives what it would in one."""

import numpy as np
import pandas as pd
import pytest

from frothscope.core import InputError
from frothscope.tables import read_table, write_table
from frothscope.tables._csv import split, text

ROWS = 300


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(split, "_MOST_BYTES", 700)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 500)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    times = pd.date_range("2026-03-01", periods=ROWS, freq="5s", tz="Etc/GMT-8")
    return pd.DataFrame(
        {
            "time": times,
            "speed": rng.normal(size=ROWS),
            "size": np.where(rng.random(ROWS) < 0.1, np.nan, rng.random(ROWS)),
            "remark": rng.choice(["", "=fine", 'a "b", c', "two\nlines"], ROWS),
        }
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_cell_comes_back(tmp_path, frame, suffix):
    write_table(frame, path := tmp_path / f"a.{suffix}")
    table = read_table(path)
    np.testing.assert_array_equal(table.number_block(["speed", "size"]), frame[["speed", "size"]])
    assert table.text("remark").tolist() == frame["remark"].tolist()
    assert table.times("time").tolist() == frame["time"].tolist()
    assert table.times("time")[0].utcoffset() == pd.Timedelta("8h")
    assert list(map(float, table.text("speed"))) == frame["speed"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_oddities_far_down(tmp_path, frame, caplog, encoding, newline):
    header, *lines = frame.drop(columns="remark").to_csv(index=False).splitlines()
    lines[100] = lines[100].rpartition(",")[0]
    lines[150] = lines[150].rpartition(",")[0] + ",Störung"
    time, _, size = lines[200].split(",")
    lines[200] = f"{time},-9999.00,{size}"
    lines[250:250] = [""]
    path = tmp_path / "a.csv"
    path.write_bytes(newline.join(["Cell 1", "", header, *lines, "Total,1,2"]).encode(encoding))
    frame.loc[[100, 150], "size"] = frame.loc[200, "speed"] = np.nan
    table = read_table(path, encoding="cp1252")
    np.testing.assert_array_equal(table.number_block(["speed", "size"]), frame[["speed", "size"]])
    assert table.place(250) == "a.csv row 255"
    assert "'Störung' (1)" in caplog.text
    assert "'-9999.00' (1)" in caplog.text


@pytest.mark.parametrize(
    ("cell", "message"), [("1,2", "row 202 has 4 cells"), ('"1', "row 202 opens a quotation")]
)
def test_a_fault_far_down_is_placed(tmp_path, frame, cell, message):
    lines = frame.drop(columns="remark").to_csv(index=False).splitlines()
    lines[201] = f"{lines[201].rpartition(',')[0]},{cell}"
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=message):
        read_table(path)


def test_text_is_never_taken_from_a_file_that_was_replaced(tmp_path, frame):
    write_table(frame, path := tmp_path / "a.csv")
    table = read_table(path)
    write_table(frame[::-1], path)
    np.testing.assert_array_equal(table.numbers("speed"), frame["speed"])
    with pytest.raises(InputError, match="changed while it was read"):
        table.text("speed")


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-29T01:30:00.000+01:00", "", "2026-03-29T03:30:00.000+02:00"],
        ["2026-03-01 08:00", "2026-03-02", "2026-03-02T09:30:15.25"],
        ["2026-03-01T08:00Z", "2026-03-01T09:00:30Z"],
        ["2026-03-01T08:00:00.123456789-03:30", "2026-03-01T09:00:00-03:30"],
    ],
)
def test_a_column_of_iso_times_reads_as_it_would_beside_a_marker(cells):
    plain, marked = (read_table(pd.DataFrame({"t": [*cells, end]})) for end in ("", "n/a"))
    pd.testing.assert_series_equal(plain.times("t"), marked.times("t"))

"""Each way to save one assay sheet gives the clean sheet's values."""

import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import InputError
from frothscope.tables import fold, is_table, read_table

HEADER = ["video", "test", "ash", "taken", "state"]
ROWS = [
    ["t1.mp4", "007", 8.5, datetime(2024, 3, 1, 8, 0), "normal"],
    [r"C:\froth\t 2.mp4", "008", 9.125, datetime(2024, 3, 2, 14, 30), "too wet, coarse"],
    ["t3.mp4", "010", 12.0, datetime(2024, 3, 25, 0, 0), "normal"],
]
ABOVE = {
    "nothing": [],
    "title": [["Flotation tests, March 2024"]],
    "title and gap": [[], ["Flotation tests"], [], []],
    "remarks": [["Operator:", "Li"], ["Date", "2024-03-26"], []],
    "wide title": [["Plant A", "Cleaner", "Week twelve"], []],
    "group names": [["Sample", "", "Laboratory", "", ""]],
    "ash": [["Ash"], []],
}
UNITS = [None, ["", "", "%", "", ""], ["name", "-", "wt.%", "dd/mm/yyyy", "-"], ["", "", "(ad)"]]
BELOW = [[], [[], []], [["Average", "", 9.875]], [[], ["Exported by the laboratory"]]]


def assert_clean(table):
    assert [fold(name) for name in table.columns] == HEADER
    assert list(map(table.kind, HEADER)) == ["text", "number", "number", "time", "text"]
    readers = (table.text, table.text, table.numbers, table.times, table.text)
    columns = [list(read(name)) for read, name in zip(readers, HEADER, strict=True)]
    assert [list(row) for row in zip(*columns, strict=True)] == ROWS


@st.composite
def laid_out(draw):
    header = draw(st.sampled_from([HEADER, [f" {name.upper()}\u00a0" for name in HEADER]]))
    units = draw(st.sampled_from(UNITS))
    gap = draw(st.sampled_from([[], [[]]]))
    above = ABOVE[draw(st.sampled_from(list(ABOVE)))]
    body = [ROWS[0], *gap, *ROWS[1:]]
    rows = [*above, header, *([units] if units else []), *body, *draw(st.sampled_from(BELOW))]
    return rows, rows.index(ROWS[2]) + 1, draw(st.sampled_from([(), ("ash",)]))


def write_workbook(path, **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in worksheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("delimiter", ",;\t|")
@given(
    laid_out(),
    st.sampled_from(".,"),
    st.sampled_from(["", " %", "%"]),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%y %H:%M"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.booleans(),
)
def test_text_forms(
    tmp_path_factory, delimiter, layout, decimal, unit, dates, encoding, newline, padded, stated
):
    rows, last_row, wanted = layout

    def written(cell):
        if isinstance(cell, float):
            cell = f"{cell:g}{unit}".replace(".", decimal)
        cell = cell.strftime(dates) if isinstance(cell, datetime) else cell
        return f'"{cell}"' if delimiter in cell else cell

    lines = [delimiter.join(map(written, row + [""] * padded * (5 - len(row)))) for row in rows]
    path = tmp_path_factory.mktemp("forms") / "a.csv"
    path.write_bytes(newline.join([f"sep={delimiter}"] * stated + lines).encode(encoding))
    table = read_table(path, wanted=wanted)
    assert_clean(table)
    assert table.place(2) == f"a.csv row {last_row}"


@given(laid_out(), st.integers(0, 2))
def test_workbook_forms(tmp_path_factory, layout, margin):
    rows, last_row, wanted = layout
    path = tmp_path_factory.mktemp("forms") / "a.xlsx"
    write_workbook(path, Assays=[[None] * margin + row for row in rows], Sheet2=[])
    table = read_table(path, wanted=wanted)
    assert_clean(table)
    assert table.place(2) == f"a.xlsx [Assays] row {last_row}"


def test_a_dataframe_and_parquet(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    assert_clean(read_table(frame))
    assert_clean(read_table(frame.set_index("video")))
    frame.to_parquet(tmp_path / "a.parquet")
    assert_clean(read_table(tmp_path / "a.parquet"))
    frame.to_csv(tmp_path / "with_index.csv")
    assert_clean(read_table(tmp_path / "with_index.csv"))


def test_content_counts_for_more_than_the_suffix(tmp_path):
    pd.DataFrame(ROWS, columns=HEADER).to_csv(tmp_path / "text.XLS", sep="\t", index=False)
    write_workbook(tmp_path / "book.csv", Assays=[HEADER, *ROWS])
    for name in ("text.XLS", "book.csv"):
        assert is_table(name)
        assert_clean(read_table(tmp_path / name))
    assert not is_table("a.mp4")


def test_opendocument(tmp_path, caplog):
    cells = [
        '<table:table-cell office:value-type="string"><text:p>ash</text:p></table:table-cell>',
        '<table:table-cell office:value-type="percentage" office:value="0.085"/>',
    ]
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{rows}</table:table>')
    assert read_table(tmp_path / "a.ods").numbers("ash").tolist() == [0.085]
    assert "per cent" in caplog.text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "文件,灰分\na.mp4,8.5"),
        ("gbk", "video,class\na.mp4,正常\nb.mp4,过浮选"),
        ("gbk", "video,grade\na.mp4,高\nb.mp4,低"),
        ("gbk", "video,ash\n浮选1.mp4,8"),
        ("cp1251", "файл,зольность\na.mp4,8.5"),
        ("cp1251", "video,class\na.mp4,норма\nb.mp4,высокий"),
        ("cp1251", "Файл,Зола\nопыт №1.mp4,8"),
        ("cp1252", "vidéo,cendres\na.mp4,8"),
        ("cp1252", "video,ash\nZelle_Süd.mp4,8"),
        ("cp1252", "T °C,d µm\n8,9"),
        ("cp1252", "vídeo,condição\nseñal.mp4,ótima"),
    ],
)
def test_short_sheets_in_code_pages(tmp_path, caplog, encoding, text):
    header, *rows = (line.split(",") for line in text.splitlines())
    for codec in ("utf-8", "utf-16-be", encoding):
        assert not caplog.text
        (tmp_path / "a.csv").write_bytes(text.encode(codec))
        table = read_table(tmp_path / "a.csv")
        assert table.columns == header
        assert np.transpose([table.text(name) for name in header]).tolist() == rows
    assert "encoding" in caplog.text


def test_the_option_settles_the_encoding(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("video,Зола\na.mp4,8\n".encode("cp1251"))
    assert read_table(path, encoding="cp1251").columns == ["video", "Зола"]
    path.write_bytes("plik,popiół\nłódź.mp4,8\n".encode("cp1250"))
    assert read_table(path, encoding="cp1250").text("popiół").tolist() == ["8"]
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(InputError, match="`encoding`"):
            read_table(path, encoding=encoding)


def test_what_is_not_found_is_shown_as_read_with_the_options(tmp_path):
    (path := tmp_path / "a.csv").write_text("video~ash\na.mp4~8\n")
    with pytest.raises(InputError, match=r"'video~ash'.*'a\.mp4~8'.*`delimiter` or `encoding`"):
        read_table(path).find("ash")
    assert read_table(path, delimiter="~").numbers("ash").tolist() == [8]
    path.write_text("ash\n8,5\n9,25\n")
    assert read_table(path, delimiter="none").numbers("ash").tolist() == [8.5, 9.25]


def test_options_meant_for_another_table_do_no_harm(tmp_path):
    options = {
        "sheet": "Ash",
        "decimal": ",",
        "encoding": "gbk",
        "delimiter": ";",
        "day_first": True,
    }
    rows = [["taken", "灰分"], ["03/14/2026", 1.125], ["03/15/2026", 2.375]]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", header=False, index=False)
    write_workbook(tmp_path / "a.xlsx", Readings=rows)
    for name in ("a.csv", "a.xlsx"):
        table = read_table(tmp_path / name, **options)
        assert table.numbers("灰分").tolist() == [1.125, 2.375]
        assert table.times("taken")[0] == datetime(2026, 3, 14)


def test_choosing_a_worksheet(tmp_path):
    path, other = tmp_path / "a.xlsx", [["video", "copper"], ["t1.mp4", 1]]
    write_workbook(path, Notes=[["Read me"], ["All on a dry basis"]], Cu=other, Ash=[HEADER, *ROWS])
    assert_clean(read_table(path, wanted=["video", "ASH"]))
    assert_clean(read_table(path, sheet=" ash"))
    with pytest.raises(InputError, match=r"'Cu', 'Ash'.*`sheet`"):
        read_table(path, wanted=["video"])
    with pytest.raises(InputError, match="no worksheet 'Zn', only 'Notes', 'Cu', 'Ash'"):
        read_table(path, sheet="Zn")


def test_excel_cells_read_as_they_are_shown(tmp_path):
    rows = [
        ["id", "ash", "literal", "shift"],
        [7.0, 0.085, 8.5, "A"],
        [8, 0.07, 7, None],
        [9, "9 %"],
    ]
    book = write_workbook(tmp_path / "a.xlsx", Notes=[], Assays=rows)
    sheet = book["Assays"]
    sheet["B2"].number_format, sheet["B3"].number_format = "0.0%", "0%"
    sheet["C2"].number_format, sheet["C3"].number_format = '0.0" %"', r"0\%"
    sheet.merge_cells("D2:D3")
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    assert table.text("id").tolist() == ["7", "8", "9"]
    assert table.numbers("ash").tolist() == [8.5, 7, 9]
    assert table.numbers("literal")[:2].tolist() == [8.5, 7]
    assert table.text("shift").tolist() == ["A", "A", ""]


def test_dates_that_excel_half_converted_are_refused(tmp_path):
    swapped = [["day"], [datetime(2024, 11, 3)], [datetime(2024, 12, 3)], ["13/03/2024"]]
    write_workbook(tmp_path / "a.xlsx", Assays=swapped)
    with pytest.raises(InputError, match=r"row 2.*swapped"):
        read_table(tmp_path / "a.xlsx").times("day")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("video  ash\na.mp4  8.5\n", {"video": ["a.mp4"], "ash": ["8.5"]}),
        ("video,ash\na.mp4,tbd\nb.mp4,8\nc.mp4\n", {"video": None, "ash": ["tbd", "8", ""]}),
        ("video,size\na.mp4,m\nb.mp4,l\n", {"video": None, "size": ["m", "l"]}),
        ("video,state\na.mp4,wet\n\nb.mp4,dry\n", {"video": None, "state": ["wet", "dry"]}),
        ("video,state\n\na.mp4,wet\nb.mp4,dry\n", {"video": None, "state": ["wet", "dry"]}),
        (
            "video,state\na.mp4,wet\n\nb.mp4,dry\nc.mp4,-\n",
            {"video": None, "state": ["wet", "dry", "-"]},
        ),
        (
            "video,ash\na.mp4,tbd\n\nb.mp4,tbd\nc.mp4,8\n",
            {"video": None, "ash": ["tbd", "tbd", "8"]},
        ),
        (",state\na.mp4,wet\nb.mp4,dry\n", {"column 1": ["a.mp4", "b.mp4"], "state": None}),
        ("video,400,450\na.mp4,1,2\nb.mp4,3,4\n", {"video": None, "400": ["1", "3"], "450": None}),
        ("grade,x\nlow,1\nmean,2\nmean,3\n", {"grade": None, "x": ["1", "2", "3"]}),
        ("video,x\na.mp4,1\nMean,1\nStd dev,0\n", {"video": ["a.mp4"], "x": None}),
        ("a,b\n1,2\na,b\n3,4\n", {"a": ["1", "3"], "b": None}),
        ('"ash\n(%)",b\n1,"x\ny"\n', {"ash (%)": ["1"], "b": ["x\ny"]}),
        ('id, b\n="007", "x, y"\n', {"id": ["007"], "b": ["x, y"]}),
        ("a,b,\n1,2,\n3,4,,\n", {"a": ["1", "3"], "b": None}),
        ("Datei;Asche, %\na.mp4;8,5\nb.mp4;9,5\n", {"Datei": None, "Asche, %": ["8,5", "9,5"]}),
        ("video,flags\na,x;y\nb,x;y\nc,x;y\nd,x;y\n", {"video": None, "flags": ["x;y"] * 4}),
        ("Date,2024-03-01\n\nvideo,ash\na.mp4,8\n", {"video": ["a.mp4"], "ash": ["8"]}),
        ("Plant,North\n\nvideo,ash\na.mp4,8\n", {"video": ["a.mp4"], "ash": ["8"]}),
        ("video,ash\n", {"video": [], "ash": []}),
    ],
)
def test_no_row_or_column_is_lost(tmp_path, text, columns):
    (tmp_path / "a.csv").write_text(text)
    table = read_table(tmp_path / "a.csv")
    assert table.columns == list(columns)
    assert all(
        cells is None or table.text(name).tolist() == cells for name, cells in columns.items()
    )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"video,ash\na.mp4,8\nb.mp4,9,5\nc.mp4,7\n", "row 3 has 3 cells"),
        ("a.csv", b"video,ash\na.mp4,8,5\nb.mp4,9,5\nc.mp4,7,5\n", "row 2 has 3 cells"),
        ("a.csv", b'video,note\na.mp4,"wet\nb.mp4,dry\n', "row 2 opens a quotation"),
        ("a.csv", b" \n\n", "is empty"),
        ("a.csv", bytes(range(256)), "no text"),
        ("a.csv", b"a," * 20_001 + b"\n", "columns; the limit is 20,000"),
        ("a.csv", b"a\n" + b"1\n" * 5_000_001, "rows; the limit is 5,000,000"),
        ("a.xls", b"<html><table></table></html>", "web page"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.mat", b"MATLAB 5.0 MAT-file", "is a MATLAB file"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked"),
        ("~$a.xlsx", b"\x05Admin", "note that a workbook is open"),
        ("a.parquet", b"PAR1 and no more", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name)


def test_oversized_files_are_refused(tmp_path):
    book = write_workbook(path := tmp_path / "a.xlsx", Assays=[HEADER])
    book["Assays"]["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="20,000,000 cells"):
        read_table(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("padding", "x")
        archive.getinfo("padding").file_size = 600_000_000
    with pytest.raises(InputError, match="unpacks to 600 MB"):
        read_table(path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_fuzzing_ends_in_our_own_errors(tmp_path, suffix):
    rng, path = np.random.default_rng(0), tmp_path / f"a.{suffix}"
    frame = pd.DataFrame(ROWS, columns=HEADER)
    {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](path)
    original = path.read_bytes()
    pieces = [b"", b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b"9999", b"-", b"/", b"e", b" "]

    def mangled(data):
        data = bytearray(data)
        for start in rng.integers(len(data), size=rng.integers(1, 5)):
            piece = pieces[rng.integers(len(pieces))]
            data[start : start + (len(piece) if suffix == "parquet" else rng.integers(4))] = piece
        return bytes(data)

    refusals = []
    for _ in range(200):
        path.write_bytes(original if suffix == "xlsx" else mangled(original))
        if suffix == "xlsx":
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            with zipfile.ZipFile(path, "w") as archive:
                for name, data in parts.items():
                    archive.writestr(name, mangled(data) if rng.random() < 0.2 else data)
        try:
            table = read_table(path, wanted=["ash"])
            for name in table.columns:
                reader = {"number": table.numbers, "time": table.times}.get(table.kind(name))
                assert len((reader or table.text)(name)) == len(table)
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 200
    assert not any("\n" in message for message in refusals)

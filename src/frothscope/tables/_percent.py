"""Cells that a spreadsheet shows as 8.5 % and stores as 0.085. Calamine gives no cell formats."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN_PERCENT = {"9", "10"}
#: Parts of a number format in which % is only a character, and scales nothing.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
_CELL = re.compile(rb"<(?:\w+:)?c( [^>]*)>")
_STYLE = re.compile(rb' s="(\d+)"')
_ADDRESS = re.compile(rb' r="([A-Z]+)(\d+)"')


def percent_cells(archive: ZipFile, title: str) -> Iterator[tuple[int, int]]:
    """Yield (row, column) of each cell in per cent format, in one worksheet of an .xlsx file."""
    if not {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()):
        return
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        entry.get("numFmtId")
        for entry in styles.iterfind("{*}numFmts/*")
        if "%" in _LITERALS.sub("", entry.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
    percent = {i for i, style in cell_styles if style.get("numFmtId") in formats}
    for cell in _CELL.finditer(archive.read(_part(archive, title)) if percent else b""):
        style = _STYLE.search(cell[1])
        if int(style[1] if style else 0) in percent and (address := _ADDRESS.search(cell[1])):
            letters = enumerate(reversed(address[1]))
            yield int(address[2]) - 1, sum((letter - 64) * 26**i for i, letter in letters) - 1


def _part(archive: ZipFile, title: str) -> str:
    """Return the archive member that holds a worksheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"

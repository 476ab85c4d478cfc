"""Columns that are known by their headers."""

import re

from frothscope.tables import Table, fold

_INTERVAL_COLUMNS = (
    ("start_s", "end_s"),
    ("start", "end"),
    ("start_time", "end_time"),
    ("start time", "end time"),
    ("from", "to"),
)
_BOOKKEEPING = re.compile(
    r"|#|unnamed.*|column \d+|(.*[ _])?(id|no\.?|nr|index|timestamp|date|datetime)"
    r"|(row|sample|test|run|frame|batch|record)([ _](number|num))?"
    r"|time([ _]\W*[a-z]{1,4}\W*)?|year|month|day|hour"
)
_MASS = re.compile(
    r"(?<![^\W_])(mass[ae]?|weight|wt|masa|peso|gewicht|масса|вес)(?![^\W_])|质量|重量"
)
_NOT_ONE_MASS = re.compile(r"cum|total|feed|tail|water|wet|tare|累计")


def interval_columns(sheet: Table) -> tuple[str, str] | None:
    """Return the columns of each sample's start and end, if the sheet has them."""
    pair = next((pair for pair in _INTERVAL_COLUMNS if all(map(sheet.has, pair))), None)
    return pair and (sheet.find(pair[0]), sheet.find(pair[1]))


def mass_columns(sheet: Table) -> list[str]:
    """Return the columns that may hold each concentrate's own mass."""
    return [
        name
        for name in sheet.columns
        if _MASS.search(fold(name))
        and not _NOT_ONE_MASS.search(fold(name))
        and sheet.kind(name) == "number"
    ]


def is_bookkeeping(header: str) -> bool:
    """Whether a column is named like one that only counts or dates the rows."""
    return bool(_BOOKKEEPING.fullmatch(fold(header)))

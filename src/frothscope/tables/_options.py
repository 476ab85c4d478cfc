"""What a user may have to say about sheets."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TypedDict

from frothscope.core import InputError
from frothscope.tables._cells.text import fold
from frothscope.tables._cells.times import parse_clock

ONE_COLUMN = "\x1f"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "none": ONE_COLUMN}


class SheetOptions(TypedDict, total=False):
    """Answers to what a sheet leaves open. Each counts for every table that leaves it open."""

    #: The worksheet. By default, the one that holds the wanted columns.
    sheet: str | None
    #: Whether 01/02/2026 is in February.
    day_first: bool | None
    #: "." or ",", for cells such as 1,234.
    decimal: str | None
    #: The code page of a text file that is not Unicode.
    encoding: str | None
    #: What parts the cells of a text file: one character, "tab", "space" or "none".
    delimiter: str | None
    #: When each shift's sample is taken, such as "A=10:00,B=18:00,C=02:00".
    shifts: str | None
    #: When the day of a sheet's dates begins, such as "06:00"; "-22:00" for the evening before.
    day_starts: str | None


@dataclass(frozen=True)
class Conventions:
    """`SheetOptions`, checked and parsed."""

    sheet: str | None
    day_first: bool | None
    decimal: str | None
    encoding: str | None
    delimiter: str | None
    #: By the shift's folded name.
    shifts: Mapping[str, timedelta]
    #: After the date's midnight; negative for the evening before.
    day_starts: timedelta | None

    @classmethod
    def of(cls, options: SheetOptions) -> "Conventions":
        if unknown := set(options) - set(SheetOptions.__annotations__):
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if (decimal := options.get("decimal")) not in (None, ".", ","):
            raise InputError(f"A decimal sign is '.' or ',', not {decimal!r}.", parameter="decimal")
        return cls(
            options.get("sheet"),
            options.get("day_first"),
            decimal,
            _encoding(options.get("encoding")),
            _delimiter(options.get("delimiter")),
            _shifts(options.get("shifts") or ""),
            _day_start(options.get("day_starts")),
        )


def _encoding(name: str | None) -> str | None:
    try:
        return codecs.lookup(name).name if name else None
    except (LookupError, ValueError):
        message = f"The encoding {name!r} is unknown. Try gbk or cp1252."
        raise InputError(message, parameter="encoding") from None


def _delimiter(text: str | None) -> str | None:
    if not text:
        return None
    delimiter = _DELIMITER_NAMES.get(text.lower(), text)
    if not re.fullmatch(r"[\t\x1f !#-~]", delimiter):
        message = f"A delimiter is one character such as ';', tab, space or none, not {text!r}."
        raise InputError(message, parameter="delimiter")
    return delimiter


def _clock(text: str) -> timedelta | None:
    return parse_clock(f"{text}:00" if (text := text.strip()).isdigit() else text)


def _shifts(text: str) -> dict[str, timedelta]:
    shifts: dict[str, timedelta] = {}
    for part in filter(str.strip, re.split("[,;]", text)):
        name, _, time = part.partition("=")
        if (clock := _clock(time)) is None or fold(name) in ("", *shifts):
            raise InputError(
                f"{part.strip()!r} does not give one shift's sample a time. Write it like "
                "A=10:00,B=18:00,C=02:00. For a composite, give the shift's end "
                "and a sample window.",
                parameter="shifts",
            )
        shifts[fold(name)] = clock
    return shifts


def _day_start(text: str | None) -> timedelta | None:
    if not text:
        return None
    if (clock := _clock(text.removeprefix("-"))) is None:
        raise InputError(f"{text!r} is not a time of day such as 06:00.", parameter="day_starts")
    return clock - timedelta(days=text.startswith("-"))

"""Text in cells and headers."""

import re
import unicodedata

_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff\u00ad]")

_MARKERS = (
    "|-|--|---|\u2013|\u2014|\u2014\u2014|/|.|?|na|n/a|n.a.|n.a|nan|nat|<na>|null|none|nd|n.d.|n/d|"
    "\\n|missing|no data|not available|#n/a|#na|#div/0!|#value!|#ref!|#num!|#name?|#null!|#nv|"
    "k.a.|s/d|#н/д|н/д|нет|无|未测|缺失"
)
#: What people and programs write for "no value", folded.
MISSING = frozenset(_MARKERS.split("|"))
#: PI's numbered states, and what Windows programs print for "not a number".
_FAULT = re.compile(r"\[-?\d+\] ?[^\W\d].*|-?1[.,]#(ind|inf|[qs]nan)0*")
#: Text that a spreadsheet would take for a formula. In CSV, an apostrophe in front keeps it text.
FORMULA_START = r"'*[=+\-@\t\r]"


def clean(text: str) -> str:
    """Return text without invisible characters, and with single spaces between its words."""
    return " ".join(_INVISIBLE.sub("", text).split())


def fold(text: str) -> str:
    """Return the form in which names are compared: no letter case, width or stray spaces.

    Examples
    --------
    >>> fold("  Ash  (%) ") == fold("ASH (%)")
    True
    """
    return clean(unicodedata.normalize("NFKC", text).casefold())


def is_word(text: str) -> bool:
    """Whether a cell is no attempt at a number: `Bad`, `pending` and `#DIV/0!`, but not `8.o`."""
    folded = fold(text)
    return not any(map(str.isdigit, text)) or folded in MISSING or bool(_FAULT.fullmatch(folded))


class CellError(Exception):
    """One cell cannot be read. The table adds its place."""

    def __init__(self, row: int, reason: str, *, parameter: str | tuple[()] = ()) -> None:
        super().__init__(reason)
        self.row = row
        self.parameter = parameter

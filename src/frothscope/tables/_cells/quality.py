"""What a historian says of each value's quality."""

import re

import numpy as np
from numpy.typing import NDArray

from frothscope.tables._cells.column import Column
from frothscope.tables._cells.text import MISSING, fold

#: A header for qualities, after the name of the tag that they speak of, if any.
QUALITY_HEADER = re.compile(
    r"(?:(?P<tag>.*)[ _.])??(opc ?)?(quality|status|validity|qualität|calidad|качество|质量)"
    r"( ?code)?( \(\d+\))?|(is ?)?(good|valid|(?P<denies>bad|questionable))"
)
_BAD = re.compile(r"bad|uncertain|question|fail|error|invalid|stale|time ?out|reject|cancel")
_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}
#: OPC's codes for a good value.
_GOOD_CODES = range(192, 220)
#: FactoryTalk's error, unwritten, stale and disabled. Its good values have no letter.
_FAULT_LETTERS = {"e", "u", "s", "d"}


def holds_qualities(cells: Column) -> bool:
    """Whether a column without a header says `Good` and `Bad`."""
    words = set(map(fold, cells.distinct()[0])) - {""}
    return "good" in words and all(w.startswith("good") or _BAD.search(w) for w in words)


def bad_rows(header: str, qualities: Column) -> NDArray[np.bool_]:
    """Mark the rows whose value a column of qualities disowns."""
    texts, codes = qualities.distinct()
    words = [fold(text) for text in texts]
    said = set(words) - MISSING
    named = QUALITY_HEADER.fullmatch(fold(header))
    is_good = np.array(
        [w.startswith("good") or (w.isdecimal() and int(w) in _GOOD_CODES) for w in words]
    )
    is_coded = all(re.fullmatch(r"-?\d+", word) for word in said)
    asks = re.search("good|valid|bad|questionable", fold(header))
    if said <= _YES | _NO and (asks or not is_coded):
        is_bad = np.isin(words, list(_YES if named and named["denies"] else _NO))
    elif is_good.any():
        is_bad = ~is_good & ~np.isin(words, ["ok", *MISSING])
    elif is_coded:  # each maker has codes of its own, and most data is good
        is_bad = (np.arange(len(words)) != np.bincount(codes).argmax()) & np.not_equal(words, "")
    elif "" in words and said <= _FAULT_LETTERS:
        is_bad = np.not_equal(words, "")
    else:
        is_bad = np.array([bool(_BAD.search(word)) for word in words])
    return is_bad[codes]

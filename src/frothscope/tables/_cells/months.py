"""The names of months."""

from collections import defaultdict
from functools import cache

from frothscope.tables._cells.text import fold

_ENGLISH = "january february march april may june july august september october november december"
_LANGUAGES = "es pt fr de de_AT it nl af sv nb da fi pl cs ro hu bg ru uk kk tr id el"
_SHORTEST = 3


def month_of(word: str) -> int | None:
    """Return the month that a folded word names, or begins the name of, if it is only one."""
    english = [n for n, name in enumerate(_ENGLISH.split(), 1) if name.startswith(word)]
    months = english or [*_months().get(word, ())]
    return months[0] if len(months) == 1 else None


@cache
def _months() -> dict[str, set[int]]:
    from babel import Locale

    months = defaultdict(set)
    for language in _LANGUAGES.split():
        for widths in Locale.parse(language).months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                word = fold(name).rstrip(".")
                for length in range(_SHORTEST, len(word) + 1):
                    months[word[:length]].add(number)
    return months

"""When a recording began."""

import re
from datetime import datetime

from frothscope.core import InputError

_FIELDS = {
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "b": r"[a-z]{3}",
    "B": r"[a-z]{3,9}",
    "p": r"[ap]m",
    "z": r"(?:Z|[+-]\d\d:?\d\d)",
    "%": "%",
} | dict.fromkeys("ymdHIMS", r"\d\d")
#: A clock that was never set starts in 1904, 1970, 1980 or 2000.
_FIRST_REAL_YEAR = 2001


def parse_start(start: datetime | str | None) -> datetime | None:
    """Return the `start` option as a time."""
    if not isinstance(start, str):
        return start
    try:
        return datetime.fromisoformat(start.strip())
    except ValueError:
        raise InputError(f"Start {start!r} is not a time such as 2026-03-14T09:30:00.") from None


def name_time_regex(pattern: str) -> re.Pattern[str]:
    """Return what finds the text of a `strptime` pattern anywhere in a name."""
    fields = re.findall("%(.?)", pattern)
    dated = {"Y", "y"} & set(fields) and {"d", "j"} & set(fields)
    if not dated or not set(fields) <= set(_FIELDS) or len(set(fields)) < len(fields):
        raise InputError(f"{pattern!r} is not a pattern of date and time such as %Y%m%d_%H%M%S.")
    # A field between two separators may lack its leading zero.
    parts = re.split("(%.)", pattern)
    for i in range(1, len(parts), 2):
        apart = (i == 1 or parts[i - 1]) and (i == len(parts) - 2 or parts[i + 1])
        parts[i] = r"\d\d?" if apart and parts[i][1] in "mdHI" else _FIELDS[parts[i][1]]
    parts[::2] = map(re.escape, parts[::2])
    return re.compile(rf"(?<!\d)(?=({''.join(parts)}))", re.IGNORECASE)


def time_in_name(name: str, pattern: str) -> datetime | None:
    """Return the first time in `name` that fits `pattern`."""
    for match in name_time_regex(pattern).finditer(name):
        try:
            return datetime.strptime(match[1], pattern)
        except ValueError:
            continue
    return None


def stated_time(text: str) -> datetime | None:
    """Return a file's own ISO 8601 time, unless no working clock can have given it."""
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return time if _FIRST_REAL_YEAR <= time.year <= datetime.now().year + 1 else None

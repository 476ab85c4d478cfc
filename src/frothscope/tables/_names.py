"""Lists of columns as users type them."""

from collections.abc import Sequence

from frothscope.tables._cells.text import fold
from frothscope.tables._table import Table


def column_names(typed: str | Sequence[str], tables: Sequence[Table]) -> tuple[str, ...]:
    """Part `A,B` at its commas, except inside a header such as `Frother, µL`. Each comes once."""
    spellings: dict[str, str] = {}
    for text in [typed] if isinstance(typed, str) else typed:
        parts = str(text).split(",")
        while parts:
            runs = (",".join(parts[:end]) for end in range(len(parts), 1, -1))
            name = next((run for run in runs if any(t.has(run) for t in tables)), parts[0])
            del parts[: name.count(",") + 1]
            if name.strip():
                spellings.setdefault(fold(name), name.strip())
    return tuple(spellings.values())

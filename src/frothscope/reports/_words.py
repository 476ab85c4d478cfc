"""Columns, numbers and origins as a reader sees them."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import takewhile

from frothscope.analysis import describe
from frothscope.core import Setup, View
from frothscope.tables import Table

_MOST_SETUPS = 4
_DESCRIPTORS = {"nsst_cnn": "NSST-CNN", "lbp_top": "LBP-TOP"}


def title(column: str, sheet: Table | None = None) -> str:
    """Return a column's label with its unit, which may come from its sheet's row of units."""
    if column in _DESCRIPTORS:
        return _DESCRIPTORS[column]
    quantity = describe(column)
    unit = None if sheet is None or quantity.unit or not sheet.has(column) else sheet.unit(column)
    return f"{quantity.label} ({unit})" if unit else quantity.title


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def shortened(name: str, most: int = 28) -> str:
    return name if len(name) <= most else f"…{name[1 - most :]}"


def short_names(names: Sequence[str], most: int = 14) -> list[str]:
    """Drop what all the names start and end with: `test07.mp4` becomes `07`."""
    start = _shared_start(names).rstrip("0123456789")
    end = _shared_start([name[::-1] for name in names])[::-1]
    end = end[end.index(".") :] if "." in end else ""
    parts = [name.removeprefix(start).removesuffix(end) for name in names]
    return [shortened(name, most) for name in (parts if all(parts) else names)]


def _shared_start(names: Sequence[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)


def digits(value: float, count: int = 3) -> str:
    """Return a number to `count` significant digits, a count as it is, a dash for none."""
    if not math.isfinite(value):
        return "-"
    decimals = count - 1 - math.floor(math.log10(abs(value))) if value % 1 else 0
    return f"{value:z.{min(max(decimals, 0), 9)}f}"


def origin(files: Sequence[str], setups: Sequence[Setup], failures: Mapping[str, str]) -> list[str]:
    """Say what a report was made from: its files, view and scale, and what failed."""
    lines = [f"Files: {', '.join(files)}."] if files else []
    ways = list(dict.fromkeys(map(_setup_words, setups)))
    lines += ways[:_MOST_SETUPS]
    if ways[_MOST_SETUPS:]:
        lines.append(f"The readings have {len(ways) - _MOST_SETUPS} more views.")
    lines += [f"Failed or cut short: {name}: {reason}" for name, reason in failures.items()]
    return lines


def _setup_words(setup: Setup) -> str:
    period = f"one reading every {setup.every_s:g} s" if setup.every_s else "one reading per frame"
    return f"Recipe {setup.recipe.name}, {period}. {_view_words(setup.view)}"


def _view_words(view: View) -> str:
    area = "the whole picture"
    if view.region:
        area = f"the region {','.join(map(str, view.region))}"
    elif view.polygon:
        area = f"the polygon {' '.join(f'{x},{y}' for x, y in view.polygon)}"
    lip = "" if view.lip_deg is None else f", with the lip at {view.lip_deg:g}°"
    scale = (
        f"{view.mm_per_px:g} mm per pixel" if view.mm_per_px else "none, so lengths are in pixels"
    )
    return f"View: {area}{lip}. Scale: {scale}."

"""What the user wants: one column as high or as low as it goes, and others within limits."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from frothscope.core import InputError
from frothscope.tables import Table

#: Advised settings keep all the limits with at least this probability.
CONFIDENCE = 0.9

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_SIGN = r"<=|=<|>=|=>|[<>≤≥⩽⩾]"
_LIMIT = re.compile(
    rf"(?:({_NUMBER}) *%? *({_SIGN}))? *(.+?) *(?:({_SIGN}) *({_NUMBER}) *%?)?", re.IGNORECASE
)
_BELOW = set("<≤⩽")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Limit:
    """The range in which a column must stay."""

    column: str
    least: float = -math.inf
    most: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `ash<=8`, `yield>=60` or `7.5<=ash<=8`."""
        found = _LIMIT.fullmatch(" ".join(text.split())) if len(text) < 500 else None
        if not found or not (found[1] or found[5]):
            raise InputError(
                f"The limit {text!r:.80} must look like ash_pct<=8 or 7.5<=ash_pct<=8. "
                "On a command line, put it in quotes.",
                parameter="limit",
            )
        left, left_sign, column, right_sign, right = found.groups()
        least, most = [-math.inf], [math.inf]
        if left:
            (least if _BELOW & set(left_sign) else most).append(_number(left))
        if right:
            (most if _BELOW & set(right_sign) else least).append(_number(right))
        return cls(column, max(least), min(most))

    def __str__(self) -> str:
        if self.least == -math.inf:
            return f"{self.column} ≤ {self.most:g}"
        if self.most == math.inf:
            return f"{self.column} ≥ {self.least:g}"
        return f"{self.least:g} ≤ {self.column} ≤ {self.most:g}"


@dataclass(frozen=True)
class Goal:
    """The question, in the sheet's own column names."""

    settings: tuple[str, ...]
    #: Without one, the best settings are those likeliest to keep the limits.
    objective: str | None
    #: 1 to maximise the objective, -1 to minimise it.
    sign: int
    #: At most one for each column.
    limits: tuple[Limit, ...]

    @classmethod
    def on(
        cls,
        sheet: Table,
        vary: Sequence[str],
        objective: str | None,
        sign: int,
        limits: list[Limit],
    ) -> Self:
        """Find the names in a sheet, and merge the limits that share a column."""
        merged: dict[str, Limit] = {}
        for limit in limits:
            column = sheet.find(limit.column)
            other = merged.get(column, limit)
            both = Limit(column, max(limit.least, other.least), min(limit.most, other.most))
            if both.least >= both.most:
                raise InputError(f"The limits leave no room for {column!r}.", parameter="limit")
            merged[column] = both
        settings = tuple(dict.fromkeys(map(sheet.find, vary)))
        return cls(settings, objective and sheet.find(objective), sign, tuple(merged.values()))

    @property
    def columns(self) -> list[str]:
        """The objective and the limited columns. A setting may be among them."""
        names = [self.objective, *(limit.column for limit in self.limits)]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def responses(self) -> list[str]:
        return [name for name in self.columns if name not in self.settings]

    def __str__(self) -> str:
        limits = " and ".join(map(str, self.limits))
        if not self.objective:
            return limits
        extreme = f"the {'highest' if self.sign > 0 else 'lowest'} {self.objective}"
        return f"{extreme} with {limits}" if limits else extreme


def _number(text: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise InputError(
            f"In a limit, {text} could hold thousands or decimals. Write it without the comma.",
            parameter="limit",
        )
    return float(text.replace(",", "."))

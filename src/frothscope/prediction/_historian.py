"""A historian's table, joined to rows as the monitor would have heard it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from frothscope.analysis import Provenance
from frothscope.core import InputError, View
from frothscope.labels import JoinRule, listed, row_times
from frothscope.models import Floats
from frothscope.tables import Table

_log = logging.getLogger(__name__)

#: By default a value stands for this many of its tag's usual intervals, and a lone one for this.
_FRESH_INTERVALS, _LONE_S = 3, 60.0
_RECOVERY = "air_recovery_pct"


@dataclass(frozen=True)
class Historian:
    """Tags through time. A row gets each one's last value up to its own time, while it is fresh."""

    table: Table
    rule: JoinRule
    max_age_s: float | None
    #: The tags to join.
    names: tuple[str, ...] = ()
    #: Whether they are all that it has, since the user named none.
    is_whole: bool = False

    def giving(self, names: Sequence[str]) -> Self:
        """Return it with those of `names` to join that it has."""
        return replace(self, names=tuple(filter(self.table.has, dict.fromkeys(names))))

    def joined(self, rows: Table) -> Table:
        """Return `rows` with a column for each tag, and with air recovery by the tags' air."""
        times = row_times(rows, self.rule)
        if times is None:
            raise InputError(
                "To be joined to tags, videos need their start, and a table its column of times.",
                parameter=("start", "name_time", "time"),
            )
        if times.zoned != self._times[1]:
            raise InputError(
                "Of the inputs' and the tags' times, only one kind states its time zone. "
                "Give the other's, such as Australia/Perth.",
                parameter="tag_time_zone",
            )
        air = [name for name in View.AIR_TAGS if self.table.has(name) and rows.has(_RECOVERY)]
        columns = {name: self._at(name, rows, times.seconds) for name in {*self.names, *air}}
        if columns and np.isnan(list(columns.values())).all():
            first, last = pd.to_datetime(np.nanquantile(self._times[0], [0, 1]), unit="s")
            _log.warning(
                "%s, from %s to %s, has no fresh value for any row. Check the times' zone.",
                self.table.name,
                *(f"{moment:%Y-%m-%d %H:%M}" + " UTC" * times.zoned for moment in (first, last)),
                extra={"parameter": ("tag_time_zone", "tag_max_age")},
            )
        elif rare := [name for name, values in columns.items() if np.isnan(values).mean() > 0.2]:
            _log.warning(
                "Over a fifth of the rows have no fresh value of %s. A tag that is logged only "
                "when it changes needs a greater age.",
                listed(sorted(rare)),
                extra={"parameter": "tag_max_age"},
            )
        joined = {name: columns[name] for name in self.names}
        if air and rows.has("setup"):
            joined[_RECOVERY] = _recovery(rows, {name: columns[name] for name in air})
        return rows.with_numbers(joined)

    @cached_property
    def _times(self) -> tuple[Floats, bool]:
        if (times := row_times(self.table, self.rule)) is None:
            raise InputError(f"{self.table.name} needs one column of times.", parameter="tags")
        return times.seconds, times.zoned

    def _at(self, name: str, rows: Table, times_s: Floats) -> Floats:
        table, found = self.table, np.full(len(rows), np.nan)
        values, logged = table.numbers(name), table.stored(name).filled
        # In a full table a blank is a value that was bad; in a sparse one, none was logged.
        logged = np.isfinite(self._times[0]) & (
            logged | (logged.mean() > 0.5 and not table.sheet.is_joined)
        )
        for own, asking in self._by_camera(rows):
            order = np.flatnonzero(own & logged)
            order = order[np.argsort(self._times[0][order], kind="stable")]
            logged_s = self._times[0][order]
            steps_s = np.diff(np.unique(logged_s))
            usual_s = _FRESH_INTERVALS * np.median(steps_s) if len(steps_s) else _LONE_S
            last = np.searchsorted(logged_s, times_s[asking], "right") - 1
            ages_s = times_s[asking] - np.append(logged_s, np.nan)[last]
            is_fresh = ages_s <= (usual_s if self.max_age_s is None else self.max_age_s)
            found[asking] = np.where(is_fresh, np.append(values[order], np.nan)[last], np.nan)
        return found

    def _by_camera(self, rows: Table) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pair the tags' rows with the inputs', since an export may hold several cells."""
        own = self.table.text("camera") if self.table.has("camera") else None
        if own is not None and rows.has("camera"):
            asking = rows.text("camera")
            return [(own == name, asking == name) for name in set(asking)]
        if own is not None and len(set(own)) > 1:
            raise InputError(
                f"{self.table.name} holds several cameras. Export one.", parameter="tags"
            )
        return [(np.ones(len(self.table), bool), np.ones(len(rows), bool))]


def _recovery(rows: Table, tags: dict[str, Floats]) -> Floats:
    found, setups, labels = np.full(len(rows), np.nan), rows.text("setup"), rows.text("recipe")
    for cell, label in set(zip(setups, labels, strict=True)):
        if cell:
            view = Provenance.from_cell(cell, label).setup.view
            recovery = view.air_recovery_pct(rows.numbers("lip_velocity_mm_s"), tags)
            found = np.where((setups == cell) & (recovery <= 100), recovery, found)
    return found

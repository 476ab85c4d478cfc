"""INPUTs, whether recordings or tables, as one table of rows."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePath
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.analysis import Provenance, SourceOptions
from frothscope.core import InputError, PathLike, Setup, View, picture_fault
from frothscope.labels import (
    Duration,
    JoinRule,
    Samples,
    dated_columns,
    duration_s,
    row_numbers,
    row_times,
    sample_numbers,
)
from frothscope.models import Delay, Floats, InputMatrix, Inputs, Observations
from frothscope.prediction._assays import reported_assays
from frothscope.prediction._historian import Historian
from frothscope.prediction._origins import Origins, in_view
from frothscope.prediction._process_values import arrived
from frothscope.sources import VIDEO_SUFFIXES, Recording, expand_patterns
from frothscope.tables import SheetOptions, Table, TypedTable, is_table, read_table

_log = logging.getLogger(__name__)

Data: TypeAlias = pd.DataFrame | PathLike | Sequence[PathLike]
Sheet: TypeAlias = pd.DataFrame | PathLike

_LABEL = re.compile(r".+:[0-9a-f]{10}")


class ReadOptions(SheetOptions, total=False):
    """What a user may need to say about files: `SheetOptions`, and these as in `analyze`.

    For models, `tags` is a historian's table of process values, which is joined by time. A value
    stands for `tag_max_age`, by default three of its usual intervals. `tag_time_zone` is for times
    that state none.
    """

    fps: float | None
    start: datetime | None
    name_time: str | None
    bit_depth: int | None
    #: A folder, below which each recording is named by its whole path.
    root: Path | None
    jobs: int | None
    scheduler: str | None
    progress: bool
    tags: Sheet | None
    tag_max_age: Duration | None
    tag_time_zone: str | None


@dataclass(frozen=True)
class Reader(SourceOptions):
    """Opens inputs and label sheets."""

    progress: bool = True
    sheet: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    shifts: str | None = None
    day_starts: str | None = None
    tags: Sheet | None = None
    tag_max_age: Duration | None = None
    tag_time_zone: str | None = None

    def historian(self, rule: JoinRule, wanted: Sequence[str]) -> Historian | None:
        """Read the table of tags, to join those of `wanted` that it has."""
        if self.tags is None:
            return None
        rule = JoinRule(time=rule.time, time_zone=self.tag_time_zone or rule.time_zone)
        max_age_s = duration_s(self.tag_max_age, "tag_max_age")
        return Historian(self.table(self.tags, wanted), rule, max_age_s).giving(wanted)

    def table(self, source: Sheet, wanted: Sequence[str], *, is_labelled: bool = True) -> Table:
        """Read a table. `wanted` is looked for only in the one with the labels."""
        options = {name: getattr(self, name) for name in SheetOptions.__annotations__}
        return read_table(source, wanted=wanted if is_labelled else (), **options)

    def open(self, data: Data, wanted: Sequence[str], *, is_labelled: bool) -> "Opened":
        """Read the tables among `data`, and find its recordings."""
        if isinstance(data, pd.DataFrame):
            failures = dict(data.attrs.get("failures", {}))
            return Opened([self.table(data, wanted)], [], failures)
        paths = expand_patterns(data)
        tables = [path for path in paths if is_table(path) and path.is_file()]
        others = [path for path in paths if path not in tables]
        if tables and not others:
            return Opened([self.table(p, wanted, is_labelled=is_labelled) for p in tables], [])
        recordings, readings = self.find(others), []
        for path in tables:  # a shell expands `tests/*` to the label sheet and the notes as well
            try:
                table = self.table(path, wanted, is_labelled=is_labelled)
                if not is_readings(table):
                    raise InputError("It is not a table of readings.")
                readings.append(table)
            except InputError as error:
                _log.warning("%s is passed over. %s", path.name, error)
        return Opened(readings, recordings)


def is_readings(table: Table) -> bool:
    """Whether a table comes from `analyze` or `export`."""
    return (
        table.has("recipe")
        and table.has("source")
        and any(map(_LABEL.fullmatch, table.stored("recipe").distinct()[0]))
    )


def _column_of_recordings(table: Table) -> str | None:
    """Return a column of the names of video files, as a label sheet has."""
    texts = (c for c in table.columns if c != "source" and table.kind(c) == "text")
    return next(
        (c for c in texts if PurePath(table.text(c)[0]).suffix.lower() in VIDEO_SUFFIXES), None
    )


@dataclass(frozen=True)
class Opened:
    """Inputs whose recordings are not yet measured."""

    tables: list[Table]
    recordings: list[Recording]
    failures: dict[str, str] = field(default_factory=dict)
    historian: Historian | None = None

    @property
    def tag_names(self) -> tuple[str, ...]:
        return self.historian.names if self.historian else ()

    def require_readings(self, why: str) -> None:
        """Raise if a table among the inputs holds no readings, and say what it is instead."""
        for table in (table for table in self.tables if not is_readings(table)):
            if column := _column_of_recordings(table):
                raise InputError(
                    f"{table.name} is a label sheet, not readings: its column {column!r} names "
                    "recordings. Give those or their readings as the input, and it as the labels.",
                    parameter="labels",
                )
            raise InputError(f"{why}; {table.name} names no recipe, so it holds no readings.")

    def require_inputs_for(self, sheet: Table, rule: JoinRule) -> None:
        """Raise if a label sheet stands where the inputs belong, and so has nothing to join by."""
        for table in self.tables:
            is_timed = (rule.time and table.has(rule.time)) or dated_columns(table)
            can_join = table.has("source") or (is_timed and not is_readings(sheet))
            if not can_join and _column_of_recordings(table):
                self.require_readings("Labels join readings")

    def require_labels(
        self, names: Sequence[str], parameter: str | tuple[str, ...] = "labels"
    ) -> None:
        """Raise if the inputs are froth, and only a label sheet could give these columns."""
        if self.recordings or any(map(is_readings, self.tables)):
            tables = [] if self.recordings else self.tables
            names = [name for name in names if name not in self.tag_names]
            if lacking := [n for n in names if not (tables and all(t.has(n) for t in tables))]:
                raise InputError(
                    f"Give a sheet that has {', '.join(lacking)}.", parameter=parameter
                )

    def rows(self, measure: Callable[[list[Recording]], pd.DataFrame]) -> "Rows":
        tables, failures = self.tables, self.failures
        if self.recordings:
            readings = measure(self.recordings)
            tables, failures = (
                [*tables, TypedTable(readings, "the readings")],
                readings.attrs["failures"],
            )
        rows = Rows(tables[0] if len(tables) == 1 else _stacked(tables), failures)
        if not len(rows.table):
            raise InputError(f"{rows.table.name} has no rows.")
        return Rows(self.historian.joined(rows.table), failures) if self.historian else rows


@dataclass(frozen=True)
class Rows:
    """The inputs' rows, with what readings say of their own origin."""

    table: Table
    #: Recordings that failed or were cut short.
    failures: dict[str, str]

    @cached_property
    def is_readings(self) -> bool:
        return is_readings(self.table)

    @cached_property
    def recipe_label(self) -> str | None:
        """The one recipe that measured all rows; None for a user's own table."""
        if not self.is_readings:
            return None
        origins = self.origins(lambda label: Provenance.of_label(label, Setup(), None))
        newest = origins.newest()
        if origins.eras(newest, list(newest.families)).any():
            raise origins.mixed()
        return newest.recipe_label

    @cached_property
    def setups(self) -> list[Setup]:
        """Each way in which readings say that they were taken."""
        if not (self.is_readings and self.table.has("setup")):
            return []
        pairs = zip(self.table.text("setup"), self.table.text("recipe"), strict=True)
        return [Provenance.from_cell(*pair).setup for pair in dict.fromkeys(pairs) if pair[0]]

    def origins(self, assume: Callable[[str], Provenance]) -> Origins:
        """Return how each reading was measured. `assume` speaks for a label without a setup."""
        table = self.table
        cells = table.text("setup") if table.has("setup") else [""] * len(table)
        return Origins.of(table.text("recipe"), cells, assume)

    def in_view(self, view: View) -> "Rows":
        """Return one camera's readings with all lengths in the unit of `view`."""
        return Rows(
            TypedTable(in_view(_frame(self.table, self.table), view), self.table.name),
            self.failures,
        )

    @cached_property
    def sources(self) -> NDArray[np.object_] | None:
        return self.table.text("source") if self.table.has("source") else None

    @cached_property
    def flags(self) -> NDArray[np.object_]:
        """Each reading's flags, with spaces between them."""
        has_flags = self.is_readings and self.table.has("flags")
        return self.table.text("flags") if has_flags else np.full(len(self.table), "", object)

    @cached_property
    def faults(self) -> NDArray[np.object_]:
        """Why each row's picture is unusable; "" where it is not."""
        codes, cells = pd.factorize(self.flags)
        return np.array([picture_fault(cell.split()) for cell in cells], object)[codes]

    def note_unused(self, view: View | None, every_s: float | None, per_frame: bool) -> None:
        """Say so if the options ask for a view or a period that no reading was taken with."""
        unused = []
        if view not in (None, View(), *(setup.view for setup in self.setups)):
            unused.append("view")
        if (every_s or per_frame) and every_s not in [setup.every_s for setup in self.setups]:
            unused.append("period")
        if unused and (self.setups or not self.is_readings):
            message = "The options for the %s are not used: they apply to recordings, not tables."
            _log.warning(message, " and the ".join(unused))

    def values(
        self, names: Sequence[str], samples: Samples | None, rule: JoinRule, delay: Delay | None
    ) -> InputMatrix:
        """Return the named inputs as known at each row: its own, or else its label sheet's."""
        delayed = delay.most_ages_s if delay else {}
        times_s = self._times_s(samples, rule) if delayed else np.empty(0)

        def column(name: str) -> Floats:
            if delay and name in delayed:
                return arrived(self.table, samples, times_s, name, delay)
            if samples and not self.table.has(name):
                return row_numbers(samples, name)
            return self.table.latest_numbers(name)

        return InputMatrix.of_columns([column(name) for name in names], len(self.table))

    def _times_s(self, samples: Samples | None, rule: JoinRule | None) -> Floats:
        """Return the rows' times as they were joined, or else their own, as `rule` reads them."""
        if samples and samples.row_times_s is not None:
            return samples.row_times_s
        own = row_times(self.table, rule) if rule else None
        return own.seconds if own else np.full(len(self.table), np.nan)

    def observations(
        self,
        values: InputMatrix,
        inputs: Inputs,
        target: str,
        samples: Samples | None,
        rule: JoinRule,
    ) -> Observations:
        """Gather what a sensor needs: values, faults, times and the assays so far."""
        count = len(self.table)
        times_s = self._times_s(samples, rule if inputs.history else None)
        assays = None
        is_told = inputs.uses_assays and samples and samples.sheet.has(target)
        if is_told and inputs.history and samples and samples.times_s is not None:
            results = sample_numbers(samples, target)
            assays = reported_assays(samples.times_s, results, inputs.history.period_s)
        recordings = (
            np.zeros(count, np.intp) if self.sources is None else pd.factorize(self.sources)[0]
        )
        return Observations(values, self.faults, recordings, times_s, assays, flags=self.flags)


def _stacked(tables: Sequence[Table]) -> Table:
    """Put tables end to end, each read by its own conventions."""
    frames = [_frame(table, tables[0]) for table in tables]
    # The same recording may stand beside its readings of an earlier revision.
    names = [
        set(zip(frame["source"], frame.get("recipe", frame["source"]), strict=True))
        for frame in frames
        if "source" in frame
    ]
    if twice := {
        name
        for i, later in enumerate(names)
        for earlier in names[:i]
        for name, _ in later & earlier
    }:
        raise InputError(
            f"Two inputs hold a recording named {min(twice)}. Analyse them together, or rename one."
        )
    return TypedTable(pd.concat(frames, ignore_index=True), "the table")


def _frame(table: Table, spelling: Table) -> pd.DataFrame:
    """Return a table's typed columns, with the headers spelt as in another."""
    names = {c: spelling.find(c) if spelling.has(c) else c for c in table.columns}
    return pd.DataFrame({name: _typed(table, column) for column, name in names.items()}, copy=False)


def _typed(table: Table, column: str) -> object:
    kind = "text" if column in ("source", "timestamp") else table.kind(column)
    if kind == "time":
        return table.times(column).array
    # As objects, the rows that hold one text share it.
    return pd.Series(table.text(column), dtype=object) if kind == "text" else table.numbers(column)

"""A model as users hold it: sensors, and how to measure and join their inputs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Unpack

import numpy as np
import pandas as pd
from pydantic import Field

from frothscope.analysis import measure_recordings, period_s, recipe_label
from frothscope.core import InputError, PathLike, Setup, View
from frothscope.descriptors import BandNetwork
from frothscope.labels import JoinRule, Samples, join, without_partner
from frothscope.models import Graph, Observations, Record, Sensor, Stored, read_file, write_file
from frothscope.sources import Recording
from frothscope.training._recheck import recheck
from frothscope.training._rows import Data, Reader, ReadOptions, Rows, Sheet


class Measuring(Stored):
    """How a model's readings were measured."""

    setup: Setup
    recipe_label: str
    #: The band network's graph, so that predicting needs no download.
    network: Graph | None = None


class Model(Stored):
    """A validated model of one or more targets. `train` makes one and `load_model` reads one."""

    sensors: Annotated[tuple[Sensor, ...], Field(min_length=1)]
    #: None for a model of a user's own table.
    measuring: Measuring | None
    rule: JoinRule
    #: Inputs that came from the label sheet.
    process_inputs: tuple[str, ...] = ()
    #: Recordings that failed or were cut short in training.
    failures: dict[str, str] = {}

    @property
    def record(self) -> Record:
        """What validation found for the first target."""
        return self.sensors[0].record

    @property
    def records(self) -> dict[str, Record]:
        """What validation found, by target."""
        return {sensor.target: sensor.record for sensor in self.sensors}

    @property
    def view(self) -> View | None:
        """The view that the training data was measured in."""
        return self.measuring.setup.view if self.measuring else None

    def metrics(self) -> dict[str, object]:
        """Return the first target's scores and, if there are several, all under `targets`."""
        each = {target: record.metrics() for target, record in self.records.items()}
        return self.record.metrics() | ({"targets": each} if len(each) > 1 else {})

    def __repr__(self) -> str:
        return f"Model({', '.join(f'{t!r} by {r.method}' for t, r in self.records.items())})"

    def save(self, path: PathLike) -> None:
        """Write the model as one file, atomically."""
        write_file(self, path)

    def predict(
        self,
        data: Data,
        *,
        labels: Sheet | None = None,
        per_source: bool = False,
        view: View | None = None,
        every_s: float | None = None,
        per_frame: bool = False,
        **options: Unpack[ReadOptions],
    ) -> pd.DataFrame:
        """Estimate the targets for recordings, readings or a table.

        Parameters
        ----------
        data : DataFrame, path or sequence of paths
            Recordings are measured as the training data was, unless `view`, `every_s` or
            `per_frame` say otherwise.
        labels : path or DataFrame, optional
            A sheet with the model's process inputs, or with the assays so far.
        per_source : bool
            One row per recording, in place of one per reading.
        **options
            See `ReadOptions`.

        Returns
        -------
        DataFrame
            `estimate`, `lower` and `upper` (90 %) or `p_<class>`, `status` and `reason`. With
            several targets, each of these begins with the target's name.
        """
        rows, samples = self._rows(data, labels, view, every_s, per_frame, Reader(**options), [])
        if per_source and rows.sources is None:
            raise InputError(
                f"--per-source needs a column 'source', which {rows.table.name} lacks."
            )
        tables = [self._places(rows, per_source)]
        for sensor in self.sensors:
            table = sensor.estimate(self._observe(sensor, rows, samples), per_recording=per_source)
            tables.append(table.add_prefix(f"{sensor.target}_") if self.sensors[1:] else table)
        estimates = pd.concat(tables, axis=1)
        estimates.attrs["failures"] = dict(rows.failures)
        return estimates

    def validate(  # type: ignore[override]
        self,
        data: Data,
        *,
        labels: Sheet | None = None,
        view: View | None = None,
        every_s: float | None = None,
        per_frame: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Model":
        """Score the model against newer labels. The arguments are those of `predict`.

        Returns
        -------
        Model
            The same model, whose `records` now hold these scores.
        """
        targets = list(self.records)
        rows, samples = self._rows(
            data, labels, view, every_s, per_frame, Reader(**options), targets
        )
        samples = samples or join(rows.table, None, self.rule)
        notes = without_partner(rows.table, samples)
        sensors = []
        for sensor in self.sensors:
            record = recheck(sensor, rows, samples, self._observe(sensor, rows, samples), notes)
            sensors.append(sensor.model_copy(update={"record": record}))
        return self.model_copy(update={"sensors": tuple(sensors), "failures": rows.failures})

    @cached_property
    def _network(self) -> BandNetwork | None:
        return (
            BandNetwork(self.measuring.network)
            if self.measuring and self.measuring.network
            else None
        )

    def _rows(
        self,
        data: Data,
        labels: Sheet | None,
        view: View | None,
        every_s: float | None,
        per_frame: bool,
        reader: Reader,
        targets: Sequence[str],
    ) -> tuple[Rows, Samples | None]:
        sheet = None if labels is None else reader.table(labels, [*targets, *self.process_inputs])
        wanted = [] if self.measuring else [*targets, *self.sensors[0].inputs.names]
        opened = reader.open(data, wanted, is_labelled=sheet is None)
        if opened.recordings and sheet is None and (needed := [*targets, *self.process_inputs]):
            raise InputError(f"Give --labels with a sheet that has {', '.join(needed)}.")

        def measure(recordings: list[Recording]) -> pd.DataFrame:
            if self.measuring is None:
                raise InputError("This model was trained on a table, so it cannot read recordings.")
            setup = self.measuring.setup
            self._check_label(recipe_label(setup.recipe, self._network), "This frothscope measures")
            period = period_s(every_s, per_frame, default=setup.every_s)
            setup = setup.replace(view=view or setup.view, every_s=period)
            self._check_setup(setup)
            return measure_recordings(recordings, setup, self._network, reader)

        rows = opened.rows(measure)
        if self.measuring:
            self._check_label(rows.recipe_label, "These readings were measured")
            for setup in rows.setups:
                self._check_setup(setup)
        if sheet is not None:
            return rows, join(rows.table, sheet, self.rule, skip=list(self.records))
        if lacking := [name for name in self.process_inputs if not rows.table.has(name)]:
            raise InputError(f"Give --labels with a sheet that has {', '.join(lacking)}.")
        in_time = self.rule.time and (rows.table.has(self.rule.time) or not self.measuring)
        return rows, join(rows.table, None, self.rule) if in_time else None

    def _check_label(self, label: str | None, subject: str) -> None:
        own = self.measuring.recipe_label if self.measuring else ""
        if label is None:
            raise InputError(
                f"The model needs readings by the recipe {own}; this table names no recipe."
            )
        if label.rpartition(":")[2] != own.rpartition(":")[2]:
            raise InputError(
                f"{subject} by the recipe {label}, but the model was trained on {own}. "
                "Measure the same way, or train again."
            )

    def _check_setup(self, setup: Setup) -> None:
        own = self.measuring.setup if self.measuring else setup
        if (own.view.mm_per_px is None) != (setup.view.mm_per_px is None):
            unit, advice = (
                ("millimetres", "Give") if own.view.mm_per_px else ("pixels", "Leave out")
            )
            raise InputError(f"The model was trained on lengths in {unit}. {advice} --mm-per-px.")
        if own.every_s != setup.every_s and any(s.inputs.window > 1 for s in self.sensors):
            period = f"every {own.every_s:g} s" if own.every_s else "per frame"
            raise InputError(
                f"The model's window counts readings taken {period}. Measure the same way."
            )

    def _observe(self, sensor: Sensor, rows: Rows, samples: Samples | None) -> Observations:
        values = rows.values(sensor.inputs.names, samples)
        return rows.observations(values, sensor.inputs, sensor.target, samples, self.rule)

    def _places(self, rows: Rows, per_source: bool) -> pd.DataFrame:
        """Return the columns that say which input an estimate belongs to."""
        table = rows.table
        if per_source:
            return pd.DataFrame({"source": pd.unique(table.text("source"))})
        places: dict[str, object] = {}
        for name in ("source", "frame", "time_s", "timestamp", self.rule.time):
            if name and table.has(name):
                is_count = self.measuring and name in ("frame", "time_s")
                places[name] = table.numbers(name) if is_count else table.text(name)
        frame = pd.DataFrame(places or {"row": np.arange(1, len(table) + 1)})
        return frame.astype({"frame": "Int64"}) if self.measuring and "frame" in frame else frame


def load_model(path: PathLike) -> Model:
    """Read a model file. It holds no code, and none is run."""
    return read_file(Model, path)

"""A model as users hold it: sensors, and how to measure and join their inputs."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from pydantic import Field

from frothscope.analysis import Provenance, measure_recordings, period_s
from frothscope.core import InputError, PathLike, View
from frothscope.descriptors import BandNetwork
from frothscope.labels import JoinRule, Samples, join, row_times, without_partner
from frothscope.models import Graph, Observations, Record, Sensor, Stored, read_file, write_file
from frothscope.prediction import _format_1
from frothscope.prediction._concentrates import estimate_labels, masses_of
from frothscope.prediction._fit import check_fit, revision_doubt
from frothscope.prediction._places import places, with_empty_rows
from frothscope.prediction._process_values import expiries
from frothscope.prediction._recheck import recheck
from frothscope.prediction._rows import Data, Reader, ReadOptions, Rows, Sheet
from frothscope.sources import Recording
from frothscope.tables import is_table

_NO_ONE_LABEL = (
    "the model learnt from parts of recordings, and a mean over time is no product's assay: "
    "estimate per label"
)


class Measuring(Provenance):
    """How a model's readings were measured."""

    #: The band network's graph, so that predicting and retraining need no download.
    network: Graph | None = None

    @classmethod
    def of(cls, provenance: Provenance, network: BandNetwork | None) -> "Measuring":
        facts = {name: getattr(provenance, name) for name in Provenance.model_fields}
        return cls(**facts, network=network.graph if network else None)

    @cached_property
    def band_network(self) -> BandNetwork | None:
        return BandNetwork(self.network) if self.network else None

    def assume(self, label: str) -> Provenance:
        """Return what is known of readings that have lost their `setup` column."""
        if label.rpartition(":")[2] == self.fingerprint:
            return self
        return Provenance.of_label(label, self.setup, self.band_network)


class Model(Stored):
    """A validated model of one or more targets. `train` makes one and `load_model` reads one."""

    sensors: Annotated[tuple[Sensor, ...], Field(min_length=1)]
    #: None for a model of a user's own table.
    measuring: Measuring | None
    rule: JoinRule
    #: The other options of its training, with which `retrain` fits it again.
    options: dict[str, Any]
    #: Inputs that came from the label sheet, or from tags.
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
        check_model_path(path)
        write_file(self, path)

    def predict(
        self,
        data: Data,
        *,
        labels: Sheet | None = None,
        per_source: bool = False,
        per_label: bool = False,
        mass: str | None = None,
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
        per_label : bool
            One row per row of `labels`, such as a timed concentrate. With their masses, a number
            also gets `cumulative_estimate`, with its own interval and status.
        mass : str, optional
            The sheet's column of masses, if its name does not tell.
        **options
            See `ReadOptions`.

        Returns
        -------
        DataFrame
            `estimate`, `lower` and `upper` (90 %) or `p_<class>`, `status` and `reason`. With
            several targets, each of these begins with the target's name. A DataFrame's index is
            kept, so the estimates can be assigned to it.
        """
        if (per_label or mass) and (per_source or labels is None or not per_label):
            raise InputError(
                "Estimates for the rows of a sheet need that sheet, and are not per recording. "
                "Only they use masses.",
                parameter=("per_label", "labels"),
            )
        rows, samples = self._rows(data, labels, view, every_s, per_frame, Reader(**options), [])
        if per_label and samples:
            return self._per_label(rows, samples, mass)
        if per_source and rows.sources is None:
            raise InputError(
                f"One row per recording needs a column 'source', which {rows.table.name} lacks.",
                parameter="per_source",
            )
        tables = []
        for sensor in self.sensors:
            seen = self._observe(sensor, rows, samples)
            if per_source and sensor.is_of_parts:
                seen = seen.doubting(_NO_ONE_LABEL)
            tables.append(sensor.estimate(seen, groups=seen.recordings if per_source else None))
        estimates = places(rows, self.rule.time, per_source=per_source).join(self._together(tables))
        if not per_source and isinstance(data, pd.DataFrame):
            estimates.index = data.index
        elif not (per_source or self.measuring):
            estimates = with_empty_rows(estimates, rows.table)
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
            seen = self._observe(sensor, rows, samples)
            record = recheck(sensor, rows, samples, self.rule, seen, notes)
            sensors.append(sensor.model_copy(update={"record": record}))
        return self.model_copy(update={"sensors": tuple(sensors), "failures": rows.failures})

    def _per_label(self, rows: Rows, samples: Samples, mass: str | None) -> pd.DataFrame:
        masses = masses_of(samples, mass)
        tables = [
            estimate_labels(sensor, self._observe(sensor, rows, samples), rows, samples, masses)
            for sensor in self.sensors
        ]
        estimates = samples.beside(self._together(tables), rows.sources)
        estimates.attrs["failures"] = dict(rows.failures)
        return estimates

    def _together(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """Put the targets' estimates side by side; under their names, if they are several."""
        if not tables[1:]:
            return tables[0]
        named = zip(self.records, tables, strict=True)
        return pd.concat([table.add_prefix(f"{target}_") for target, table in named], axis=1)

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
        measuring = self.measuring
        inputs = [name for sensor in self.sensors for name in sensor.inputs.names]
        others = [name for name in inputs if not (measuring and name in measuring.families)]
        opened = replace(opened, historian=reader.historian(self.rule, others))
        if opened.recordings and measuring is None:
            raise InputError("This model was trained on a table, so it cannot read recordings.")
        if sheet is None:
            opened.require_labels(targets)
            opened.require_labels(others if measuring else [], ("labels", "tags"))

        def measure(recordings: list[Recording]) -> pd.DataFrame:
            assert measuring
            period = period_s(every_s, per_frame, default=measuring.setup.every_s)
            sized = measuring.setup.sized(view or measuring.setup.view)
            setup = measuring.setup.replace(view=sized, every_s=period, size_px=None)
            for sensor in self.sensors:
                check_fit(sensor, measuring, Provenance.today(setup, measuring.band_network))
            return measure_recordings(recordings, setup, measuring.band_network, reader)

        if measuring:
            opened.require_readings(
                f"The model needs readings by the recipe {measuring.recipe_label}"
            )
        rows = opened.rows(measure)
        if measuring:
            for seen, sensor in product(rows.origins(measuring.assume).provenances, self.sensors):
                check_fit(sensor, measuring, seen)
        rows.note_unused(
            None if view == self.view or opened.recordings else view, every_s, per_frame
        )
        for name in inputs:
            if name not in self.process_inputs:
                rows.table.find(name)
        if sheet is not None:
            return rows, join(rows.table, sheet, self.rule, skip=list(self.records))
        if lacking := [name for name in self.process_inputs if not rows.table.has(name)]:
            raise InputError(
                f"Give a sheet that has {', '.join(lacking)}.", parameter=("labels", "tags")
            )
        time = self.rule.time
        # `time` may be the label sheet's column, while the inputs' own has another name.
        has_own = self.measuring or (
            row_times(rows.table, self.rule) and not any(map(rows.table.has, self.records))
        )
        in_time = time and (rows.table.has(time) or not has_own)
        return rows, join(rows.table, None, self.rule) if in_time else None

    def _observe(self, sensor: Sensor, rows: Rows, samples: Samples | None) -> Observations:
        values = rows.values(sensor.inputs.names, samples, self.rule, sensor.inputs.delay)
        seen = rows.observations(values, sensor.inputs, sensor.target, samples, self.rule)
        seen = seen.doubting(expiries(rows.table, samples, self.rule, sensor))
        if self.measuring is None:
            return seen
        origins = rows.origins(self.measuring.assume)
        doubts = [revision_doubt(sensor, self.measuring, one) for one in origins.provenances]
        seen = replace(seen, eras=origins.eras(self.measuring, sensor.used_inputs))
        return seen.doubting(np.array(doubts, object)[origins.of_row])


def check_model_path(path: PathLike) -> None:
    """Raise if a model saved at `path` would pose as a table, or replace another kind of file."""
    path = Path(path)
    is_other = path.is_file() and path.stat().st_size and not zipfile.is_zipfile(path)
    if path.suffix.lower() != ".froth" and (is_table(path) or is_other):
        raise InputError(f"{path} is no name for a model. Choose one that ends in .froth.")


def load_model(path: PathLike) -> Model:
    """Read a model file. It holds no code, and none is run."""
    return read_file(Model, path, [_format_1.migrate])

"""One training: each target by each method, on shared folds."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from frothscope.analysis import Provenance, band_network, measure_recordings
from frothscope.core import (
    PRESETS,
    InputError,
    PathLike,
    Recipe,
    Setup,
)
from frothscope.descriptors import BandNetwork
from frothscope.labels import (
    JoinRule,
    join,
    listed,
    without_partner,
)
from frothscope.models import (
    CNN_LSTMS,
    PAPER_RECIPES,
    PSO_RVFLN,
    Method,
    Sensor,
)
from frothscope.prediction import Measuring, Model, Opened, Reader, Rows, read_truth
from frothscope.sources import Recording
from frothscope.tables import Table, fold
from frothscope.training._band_training import BandTraining
from frothscope.training._cautions import cautions, steady_trend
from frothscope.training._columns import froth_inputs, own_inputs
from frothscope.training._dataset import build_dataset
from frothscope.training._known_at_once import delay_notes, delayed_inputs
from frothscope.training._plan import TrainingPlan, is_class_target
from frothscope.training._readings import TrainingReadings, training_readings
from frothscope.training._sensor import Folds, Trained, plan_folds, train_sensor


class _Source(NamedTuple):
    """What the methods of one recipe learn from."""

    rows: Rows
    bands: BandTraining | None
    #: None for a user's own table.
    readings: TrainingReadings | None


@dataclass
class TrainingRun:
    """One call of `train`. Recordings are measured once for each recipe that a method needs."""

    plan: TrainingPlan
    rule: JoinRule
    reader: Reader
    sheet: Table | None
    opened: Opened
    setup: Setup
    recipe: Recipe | None
    weights: PathLike | None
    #: In retraining: how the new model is to measure, as far as the readings allow.
    wanted: Measuring | None = None
    _measured: dict[tuple[Recipe, bool], _Source] = field(default_factory=dict)
    _folds: dict[str, Folds] = field(default_factory=dict)

    def model(self) -> Model:
        plan = self.plan
        ways = {self._way(method) for method in plan.methods}
        if plan.targets[1:] and (len(ways) > 1 or plan.train_network):
            raise InputError(
                "Several targets share one way of measuring. Name a recipe, or train each alone.",
                parameter="recipe",
            )
        sensors = []
        for target in plan.targets:
            results = {method: self._train(target, method) for method in plan.methods}
            best = min(results, key=lambda method: results[method].loss)
            sensors.append(_with_rivals(results[best].sensor, results))
        rows, _, readings = self.rows(best)
        # Retraining keeps the model's recipe, and so the methods that shared it.
        methods = [method for method in plan.methods if self._way(method) == self._way(best)]
        return Model(
            sensors=tuple(sensors),
            measuring=self._measuring(readings, results[best].network) if readings else None,
            rule=self.rule,
            options=plan.replace(methods=methods).model_dump(mode="json"),
            process_inputs=tuple(
                name
                for name in plan.inputs
                if not rows.table.has(name) or name in self.opened.tag_names
            ),
            failures=rows.failures,
        )

    def _way(self, method: str) -> tuple[Recipe, bool]:
        """Return the recipe that a method measures by, and whether it trains its own network."""
        implied = PAPER_RECIPES.get(method, "default") if self.opened.recordings else "default"
        usual = self.wanted.setup.recipe if self.wanted else PRESETS[implied]
        return self.recipe or usual, self.plan.train_network and method == PSO_RVFLN

    def rows(self, method: str) -> _Source:
        """Return the rows that a method learns from, measuring them if need be."""
        way = recipe, trains_network = self._way(method)
        if way not in self._measured:
            setup = self.setup.replace(recipe=recipe)
            bands = (
                BandTraining(self.weights, self.plan.budget, self.plan.seed, self.reader)
                if trains_network
                else None
            )

            def measure(recordings: list[Recording]) -> pd.DataFrame:
                if bands:
                    return bands.measure(recordings, setup)
                return measure_recordings(recordings, setup, self._network(recipe), self.reader)

            rows, readings = self.opened.rows(measure), None
            if rows.is_readings:
                readings = training_readings(
                    rows, setup, self._network, recipe=self.recipe, wanted=self.wanted
                )
            self._measured[way] = _Source(readings.rows if readings else rows, bands, readings)
        return self._measured[way]

    def _network(self, recipe: Recipe) -> BandNetwork | None:
        own = self.wanted.band_network if self.wanted and recipe.nsst_cnn else None
        return own or band_network(recipe, self.weights)

    def _measuring(self, readings: TrainingReadings, trained: bytes | None) -> Measuring:
        if trained:
            network = BandNetwork(trained)
            return Measuring.of(Provenance.today(readings.provenance.setup, network), network)
        return Measuring.of(readings.provenance, self._network(readings.provenance.setup.recipe))

    def _columns(
        self, source: _Source, method: str, notes: list[str], *, is_class: bool
    ) -> tuple[dict[str, bool], list[str]]:
        """Return the froth's inputs, each with whether it changes with the lamp, and the others."""
        plan, table = self.plan, source.rows.table
        if source.readings:
            setup = source.readings.provenance.setup
            froth = froth_inputs(table, setup, as_ash_paper=method in CNN_LSTMS, is_class=is_class)
            taken = {fold(name) for name in (*froth, *plan.targets)}
            return (
                {n: lit for n, lit in froth.items() if fold(n) not in map(fold, plan.targets)},
                [name for name in plan.inputs if fold(name) not in taken],
            )
        names = list(plan.inputs)
        if self.opened.historian and self.opened.historian.is_whole:  # no input was named
            names = [name for name in names if name not in self.opened.tag_names]
        if not any(map(table.has, names)) and (self.sheet is not None or not names):
            besides = [
                *plan.targets,
                *filter(None, [plan.group, self.rule.time, self.rule.key]),
                "source",
            ]
            own, counting = own_inputs(table, besides=besides)
            names = own + names
            notes += [
                f"Not inputs, as they only count or date the rows: {listed(counting)}."
            ] * bool(counting)
        return {}, names

    def _train(self, target: str, name: str) -> Trained:
        plan = self.plan
        rows, bands, readings = source = self.rows(name)
        samples = join(rows.table, self.sheet, self.rule, skip=[*plan.targets, *plan.inputs])
        if plan.assay_delay_s and samples.times_s is None:
            raise InputError("An assay delay needs the column of sample times.", parameter="time")
        is_class = is_class_target(plan, samples.sheet, target)
        truth = read_truth(rows, samples, self.rule, target, is_class=is_class, group=plan.group)
        truth.notes.extend(without_partner(rows.table, samples))
        truth.notes.extend(cautions(rows.table, samples, self.rule, plan.group))
        truth.notes.extend(steady_trend(truth, target))
        if (
            is_class
            and not plan.kind
            and samples.sheet.kind(samples.sheet.find(target)) == "number"
        ):
            truth.notes.append(
                f"The values of {target!r} are taken as classes; "
                "with the kind 'number' they are amounts."
            )
        froth, process = self._columns(source, name, truth.notes, is_class=is_class)
        columns = froth | dict.fromkeys(process, False)
        eras = np.zeros(len(rows.table), np.intp)
        if readings:
            eras = readings.origins.eras(readings.provenance, list(columns))
            truth.notes.extend(readings.notes(list(columns)))
        window = plan.window if name in CNN_LSTMS else 1
        build = partial(
            build_dataset,
            rows,
            samples,
            truth,
            target,
            columns,
            process_inputs=process,
            eras=eras,
            rule=self.rule,
            assay_delay_s=plan.assay_delay_s,
            window=window,
        )
        dataset = build(delayed=delayed_inputs(plan, process, [rows.table, samples.sheet]))
        if plan.assay_delay_s:
            dataset.truth.notes.extend(
                delay_notes(dataset, build, plan, rows, samples, self.rule, target)
            )
        elif not readings:
            dataset.truth.notes.append(f"Inputs: {listed(dataset.inputs.names, 60)}.")
        folds = self._folds.setdefault(
            target, plan_folds(dataset, folds=plan.folds, seed=plan.seed)
        )
        return train_sensor(
            dataset,
            target,
            Method(name, plan.budget, window, plan.activation, plan.seed),
            folds,
            relearn=bands.relearn(dataset.rows) if bands else None,
            frame_split=plan.frame_split,
            jobs=self.reader.jobs,
            scheduler=self.reader.scheduler,
            progress=self.reader.progress,
        )


def _with_rivals(sensor: Sensor, results: dict[str, Trained]) -> Sensor:
    """Put the other methods' scores, and their candidates', beside the chosen one's."""
    records = [result.sensor.record for result in results.values()]
    rivals = {name: scores for record in records for name, scores in record.rivals.items()}
    rivals |= {record.method: record.validation for record in records}
    del rivals[sensor.record.method]
    notes = sensor.record.notes
    if len(records) > 1:
        notes += (
            f"{sensor.record.method} scored best of {len(records)} methods, "
            "which flatters it a little.",
        )
    return sensor.model_copy(
        update={"record": sensor.record.model_copy(update={"rivals": rivals, "notes": notes})}
    )

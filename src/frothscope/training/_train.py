"""Inputs and labels to a validated model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Unpack

import pandas as pd
from pydantic import Field, field_validator

from frothscope import networks
from frothscope.analysis import band_network, measure_recordings, period_s, recipe_label
from frothscope.core import (
    PRESETS,
    InputError,
    PathLike,
    Recipe,
    Settings,
    Setup,
    View,
    load_recipe,
    require,
)
from frothscope.descriptors import BandNetwork
from frothscope.labels import (
    Duration,
    JoinRule,
    duration_s,
    holds_classes,
    join,
    listed,
    without_partner,
    zone_of,
)
from frothscope.models import (
    AUTO,
    METHODS,
    NRBO_CNN_LSTM,
    PAPER_RECIPES,
    PSO_RVFLN,
    Budget,
    Method,
    Sensor,
)
from frothscope.sources import Recording
from frothscope.tables import Table, fold
from frothscope.training._band_training import BandTraining
from frothscope.training._columns import froth_inputs, own_inputs
from frothscope.training._dataset import build_dataset, read_truth
from frothscope.training._model import Measuring, Model
from frothscope.training._rows import Data, Opened, Reader, ReadOptions, Rows, Sheet
from frothscope.training._sensor import Folds, Trained, plan_folds, train_sensor

_log = logging.getLogger(__name__)


class _Plan(Settings):
    """What to learn, and how."""

    targets: Annotated[tuple[str, ...], Field(min_length=1)]
    methods: Annotated[tuple[str, ...], Field(min_length=1)]
    inputs: tuple[str, ...]
    group: str | None
    kind: Literal["number", "class"] | None
    assay_delay_s: Annotated[float, Field(gt=0)] | None
    budget: Budget
    window: Annotated[int, Field(ge=1, le=1000)]
    activation: str
    train_network: bool
    frame_split: bool
    folds: Annotated[int, Field(ge=2, le=100)]
    seed: Annotated[int, Field(ge=0, lt=2**31)]

    @field_validator("methods", "activation")
    @classmethod
    def _check_known(cls, value: tuple[str, ...] | str) -> tuple[str, ...] | str:
        names, known = (
            ([value], networks.ACTIVATIONS) if isinstance(value, str) else (value, METHODS)
        )
        if not set(names) <= set(known):
            raise ValueError(f"choose from {', '.join(known)}")
        return value


def train(
    data: Data,
    *,
    target: str | Sequence[str],
    labels: Sheet | None = None,
    method: str | Sequence[str] = AUTO,
    inputs: str | Sequence[str] = (),
    group: str | None = None,
    kind: Literal["number", "class"] | None = None,
    key: str | None = None,
    time: str | None = None,
    assay_delay: Duration | None = None,
    sample_window: Duration | None = None,
    lag: Duration | None = None,
    time_zone: str | None = None,
    view: View | None = None,
    recipe: Recipe | PathLike | None = None,
    every_s: float | None = None,
    per_frame: bool = False,
    weights: PathLike | None = None,
    budget: Budget = "default",
    window: int = 1,
    activation: str = "sigmoid",
    train_network: bool = False,
    frame_split: bool = False,
    folds: int = 5,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> Model:
    """Train and validate a model of a number, such as ash, or of a class, such as the condition.

    Parameters
    ----------
    data : DataFrame, path or sequence of paths
        Recordings, readings from `analyze`, or a table of your own.
    target : str or sequence of str
        The column to estimate, of `labels` or else of `data`.
    labels : path or DataFrame, optional
        A sheet that is joined by file name, by time, or by the intervals `start` to `end`.
    method : str or sequence of str
        `auto`, `nrbo-cnn-lstm`, `pso-rvfln` or a candidate of `auto`. Several are compared on the
        same folds, and the best is kept.
    inputs : sequence of str
        Further inputs from `labels`. For a table of your own, the inputs.
    group : str, optional
        A column whose rows are never split. By default, the recording.
    kind : {"number", "class"}, optional
        By default, text and codes such as 1, 2, 3 are classes.
    key : str, optional
        The sheet's column of recording names, if it is not plain which.
    time : str, optional
        The column of sample times. Validation then runs forward.
    assay_delay, sample_window, lag : str or timedelta, optional
        Time from sample to result, after which an assay becomes an input; time over which a
        composite sample was gathered; time from the froth to its sample. Such as "2h".
    time_zone : str, optional
        For times that state none, such as "Australia/Perth".
    view, recipe, every_s, per_frame, weights
        How to measure recordings; see `analyze`. A paper's method implies its recipe.
    budget : {"quick", "default", "paper"}
        How long the NRBO and PSO searches run.
    window : int
        Readings that the CNN-LSTM sees at once; 1 is the paper's.
    activation : str
        Of PSO-RVFLN: `sigmoid`, `hard-limit`, `radial-basis` or `sine`.
    train_network : bool
        Train VGG16 inside each fold, as the condition paper does. It wants a GPU.
    frame_split : bool
        Also score the papers' split by frame, which leaks.
    folds, seed : int
    **options
        See `ReadOptions`.
    """
    plan = _Plan(
        targets=_names(target),
        methods=_names(method),
        inputs=_names(inputs),
        group=group,
        kind=kind,
        assay_delay_s=duration_s(assay_delay, "--assay-delay"),
        budget=budget,
        window=window,
        activation=activation,
        train_network=train_network,
        frame_split=frame_split,
        folds=folds,
        seed=seed,
    )
    rule = JoinRule(
        key=key,
        time=time,
        time_zone=time_zone and zone_of(time_zone).key,
        sample_window_s=duration_s(sample_window, "--sample-window"),
        lag_s=duration_s(lag, "--lag") or 0,
    )
    reader = Reader(**options)
    wanted = [*plan.targets, *plan.inputs, *filter(None, [key, time])]
    sheet = None if labels is None else reader.table(labels, wanted)
    opened = reader.open(data, wanted, is_labelled=sheet is None)
    _check_before_measuring(plan, rule, sheet, opened)
    setup = Setup(view=view or View(), every_s=period_s(every_s, per_frame))
    job = _Job(
        plan, rule, reader, sheet, opened, setup, load_recipe(recipe) if recipe else None, weights
    )
    return job.model()


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def _check_before_measuring(
    plan: _Plan, rule: JoinRule, sheet: Table | None, opened: Opened
) -> None:
    """Find the mistakes that would otherwise show only after minutes of work."""
    if sheet is None and opened.recordings:
        raise InputError("Recordings need --labels: a sheet with their names and the target.")
    for target in plan.targets:
        _is_class(plan, opened.tables[0] if sheet is None else sheet, target)
    if both := {*map(fold, plan.targets)} & {*map(fold, plan.inputs)}:
        raise InputError(f"{min(both)!r} cannot be both a target and an input.")
    if sheet is not None and not opened.tables:
        for name in filter(None, [*plan.inputs, rule.key, rule.time]):
            sheet.find(name)
    if plan.window > 1 and NRBO_CNN_LSTM not in plan.methods:
        raise InputError(f"--window is a setting of --method {NRBO_CNN_LSTM}.")
    if plan.train_network and (opened.tables or PSO_RVFLN not in plan.methods):
        raise InputError(f"--train-network needs recordings and --method {PSO_RVFLN}.")
    if NRBO_CNN_LSTM in plan.methods or plan.train_network:
        require("torch", extra="train", purpose="Training a paper's network")


def _is_class(plan: _Plan, sheet: Table, target: str) -> bool:
    """Whether `target` holds classes. Raises if it cannot be read as the methods need it."""
    found = sheet.kind(sheet.find(target))
    if found == "empty":
        raise InputError(f"The column {target!r} of {sheet.name} is empty.")
    for_class, for_number = PSO_RVFLN in plan.methods, NRBO_CNN_LSTM in plan.methods
    if plan.kind:
        is_class = plan.kind == "class"
    else:
        is_class = holds_classes(sheet, target) and not (for_number and found == "number")
    if (for_class and not is_class) or (for_number and is_class):
        method, held = (NRBO_CNN_LSTM, "classes") if is_class else (PSO_RVFLN, "numbers")
        raise InputError(
            f"{target!r} holds {held}, which {method} does not estimate. Change --method or --kind."
        )
    if not is_class:
        sheet.numbers(target)
    return is_class


@dataclass
class _Job:
    """One call of `train`. Recordings are measured once for each recipe that a method needs."""

    plan: _Plan
    rule: JoinRule
    reader: Reader
    sheet: Table | None
    opened: Opened
    setup: Setup
    recipe: Recipe | None
    weights: PathLike | None
    _measured: dict[tuple[Recipe, bool], tuple[Rows, BandTraining | None]] = field(
        default_factory=dict
    )
    _folds: dict[str, Folds] = field(default_factory=dict)

    def model(self) -> Model:
        plan = self.plan
        ways = {self._way(method) for method in plan.methods}
        if plan.targets[1:] and (len(ways) > 1 or plan.train_network):
            raise InputError(
                "Several targets share one way of measuring. Name a --recipe, or train each alone."
            )
        sensors = []
        for target in plan.targets:
            results = {method: self._train(target, method) for method in plan.methods}
            best = min(results, key=lambda method: results[method].loss)
            sensors.append(_with_rivals(results[best].sensor, results))
        rows, _ = self._rows(best)
        return Model(
            sensors=tuple(sensors),
            measuring=self._measuring(rows, results[best].network),
            rule=self.rule,
            process_inputs=tuple(name for name in plan.inputs if not rows.table.has(name)),
            failures=rows.failures,
        )

    def _way(self, method: str) -> tuple[Recipe, bool]:
        """Return the recipe that a method measures by, and whether it trains its own network."""
        implied = PAPER_RECIPES.get(method, "default") if self.opened.recordings else "default"
        return self.recipe or PRESETS[implied], self.plan.train_network and method == PSO_RVFLN

    def _rows(self, method: str) -> tuple[Rows, BandTraining | None]:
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
                return measure_recordings(
                    recordings, setup, band_network(recipe, self.weights), self.reader
                )

            self._measured[way] = self.opened.rows(measure), bands
        return self._measured[way]

    def _setup_of(self, rows: Rows) -> Setup | None:
        """Return how readings were taken; None for a user's own table."""
        if rows.recipe_label is None:
            return None
        if not rows.setups:  # the column was deleted, so the options must say
            name = rows.recipe_label.rpartition(":")[0]
            return self.setup.replace(
                recipe=self.recipe or load_recipe(name if name in PRESETS else "default")
            )
        if len({setup.view.mm_per_px is None for setup in rows.setups}) > 1:
            raise InputError("The readings mix millimetres and pixels. Give every view a scale.")
        if len({setup.view for setup in rows.setups}) > 1:
            _log.warning(
                "The readings have several views. The model keeps the first for new recordings."
            )
        return rows.setups[0]

    def _measuring(self, rows: Rows, trained: bytes | None) -> Measuring | None:
        setup = self._setup_of(rows)
        if setup is None or rows.recipe_label is None:
            return None
        network = BandNetwork(trained) if trained else band_network(setup.recipe, self.weights)
        label = recipe_label(setup.recipe, network) if trained else rows.recipe_label
        return Measuring(
            setup=setup, recipe_label=label, network=network.graph if network else None
        )

    def _columns(self, rows: Rows, method: str, notes: list[str]) -> dict[str, bool]:
        """Return the inputs, each with whether it changes with the lamp."""
        plan, table = self.plan, rows.table
        if setup := self._setup_of(rows):
            froth = froth_inputs(table, setup, as_ash_paper=method == NRBO_CNN_LSTM)
            taken = {fold(name) for name in (*froth, *plan.targets)}
            extra = [name for name in plan.inputs if fold(name) not in taken]
            return {
                n: lit for n, lit in froth.items() if fold(n) not in map(fold, plan.targets)
            } | dict.fromkeys(extra, False)
        names = list(plan.inputs)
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
        notes.append(f"Inputs: {listed(names, 60)}.")
        return dict.fromkeys(names, False)

    def _train(self, target: str, name: str) -> Trained:
        plan = self.plan
        rows, bands = self._rows(name)
        samples = join(rows.table, self.sheet, self.rule, skip=[*plan.targets, *plan.inputs])
        if plan.assay_delay_s and samples.times_s is None:
            raise InputError("--assay-delay needs --time: the column of sample times.")
        is_class = _is_class(plan, samples.sheet, target)
        truth = read_truth(rows, samples, target, is_class=is_class, group=plan.group)
        truth.notes.extend(without_partner(rows.table, samples))
        if (
            is_class
            and not plan.kind
            and samples.sheet.kind(samples.sheet.find(target)) == "number"
        ):
            truth.notes.append(
                f"The values of {target!r} are taken as classes; --kind number takes them as amounts."
            )
        columns = self._columns(rows, name, truth.notes)
        window = plan.window if name == NRBO_CNN_LSTM else 1
        dataset = build_dataset(
            rows,
            samples,
            truth,
            target,
            columns,
            rows.values(list(columns), samples),
            rule=self.rule,
            assay_delay_s=plan.assay_delay_s,
            window=window,
        )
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
            f"{sensor.record.method} scored best of {len(records)} methods, which flatters it a little.",
        )
    return sensor.model_copy(
        update={"record": sensor.record.model_copy(update={"rivals": rivals, "notes": notes})}
    )

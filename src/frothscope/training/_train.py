"""Inputs and labels to a validated model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Unpack

from frothscope.analysis import period_s
from frothscope.core import (
    InputError,
    PathLike,
    Recipe,
    Setup,
    View,
    load_recipe,
)
from frothscope.labels import (
    Duration,
    JoinRule,
    duration_s,
)
from frothscope.models import (
    AUTO,
    Budget,
)
from frothscope.prediction import Data, Historian, Measuring, Model, Reader, ReadOptions, Sheet
from frothscope.tables import column_names, fold
from frothscope.training._columns import own_inputs
from frothscope.training._job import TrainingRun
from frothscope.training._plan import TrainingPlan, check_before_measuring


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
    known_at_once: str | Sequence[str] = (),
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
        Further inputs from `labels` or `tags`; all tags if none is named.
        For a table of your own, the inputs.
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
    known_at_once : sequence of str
        With `assay_delay`, the columns that need no laboratory, such as flows and levels; `*`
        stands for any text. Every other column of a table waits as the assay does.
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
        Folds of the validation, and the seed of everything that is random.
    **options
        See `ReadOptions`.
    """
    plan = TrainingPlan(
        targets=_names(target),
        methods=_names(method),
        inputs=_names(inputs),
        group=group,
        kind=kind,
        assay_delay_s=duration_s(assay_delay, "assay_delay"),
        known_at_once=_names(known_at_once),
        budget=budget,
        window=window,
        activation=activation,
        train_network=train_network,
        frame_split=frame_split,
        folds=folds,
        seed=seed,
    )
    rule = JoinRule.of(key, time, sample_window, lag, time_zone)
    setup = Setup(view=view or View(), every_s=period_s(every_s, per_frame))
    job = open_training(
        data,
        labels,
        plan,
        rule,
        Reader(**options),
        setup=setup,
        recipe=load_recipe(recipe) if recipe else None,
        weights=weights,
    )
    model = job.model()
    job.rows(model.record.method).rows.note_unused(view, every_s, per_frame)
    return model


def open_training(
    data: Data,
    labels: Sheet | None,
    plan: TrainingPlan,
    rule: JoinRule,
    reader: Reader,
    *,
    setup: Setup,
    recipe: Recipe | None = None,
    weights: PathLike | None = None,
    wanted: Measuring | None = None,
) -> TrainingRun:
    """Read the tables and find the recordings of a training, and check them against its plan."""
    # "Air, m3/h" may be one column or two, which only the table can tell.
    plain = column_names([name for name in plan.inputs if ", " not in name], [])
    columns = [*plan.targets, *plain, *filter(None, [rule.key, rule.time])]
    sheet = None if labels is None else reader.table(labels, columns)
    opened = reader.open(data, columns, is_labelled=sheet is None)
    if wanted:
        opened.require_readings("The model learns from readings")
    elif sheet is not None:
        opened.require_inputs_for(sheet, rule)
    historian = reader.historian(rule, plain)
    tables = [
        *([] if sheet is None else [sheet]),
        *opened.tables,
        *([historian.table] if historian else []),
    ]
    plan = plan.replace(
        inputs=column_names(plan.inputs, tables),
        known_at_once=column_names(plan.known_at_once, tables),
    )
    check_before_measuring(
        plan.replace(inputs=[n for n in plan.inputs if not (historian and historian.table.has(n))]),
        rule,
        sheet,
        opened,
    )
    if historian:
        plan, historian = _with_tags(plan, rule, historian, may_add=wanted is None)
        opened = replace(opened, historian=historian)
    return TrainingRun(plan, rule, reader, sheet, opened, setup, recipe, weights, wanted)


def _with_tags(
    plan: TrainingPlan, rule: JoinRule, historian: Historian, *, may_add: bool
) -> tuple[TrainingPlan, Historian]:
    """Make inputs of all tags, unless some are named. They are known at once."""
    historian, inputs = historian.giving(plan.inputs), plan.inputs
    if both := {*map(fold, plan.targets)} & {*map(fold, historian.names)}:
        raise InputError(f"{min(both)!r} cannot be both a target and an input.")
    if may_add and not historian.names:
        besides = [*plan.targets, *filter(None, [rule.time]), "camera"]
        names = own_inputs(historian.table, besides=besides)[0]
        historian, inputs = replace(historian.giving(names), is_whole=True), (*inputs, *names)
    at_once = _names((*plan.known_at_once, *historian.names)) if plan.assay_delay_s else ()
    return plan.replace(inputs=inputs, known_at_once=at_once), historian


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    """Return each name once, in its first spelling."""
    spellings: dict[str, str] = {}
    for name in [names] if isinstance(names, str) else names:
        spellings.setdefault(fold(str(name)), str(name))
    return tuple(spellings.values())

"""The verbs that train and use models."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from frothscope.cli._options import (
    Every,
    Inputs,
    Labels,
    Metrics,
    ModelFile,
    PerFrame,
    ReadingOptions,
    RecipeName,
    Scheduler,
    Seed,
    TableOutput,
    TagOptions,
    ViewOptions,
    Weights,
    finish,
    guard_outputs,
)

if TYPE_CHECKING:
    from frothscope.prediction import Model


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


_KnownAtOnce = Annotated[
    list[str] | None,
    _text("A,B", "Columns that do not wait for the assay, such as flows; * is any text."),
]


def train(
    data: Inputs,
    *,
    output: Annotated[
        Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")
    ],
    target: Annotated[
        list[str], _text("COLUMN", "The number or class to estimate; repeat for several.")
    ],
    labels: Labels = None,
    method: Annotated[
        list[str] | None,
        _text(
            "NAME",
            "auto (default), nrbo-cnn-lstm, cnn-lstm, pso-rvfln, ridge, elastic-net, pls, "
            "gaussian-process, trees or rvfln; repeat to compare.",
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        _text("A,B", "Further inputs from the sheet or tags; for your own table, the inputs."),
    ] = None,
    group: Annotated[
        str | None, _text("COLUMN", "Rows that are never split; by default the recording.")
    ] = None,
    kind: Annotated[
        Literal["number", "class"] | None,
        Option(help="What the target holds, if 1, 2, 3 is unclear."),
    ] = None,
    key: Annotated[
        str | None, _text("COLUMN", "The sheet's column of recording names, if unclear.")
    ] = None,
    time: Annotated[
        str | None, _text("COLUMN", "Sample times. Validation then runs forward.")
    ] = None,
    assay_delay: Annotated[
        str | None, _text("2h", "An assay becomes an input this long after its sample.")
    ] = None,
    known_at_once: _KnownAtOnce = None,
    sample_window: Annotated[
        str | None, _text("30min", "A composite sample was gathered over this long.")
    ] = None,
    lag: Annotated[
        str | None, _text("5min", "The froth comes this long before its sample.")
    ] = None,
    time_zone: Annotated[
        str | None, _text("ZONE", "For times that state none, such as Australia/Perth.")
    ] = None,
    metrics: Metrics = None,
    budget: Annotated[
        Literal["quick", "default", "paper"], Option(help="How long NRBO and PSO search.")
    ] = "default",
    window: Annotated[int, Option(help="Readings that the CNN-LSTM sees at once.")] = 1,
    activation: Annotated[
        str, _text("NAME", "Of PSO-RVFLN: sigmoid, hard-limit, radial-basis or sine.")
    ] = "sigmoid",
    train_network: Annotated[
        bool, Option("--train-network", help="Train VGG16 too, as the condition paper does.")
    ] = False,
    frame_split: Annotated[
        bool, Option("--frame-split", help="Also score the papers' split, which leaks.")
    ] = False,
    folds: Annotated[int, Option(help="Folds of the validation.")] = 5,
    seed: Seed = 0,
    view: ViewOptions,
    recipe: RecipeName = None,
    every_s: Every = None,
    per_frame: PerFrame = False,
    weights: Weights = None,
    reading: ReadingOptions,
    tags: TagOptions,
    scheduler: Scheduler = None,
) -> None:
    """Train and validate a model of a number (ash, grade) or a class (condition)."""
    from frothscope import prediction, training

    guard_outputs([output, metrics], data, labels, tags.tags, view.view_file, recipe)
    prediction.check_model_path(output)
    _check_suffixes(metrics)
    model = training.train(
        data,
        target=target,
        labels=labels,
        method=_listed(method) or "auto",
        inputs=inputs or (),
        group=group,
        kind=kind,
        key=key,
        time=time,
        assay_delay=assay_delay,
        known_at_once=known_at_once or (),
        sample_window=sample_window,
        lag=lag,
        time_zone=time_zone,
        view=view.over(),
        recipe=recipe,
        every_s=every_s,
        per_frame=per_frame,
        weights=weights,
        budget=budget,
        window=window,
        activation=activation,
        train_network=train_network,
        frame_split=frame_split,
        folds=folds,
        seed=seed,
        scheduler=scheduler,
        **reading.keywords(),
        **tags.keywords(),
    )
    model.save(output)
    _tell_scores(model, metrics)
    finish(f"Wrote {output}.", model.failures)


def retrain(
    model_file: ModelFile,
    data: Inputs,
    *,
    output: Annotated[
        Path, Option("-o", "--output", metavar="NEW", help="The model file to write.")
    ],
    labels: Labels = None,
    known_at_once: _KnownAtOnce = None,
    metrics: Metrics = None,
    view: ViewOptions,
    every_s: Every = None,
    per_frame: PerFrame = False,
    weights: Annotated[
        Path | None, _text("FOLDER", "VGG16's weights, to train the model's own network anew.")
    ] = None,
    reading: ReadingOptions,
    tags: TagOptions,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model again, with its own options, as after an upgrade."""
    from frothscope import prediction, training

    guard_outputs([output, metrics], data, model_file, labels, tags.tags, view.view_file)
    prediction.check_model_path(output)
    _check_suffixes(metrics)
    old = prediction.load_model(model_file)
    model = training.retrain(
        old,
        data,
        labels=labels,
        known_at_once=known_at_once or (),
        view=view.over(old.view),
        every_s=every_s,
        per_frame=per_frame,
        weights=weights,
        scheduler=scheduler,
        **reading.keywords(),
        **tags.keywords(),
    )
    model.save(output)
    _tell_scores(model, metrics)
    finish(f"Wrote {output}.", model.failures)


def predict(
    model_file: ModelFile,
    data: Inputs,
    *,
    output: TableOutput,
    per_source: Annotated[bool, Option("--per-source", help="One row per recording.")] = False,
    per_label: Annotated[
        bool,
        Option("--per-label", help="One row per row of the sheet, such as a timed concentrate."),
    ] = False,
    mass: Annotated[
        str | None,
        _text("COLUMN", "The concentrates' masses, for the cumulative grade, if unclear."),
    ] = None,
    labels: Annotated[
        Path | None,
        _text("SHEET", "The samples to estimate, process inputs, or the assays so far."),
    ] = None,
    view: ViewOptions,
    every_s: Every = None,
    per_frame: PerFrame = False,
    reading: ReadingOptions,
    tags: TagOptions,
) -> None:
    """Estimate with a model. Recordings are measured as its training data was."""
    from frothscope import prediction, tables

    tables.check_table_path(output)
    guard_outputs([output], data, model_file, labels, tags.tags, view.view_file)
    model = prediction.load_model(model_file)
    estimates = model.predict(
        data,
        labels=labels,
        per_source=per_source,
        per_label=per_label,
        mass=mass,
        view=view.over(model.view),
        every_s=every_s,
        per_frame=per_frame,
        **reading.keywords(),
        **tags.keywords(),
    )
    tables.write_table(estimates, output)
    statuses = estimates.filter(regex="(^|_)(?<!cumulative_)status$").stack().value_counts()
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    finish(f"Wrote estimates to {output}: {counts}.", estimates.attrs["failures"])


def validate(
    model_file: ModelFile,
    data: Inputs,
    *,
    labels: Labels = None,
    metrics: Metrics = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE.html", help="Write a report here.")
    ] = None,
    view: ViewOptions,
    every_s: Every = None,
    per_frame: PerFrame = False,
    reading: ReadingOptions,
    tags: TagOptions,
) -> None:
    """Score a saved model against newer labels."""
    from frothscope import prediction, reports

    guard_outputs([output, metrics], data, model_file, labels, tags.tags, view.view_file)
    _check_suffixes(metrics, output)
    model = prediction.load_model(model_file)
    model = model.validate(
        data,
        labels=labels,
        view=view.over(model.view),
        every_s=every_s,
        per_frame=per_frame,
        **reading.keywords(),
        **tags.keywords(),
    )
    if output:
        reports.report(model, output)
    _tell_scores(model, metrics, as_result=True)
    finish(f"Wrote {output}." if output else "", model.failures)


def _listed(values: list[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _check_suffixes(metrics: Path | None, page: Path | None = None) -> None:
    from frothscope.core import require_suffix

    for path, suffix, what in ((metrics, ".json", "--metrics"), (page, ".html", "a report")):
        if path:
            require_suffix(path, suffix, what)


def _tell_scores(model: "Model", metrics: Path | None, *, as_result: bool = False) -> None:
    from frothscope import reports
    from frothscope.core import write_text

    typer.echo(reports.summary(model), err=not as_result)
    if metrics:
        write_text(metrics, json.dumps(model.metrics(), indent=2, ensure_ascii=False) + "\n")

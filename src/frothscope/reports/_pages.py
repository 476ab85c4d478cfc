"""Self-contained pages. They draw results and compute none."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from frothscope.analysis import Snapshot, band_network, measure_recordings, period_s, take_snapshots
from frothscope.core import (
    InputError,
    PathLike,
    Recipe,
    Setup,
    View,
    load_recipe,
    require_suffix,
    write_text,
)
from frothscope.labels import listed
from frothscope.prediction import Data, Model, Opened, Reader, ReadOptions, Rows, load_model
from frothscope.reports import _readings_figures as drawn
from frothscope.reports._canvas import Illustration
from frothscope.reports._model_figures import model_figures
from frothscope.reports._summary import ScoreRow, basis, choices, score_table, verdict
from frothscope.sources import Recording, expand_patterns
from frothscope.tables import is_table


@dataclass(frozen=True)
class PageSection:
    """One part of a page, shown in the order of these fields."""

    title: str
    text: Sequence[str] = ()
    #: A sentence to see first, and whether it is good news.
    verdict: tuple[str, bool] | None = None
    scores: tuple[list[str], list[ScoreRow]] | None = None
    grid: list[list[str]] = field(default_factory=list)
    photos: Sequence[Illustration] = ()
    illustrations: Sequence[Illustration] = ()
    notes: Sequence[str] = ()


def page(title: str, sections: Sequence[PageSection], *, lead: str = "") -> str:
    """Return the HTML of a page."""
    templates = Environment(
        loader=PackageLoader("frothscope.reports"), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(title=title, lead=lead, sections=sections)


def model_sections(model: Model) -> list[PageSection]:
    sections = []
    for sensor in model.sensors:
        record = sensor.record
        notes = [*record.notes, *choices(record)]
        if record.by_frame:
            notes.append(
                "The split by frame puts frames of one recording on both sides. "
                "It scores memory, not skill."
            )
        if model.measuring:
            names = dict.fromkeys(sensor.inputs.quantities())
            inputs = listed(sorted(names, key=lambda name: name not in model.process_inputs), 30)
            notes.append(f"Recipe {model.measuring.recipe_label}. Inputs: {inputs}.")
        notes += [f"{name}: {reason}" for name, reason in model.failures.items()]
        sections.append(
            PageSection(
                f"{sensor.target}, by {record.method}",
                [basis(record)],
                (verdict(record), record.beats_baseline),
                score_table(record),
                illustrations=model_figures(sensor, model.rule.time_zone),
                notes=notes,
            )
        )
    return sections


def readings_sections(rows: Rows, snapshots: Sequence[Snapshot]) -> list[PageSection]:
    table = rows.table
    if rows.recipe_label is None:
        raise InputError(f"{table.name} is not a table of readings from `frothscope analyze`.")
    values = drawn.headline_values(table)
    notes = [f"{name}: {reason}" for name, reason in rows.failures.items()]
    if not snapshots:
        notes.append("To see outlines on frames, give the recordings to `report` as well.")
    sections = [
        PageSection(
            "Recordings",
            [f"Medians of {len(table)} readings, by the recipe {rows.recipe_label}."],
            grid=drawn.side_by_side(table, values),
            notes=notes,
        ),
        PageSection(
            "Outlines",
            ["The first frame of each recording shown."],
            photos=drawn.snapshot_figures(snapshots),
        ),
        PageSection("Size distributions", illustrations=drawn.size_figures(table, snapshots)),
        PageSection(
            "Side by side",
            ["Each recording's median, and the range of the middle 80 % of its readings."],
            illustrations=drawn.comparison_figures(values),
        ),
        PageSection("Trends", illustrations=drawn.trend_figures(table, values)),
    ]
    return [
        section for section in sections if section.grid or section.photos or section.illustrations
    ]


def report(
    data: Data | Model,
    output: PathLike,
    *,
    view: View | None = None,
    recipe: Recipe | PathLike = "default",
    every_s: float | None = None,
    **options: Unpack[ReadOptions],
) -> dict[str, str]:
    """Write one self-contained HTML page about models, readings or recordings.

    Recordings are measured by `view`, `recipe` and `every_s`, as in `analyze`. Those that a given
    table of readings already covers only lend their frames.

    Returns
    -------
    dict
        The reason for each recording that failed or was cut short.
    """
    require_suffix(output, ".html", "a report")
    models, rest = _models_among(data)
    sections = [section for model in models for section in model_sections(model)]
    failures: dict[str, str] = {}
    if rest is not None:
        reader = Reader(**options)
        setup = Setup(
            recipe=load_recipe(recipe), view=view or View(), every_s=period_s(every_s, False)
        )
        opened = reader.open(rest, [], is_labelled=True)
        covered = {
            name for table in opened.tables if table.has("source") for name in table.text("source")
        }
        unmeasured = [recording for recording in opened.recordings if recording.name not in covered]

        def measure(recordings: list[Recording]) -> pd.DataFrame:
            return measure_recordings(recordings, setup, band_network(setup.recipe), reader)

        rows = Opened(opened.tables, unmeasured, opened.failures).rows(measure)
        rows.note_unused(view, every_s, False)
        failures = rows.failures
        shown = [recording for recording in opened.recordings if recording.name not in failures]
        sections += readings_sections(
            rows, take_snapshots(shown, next(iter(rows.setups), setup), reader)
        )
    write_text(output, page("Froth report" if rest is not None else "Model report", sections))
    return failures


def _models_among(data: Data | Model) -> tuple[list[Model], Data | None]:
    if isinstance(data, Model):
        return [data], None
    if isinstance(data, pd.DataFrame):
        return [], data
    paths = expand_patterns(data)
    files = [path for path in paths if _is_model(path)]
    rest = [path for path in paths if path not in files]
    return [load_model(path) for path in files], rest or None


def _is_model(path: Path) -> bool:
    return path.suffix.lower() == ".froth" or (
        not is_table(path) and path.is_file() and zipfile.is_zipfile(path)
    )

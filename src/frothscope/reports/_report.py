"""From whatever the user gives to one page. Reports draw results and compute none."""

import logging
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack, cast

import pandas as pd

from frothscope.advice import DoseAdvice
from frothscope.analysis import Portrait, period_s, take_portraits
from frothscope.campaigns import (
    guess_roles,
    open_readings,
    quantity_columns,
    read_campaign,
    usable_values,
)
from frothscope.core import (
    InputError,
    PathLike,
    Recipe,
    Setup,
    View,
    check_writable,
    load_recipe,
    require_suffix,
    write_text,
)
from frothscope.labels import Duration, JoinRule, listed
from frothscope.prediction import Data, Model, Reader, ReadOptions, Rows, Sheet, load_model
from frothscope.reports import _readings_figures as drawn
from frothscope.reports._dose_page import dose_sections
from frothscope.reports._model_page import model_sections
from frothscope.reports._pages import PageSection, page, write_figures
from frothscope.reports._words import origin
from frothscope.reports.campaign import campaign_sections, paper_sections
from frothscope.sources import Recording, expand_patterns
from frothscope.tables import column_names, is_table

_log = logging.getLogger(__name__)

#: A grid of 8 x 8 doses; and for any other layout.
_MOST_ON_GRID, _MOST_PORTRAITS = 64, 30


@dataclass(frozen=True)
class Report:
    """A page that is ready to be written."""

    title: str
    sections: list[PageSection]
    #: What it was made from, line by line.
    origin: list[str]
    #: The reason for each recording that failed or was cut short.
    failures: dict[str, str] = field(default_factory=dict)
    #: The files that no figure may replace.
    inputs: list[Path] = field(default_factory=list)

    def write(self, output: PathLike, figures: PathLike | None = None) -> None:
        if figures is not None:  # first, since the page can use their drawings
            write_figures(self.sections, figures, inputs=self.inputs)
        write_text(output, page(self.title, self.sections, origin=self.origin))


def report(
    data: Data | Model | DoseAdvice,
    output: PathLike,
    *,
    labels: Sheet | None = None,
    figures: PathLike | None = None,
    **options: Unpack["ReportOptions"],
) -> dict[str, str]:
    """Write one self-contained HTML page about recordings, readings, models or advice on doses.

    Parameters
    ----------
    data : DataFrame, Model, DoseAdvice, path or sequence of paths
        Recordings that a given table of readings already covers only lend their frames.
    output : path
        The `.html` page to write.
    labels : path or DataFrame, optional
        A sheet of doses and assays, which makes it the campaign report.
    figures : path, optional
        A folder for each figure as SVG and PNG, with its numbers as CSV.
    target, vary : str or sequence of str, optional
        The sheet's results and its doses. By default they are guessed, and the page says how.
    key, time, sample_window, lag, time_zone
        How the sheet is joined; see `train`.
    view, recipe, every_s, weights
        How to measure recordings; see `analyze`. A paper's recipe adds that paper's figures.
    **options
        See `ReadOptions`.

    Returns
    -------
    dict
        The reason for each recording that failed or was cut short.
    """
    require_suffix(output, ".html", "a report")
    if figures is not None:
        check_writable(Path(figures, "captions.csv"))
        _refuse_among_recordings(Path(figures), data)
    made = make_report(data, labels=labels, **options)
    made.write(output, figures)
    return made.failures


class ReportOptions(ReadOptions, total=False):
    """See `report`."""

    target: str | Sequence[str]
    vary: str | Sequence[str]
    key: str | None
    time: str | None
    sample_window: Duration | None
    lag: Duration | None
    time_zone: str | None
    view: View | None
    recipe: Recipe | PathLike | None
    every_s: float | None
    weights: PathLike | None


def make_report(
    data: Data | Model | DoseAdvice,
    *,
    labels: Sheet | None = None,
    target: str | Sequence[str] = (),
    vary: str | Sequence[str] = (),
    key: str | None = None,
    time: str | None = None,
    sample_window: Duration | None = None,
    lag: Duration | None = None,
    time_zone: str | None = None,
    view: View | None = None,
    recipe: Recipe | PathLike | None = None,
    every_s: float | None = None,
    weights: PathLike | None = None,
    filmed: Sequence[Recording] = (),
    **options: Unpack[ReadOptions],
) -> Report:
    """Return the page that `report` writes. `filmed` are recordings that only lend their frames."""
    if isinstance(data, DoseAdvice):
        origins = origin([data.sheet.name], [], {})
        return Report("Advice on doses", dose_sections(data), origins, inputs=data.inputs)
    models, rest, paths = _sorted_out(data)
    sections = [section for model in models for section in model_sections(model)]
    if labels is None and (target or vary):
        raise InputError("Results and doses are columns of a sheet. Give one.", parameter="labels")
    if rest is None:
        if labels is not None:
            raise InputError("A sheet is set against readings or recordings. Give those too.")
        return Report("Model report", sections, origin(_names(paths), [], {}), inputs=paths)

    reader, rule = Reader(**options), JoinRule.of(key, time, sample_window, lag, time_zone)
    typed = [[names] if isinstance(names, str) else names for names in (target, vary)]
    wanted = column_names([name for names in typed for name in names if ", " not in name], [])
    sheet = None if labels is None else reader.table(labels, [*wanted, *filter(None, [key, time])])
    roles = None if sheet is None else guess_roles(sheet, targets=target, vary=vary, key=key)
    setup = next((model.measuring.setup for model in models if model.measuring), Setup())
    setup = setup.replace(
        recipe=load_recipe(recipe) if recipe else setup.recipe,
        view=setup.view if view in (None, View()) else view,
        every_s=period_s(every_s, False, default=setup.every_s),
    )
    rows, recordings = open_readings(rest, setup, reader, weights, is_labelled=sheet is None)
    if rows.recipe_label is None:
        raise InputError(f"{rows.table.name} is not a table of readings from `frothscope analyze`.")
    rows.note_unused(view, every_s, False)
    setup = next(iter(rows.setups), setup)
    recordings = [one for one in (*recordings, *filmed) if one.name not in rows.failures]
    campaign = None
    if sheet is not None and roles:
        campaign = read_campaign(rows, sheet, rule, roles)
        for note in campaign.notes:
            _log.warning("%s", note)
        tested = [r for r in recordings if r.name in set(campaign.about["source"])]
        most = _MOST_ON_GRID if len(roles.doses) == 2 else _MOST_PORTRAITS
        portraits = take_portraits(tested or recordings, setup, reader, most=most)
        sections += campaign_sections(campaign, portraits) + _outline_sections(portraits, setup)
        paths += [] if labels is None or isinstance(labels, pd.DataFrame) else [Path(labels)]
    else:
        portraits = take_portraits(recordings, setup, reader, most=_MOST_PORTRAITS)
        sections += _readings_sections(rows, portraits, setup)
    sections += paper_sections(rows, recordings, setup, reader, campaign)
    lines = origin(_names(paths), rows.setups, rows.failures)
    if not recordings:
        lines.append("To see the froth and its outlines, give the recordings as well.")
    inputs = [*paths, *(file for recording in recordings for file in recording.files)]
    return Report(
        "Campaign report" if campaign else "Froth report", sections, lines, rows.failures, inputs
    )


def _readings_sections(
    rows: Rows, portraits: Mapping[str, Portrait], setup: Setup
) -> list[PageSection]:
    values = drawn.headline_values(rows)
    medians = (
        usable_values(rows, quantity_columns(rows.table)).groupby(rows.sources, sort=False).median()
    )
    sections = [
        PageSection(
            "Recordings",
            [f"Medians of {len(rows.table)} readings, by the recipe {rows.recipe_label}."],
            grid=drawn.side_by_side(rows.table, values),
        ),
        *_outline_sections(portraits, setup),
        PageSection("Size distributions", illustrations=drawn.size_figures(medians)),
        PageSection("Side by side", illustrations=drawn.comparison_figures(values)),
        PageSection("Trends", illustrations=drawn.trend_figures(rows)),
    ]
    return [
        section for section in sections if section.grid or section.photos or section.illustrations
    ]


def _outline_sections(portraits: Mapping[str, Portrait], setup: Setup) -> list[PageSection]:
    heading = "Frames" if setup.recipe.bubbles == "none" else "Outlines"
    text, photos = (
        ["An early frame of each recording shown, without flags if there is one."],
        drawn.outline_figures(portraits),
    )
    return [PageSection(heading, text, photos=photos)] if photos else []


def _sorted_out(data: Data | Model) -> tuple[list[Model], Data | None, list[Path]]:
    """Return the models, the other inputs if there are any, and the paths of all."""
    if isinstance(data, Model):
        return [data], None, []
    if isinstance(data, pd.DataFrame):
        return [], data, []
    paths = expand_patterns(data)
    files = [path for path in paths if _is_model(path)]
    rest = [path for path in paths if path not in files]
    return [load_model(path) for path in files], rest or None, paths


def _refuse_among_recordings(figures: Path, data: object) -> None:
    """The next run would take a folder of figures for a recording of stills."""
    if not isinstance(data, pd.DataFrame | Model | DoseAdvice):
        for path in expand_patterns(cast(PathLike, data)):
            if figures.resolve().is_relative_to(path.resolve()):
                raise InputError(
                    f"Put the figures outside {path}, whose pictures count as froth.",
                    parameter="figures",
                )


def _is_model(path: Path) -> bool:
    return path.suffix.lower() == ".froth" or (
        not is_table(path) and path.is_file() and zipfile.is_zipfile(path)
    )


def _names(paths: Sequence[Path]) -> list[str]:
    """Return the files' own names, since a report travels and its author's folders are private."""
    return [listed([path.resolve().name for path in paths], 30)] if paths else []

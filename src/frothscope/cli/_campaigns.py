"""The verbs that take a laboratory campaign to its doses."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from frothscope.cli._options import (
    Every,
    Inputs,
    Labels,
    ReadingOptions,
    RecipeName,
    TableOptions,
    TableOutput,
    ViewOptions,
    Weights,
    finish,
    guard_outputs,
)

Figures = Annotated[
    Path | None,
    Option(metavar="DIR", help="Also write each figure as SVG and PNG, with its numbers."),
]


@dataclass(frozen=True)
class JoinOptions:
    key: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The sheet's column of recording names, if unclear."),
    ] = None
    time: Annotated[str | None, Option(metavar="COLUMN", help="The sheet's sample times.")] = None
    sample_window: Annotated[
        str | None, Option(metavar="30min", help="A composite sample was gathered over this long.")
    ] = None
    lag: Annotated[
        str | None, Option(metavar="5min", help="The froth comes this long before its sample.")
    ] = None
    time_zone: Annotated[
        str | None,
        Option(metavar="ZONE", help="For times that state none, such as Australia/Perth."),
    ] = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self)


def summarize(
    data: Inputs,
    *,
    output: TableOutput,
    labels: Labels = None,
    joining: JoinOptions,
    view: ViewOptions,
    recipe: RecipeName = None,
    every_s: Every = None,
    weights: Weights = None,
    reading: ReadingOptions,
) -> None:
    """Give each quantity's median, spread and count, per recording or per row of the sheet."""
    from frothscope import campaigns, tables

    tables.check_table_path(output)
    guard_outputs([output], data, labels, view.view_file, recipe)
    summary = campaigns.summarize(
        data,
        labels=labels,
        view=view.over(),
        recipe=recipe or "default",
        every_s=every_s,
        weights=weights,
        **joining.keywords(),
        **reading.keywords(),
    )
    tables.write_table(summary, output)
    finish(f"Wrote {len(summary)} rows to {output}.", summary.attrs["failures"])


def advise(
    tests: Annotated[
        Path, Argument(metavar="SHEET", help="One row per test, with its settings and results.")
    ],
    *,
    vary: Annotated[list[str], Option(metavar="A,B", help="The columns of one to six settings.")],
    maximise: Annotated[
        str | None, Option("--maximise", "--maximize", metavar="COLUMN", help="Such as the yield.")
    ] = None,
    minimise: Annotated[
        str | None,
        Option("--minimise", "--minimize", metavar="COLUMN", help="Such as the ash, or a reagent."),
    ] = None,
    limit: Annotated[
        list[str] | None,
        Option(metavar='"Z<=8"', help="Kept with 90 % probability; repeat for several."),
    ] = None,
    next_tests: Annotated[int, Option(metavar="N", help="How many further tests to propose.")] = 3,
    output: Annotated[
        Path,
        Option(
            "-o", "--output", metavar="FILE", help=".csv, .parquet or .xlsx; or .html, with plots."
        ),
    ],
    figures: Figures = None,
    reading: TableOptions,
) -> None:
    """Find the doses to use, and the tests to run next."""
    from frothscope import advice, tables
    from frothscope.core import InputError

    is_page = output.suffix.lower() == ".html"
    if not (is_page or output.suffix.lower() in (".csv", ".parquet", ".xlsx")):
        raise InputError(f"{output} must end in .csv, .parquet, .xlsx or .html.")
    guard_outputs([output], [tests])
    found = advice.advise(
        tests,
        vary=vary,
        maximise=maximise,
        minimise=minimise,
        limit=limit or (),
        next_tests=next_tests,
        **reading.keywords(),
    )
    from frothscope import reports

    if figures:
        reports.write_figures(reports.dose_sections(found), figures, inputs=[tests])
    if is_page:
        reports.report(found, output)
    else:
        tables.write_table(found.table, output)
    finish(f"{reports.dose_summary(found)}\nWrote {output}.", {})

"""The verb that finds how a cell responds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from frothscope.cli._options import (
    End,
    Labels,
    ReadingOptions,
    Tags,
    ViewOptions,
    finish,
    guard_outputs,
)


def identify(
    data: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Tables through time, recordings, or a plant file."),
    ],
    *,
    vary: Annotated[list[str], Option(metavar="A,B", help="The settings.")],
    target: Annotated[str, Option(metavar="COLUMN", help="A grade or a froth quantity.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE.toml", help="The response file to write.")
    ],
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also draw the step responses.")
    ] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="The column of times.")] = None,
    tags: Tags = None,
    labels: Labels = None,
    camera: Annotated[
        str | None, Option(metavar="NAME", help="Where the input holds several.")
    ] = None,
    time_zone: Annotated[
        str | None, Option(metavar="NAME", help="For times that state none, if others do.")
    ] = None,
    end: End = None,
    assays: Annotated[
        bool, Option("--assays", help="Use a plant's assays of the target, not its estimates.")
    ] = False,
    same_row: Annotated[
        bool, Option("--same-row", help="Rows are means, so a setting may act within its own row.")
    ] = False,
    view: ViewOptions,
    reading: ReadingOptions,
) -> None:
    """Find how a target responds to each setting: gain, delay and time constant."""
    from frothscope import identification, reports
    from frothscope.core import require_suffix, write_text

    require_suffix(output, ".toml", "a response file")
    if report:
        require_suffix(report, ".html", "a report")
    guard_outputs([output, report], data, tags, labels, view.view_file)
    found = identification.identify(
        data,
        vary=vary,
        target=target,
        time=time,
        tags=tags,
        labels=labels,
        camera=camera,
        time_zone=time_zone,
        end=end,
        assays=assays,
        same_row=same_row,
        view=view.over(),
        **reading.keywords(),
    )
    found.save(output)
    if report:
        write_text(report, reports.response_page(found))
    finish(
        f"{found}\nWrote {' and '.join(map(str, filter(None, [output, report])))}.", found.failures
    )

"""The verbs that measure recordings."""

from collections import Counter
from typing import Annotated

from typer import Option

from frothscope.cli._options import (
    Every,
    FolderOutput,
    PerFrame,
    RecipeName,
    Sources,
    TableOutput,
    VideoOptions,
    ViewOptions,
    Weights,
    finish,
    guard_outputs,
)


def analyze(
    sources: Sources,
    *,
    output: TableOutput,
    view: ViewOptions,
    recipe: RecipeName = None,
    every_s: Every = None,
    per_frame: PerFrame = False,
    weights: Weights = None,
    video: VideoOptions,
) -> None:
    """Measure recordings: bubbles, motion, stability, colour and texture."""
    from frothscope import analysis, tables

    tables.check_table_path(output)
    guard_outputs([output], sources, view.view_file, recipe)
    readings = analysis.analyze(
        sources,
        view=view.over(),
        recipe=recipe or "default",
        every_s=every_s,
        per_frame=per_frame,
        weights=weights,
        **video.keywords(),
    )
    tables.write_table(readings, output)
    flags = Counter(" ".join(readings["flags"]).split())
    flagged = (
        f" Flags: {', '.join(f'{n} {flag}' for flag, n in flags.most_common())}." if flags else ""
    )
    finish(f"Wrote {len(readings)} readings to {output}.{flagged}", readings.attrs["failures"])


def segment(
    sources: Sources,
    *,
    output: FolderOutput,
    view: ViewOptions,
    recipe: RecipeName = None,
    every_s: Annotated[
        float | None, Option("--every", metavar="SECONDS", help="One frame per period, not all.")
    ] = None,
    video: VideoOptions,
) -> None:
    """Outline bubbles: label images, bubbles.csv and overlays."""
    from frothscope import analysis

    bubbles = analysis.segment(
        sources,
        output,
        view=view.over(),
        recipe=recipe or "default",
        every_s=every_s,
        **video.keywords(),
    )
    finish(f"Wrote {len(bubbles)} bubbles to {output}.", bubbles.attrs["failures"])

"""The verbs that measure recordings."""

from typing import Annotated

from typer import Option

from frothscope.cli._options import (
    Every,
    FolderOutput,
    PerFrame,
    RecipeName,
    Scheduler,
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
    scheduler: Scheduler = None,
) -> None:
    """Measure recordings: bubbles, motion, stability, colour and texture.

    If it is interrupted, the same command resumes.
    """
    from frothscope import analysis, tables
    from frothscope.core import Setup, load_recipe

    tables.check_table_path(output)
    guard_outputs([output], sources, view.view_file, recipe)
    setup = Setup(
        recipe=load_recipe(recipe or "default"),
        view=view.over(),
        every_s=analysis.period_s(every_s, per_frame),
    )
    options = analysis.SourceOptions(progress=True, scheduler=scheduler, **video.keywords())
    recordings = options.find(sources)
    network = analysis.band_network(setup.recipe, weights)
    written = analysis.write_readings(recordings, setup, network, options, output)
    flags = ", ".join(f"{count} {flag}" for flag, count in written.flags.most_common())
    flagged = f" Flags: {flags}." if flags else ""
    finish(f"Wrote {written.count} readings to {output}.{flagged}", written.failures)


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

"""The verbs that make things to look at."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from frothscope.cli._campaigns import Figures, JoinOptions
from frothscope.cli._options import (
    End,
    Every,
    FolderOutput,
    ReadingOptions,
    RecipeName,
    Seed,
    ViewOptions,
    Weights,
    finish,
    guard_outputs,
)


def demo(
    *, output: FolderOutput = Path("frothscope-demo"), weights: Weights = None, seed: Seed = 0
) -> None:
    """Train, validate and report both papers' models on simulated froth."""
    from frothscope.demonstration import run_demo

    finish(f"Open {run_demo(output, weights=weights, seed=seed)}", {})


def report(
    data: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Recordings, readings, models or a plant file."),
    ],
    *,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE.html", help="The page to write.")
    ],
    labels: Annotated[
        Path | None, Option(metavar="SHEET", help="Doses and assays, for the campaign report.")
    ] = None,
    target: Annotated[
        list[str] | None, Option(metavar="A,B", help="The sheet's results; guessed by default.")
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="A,B", help="The sheet's doses; guessed by default.")
    ] = None,
    figures: Figures = None,
    end: End = None,
    camera: Annotated[
        str | None, Option(metavar="NAME", help="With a plant file: only this cell.")
    ] = None,
    joining: JoinOptions,
    view: ViewOptions,
    recipe: RecipeName = None,
    every_s: Every = None,
    weights: Weights = None,
    reading: ReadingOptions,
) -> None:
    """Write one self-contained page about recordings, readings, a campaign, models or a shift."""
    from frothscope import reports
    from frothscope.core import InputError, require_suffix

    guard_outputs([output], data, labels, view.view_file, recipe)
    is_plant = any(path.suffix.lower() == ".toml" for path in data)
    if (is_plant and (data[1:] or labels)) or ((end or camera) and not is_plant):
        raise InputError(
            "The shift report takes one plant file, and only it has --end and --camera."
        )
    if is_plant:
        from frothscope import live

        require_suffix(output, ".html", "a report")
        plant, zone = live.Plant.from_toml(data[0], need_secrets=False), joining.time_zone
        made = live.shift_report(plant, start=reading.start, end=end, camera=camera, time_zone=zone)
        made.write(output, figures)
        finish(f"Wrote {output}.", {})
        return
    failures = reports.report(
        data,
        output,
        view=view.over(),
        labels=labels,
        target=target or (),
        vary=vary or (),
        figures=figures,
        recipe=recipe,
        weights=weights,
        **joining.keywords(),
        every_s=every_s,
        **reading.keywords(),
    )
    finish(f"Wrote {output}.", failures)


def simulate(
    *,
    output: FolderOutput,
    scenario: Annotated[
        Literal["both", "campaign", "conditions", "cell"],
        Option(help="The 5 x 5 reagent campaign, the six conditions, both, or a plant's cell."),
    ] = "both",
    seed: Seed = 0,
) -> None:
    """Write synthetic recordings with their true values."""
    from frothscope.simulate import write_campaign, write_cell, write_conditions

    writers: dict[str, Callable[..., Path]] = {
        "campaign": write_campaign,
        "conditions": write_conditions,
        "cell": write_cell,
    }
    names = ["campaign", "conditions"] if scenario == "both" else [scenario]
    sheets = [writers[name](output / name, seed=seed, progress=True) for name in names]
    finish(
        f"Wrote simulated recordings. Their labels are in {' and '.join(map(str, sheets))}.",
        {},
    )

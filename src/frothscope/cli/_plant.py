"""The verbs of the browser app and the plant monitor."""

import logging
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from frothscope.cli._options import TableOptions, TableOutput, _moment, finish, guard_outputs

if TYPE_CHECKING:
    from frothscope.live import Plant

PlantFile = Annotated[Path, Argument(metavar="PLANT.toml", help="The plant file.")]
CameraName = Annotated[str | None, Option(metavar="NAME", help="One of the plant's cameras.")]


def serve(
    plant_file: Annotated[
        Path | None, Argument(metavar="[PLANT.toml]", help="Without it, the workbench opens.")
    ] = None,
    *,
    demo: Annotated[bool, Option("--demo", help="Run a simulated bank of cells.")] = False,
    check: Annotated[bool, Option("--check", help="Check the plant file; start nothing.")] = False,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="8050, or as in the plant file; 0 is any free one."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the link, where there is a screen.")] = True,
) -> None:
    """Open the browser app; with a plant file, also run its cameras, history and outputs."""
    from frothscope import live
    from frothscope.core import InputError

    if demo and plant_file:
        raise InputError("Give either a plant file or --demo, not both.")
    if check and not plant_file:
        raise InputError("--check needs a plant file.")
    if plant_file and check:
        for camera in live.check_plant(live.Plant.from_toml(plant_file)):
            typer.echo(
                f"{camera.name}: {camera.kind}, every {camera.every_s:g} s by {camera.recipe}, "
                f"estimating {', '.join(camera.targets) or 'nothing'}.",
                err=True,
            )
        finish(f"{plant_file} is in order.", {})
        return
    # A stop that comes before the app is up must tidy up as well.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        if plant_file:
            _run(live.Plant.from_toml(plant_file), port, browser)
        elif demo:
            with tempfile.TemporaryDirectory(prefix="frothscope-demo-") as folder:
                _run(live.demo_plant(folder), port, browser)
        else:
            from frothscope import web

            web.serve_workbench(Path.cwd(), port=8050 if port is None else port, browser=browser)
    finally:
        signal.signal(signal.SIGTERM, before)


def _run(plant: "Plant", port: int | None, browser: bool) -> None:
    from frothscope import live, web

    plant.web.check()
    if port is not None:
        plant = plant.model_copy(update={"web": plant.web.model_copy(update={"port": port})})
    for handler in logging.getLogger("frothscope").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    with live.Monitor(plant) as monitor:
        web.serve_plant(monitor, plant, browser=browser)
    if lost := monitor.health().lost_readings:
        typer.echo(f"{lost} readings are lost, as the disk had no room for them.", err=True)
        raise typer.Exit(1)


def export(
    plant_file: PlantFile,
    *,
    output: TableOutput,
    what: Annotated[
        Literal["readings", "estimates", "tags", "advice", "assays", "labels"],
        Option(help="Assays and labels come as sheets for train --labels."),
    ] = "readings",
    camera: CameraName = None,
    start: Annotated[
        datetime | None, Option(parser=_moment, metavar="TIME", help="From this time.")
    ] = None,
    end: Annotated[
        datetime | None, Option(parser=_moment, metavar="TIME", help="Up to this time.")
    ] = None,
    every_s: Annotated[
        float | None,
        Option("--every", min=0, max=1e9, metavar="SECONDS", help="Only one reading per period."),
    ] = None,
) -> None:
    """Write the stored live readings as a table."""
    from frothscope import live

    plant = live.Plant.from_toml(plant_file, need_secrets=False)
    guard_outputs([output], [plant_file], plant.store)
    rows = live.export(
        plant, output, what=what, camera=camera, start=start, end=end, every_s=every_s
    )
    finish(f"Wrote {rows} rows of {what} to {output}.", {})


def import_labels(
    plant_file: PlantFile,
    file: Annotated[
        Path, Argument(metavar="SHEET", help="Assays by time, or classes from start to end.")
    ],
    *,
    camera: CameraName = None,
    replace: Annotated[
        bool | None,
        Option(
            "--replace/--keep-both",
            help="What becomes of a different value that is stored for the same time.",
            show_default=False,
        ),
    ] = None,
    target: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Store only this column; may repeat.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="The sample times, if there are several.")
    ] = None,
    point: Annotated[
        str | None, Option(metavar="COLUMN|none", help="Names the streams, such as feed.")
    ] = None,
    reading: TableOptions,
) -> None:
    """Add a sheet of assays or labelled periods to the plant's history."""
    from frothscope import live

    plant = live.Plant.from_toml(plant_file, need_secrets=False)
    columns: dict[str, Any] = {"target": target, "time": time, "point": point}
    labels = live.import_labels(
        plant, file, camera=camera, replace=replace, **reading.keywords(), **columns
    )
    if not labels:
        finish("Stored nothing new.", {})
        return
    counts = Counter((label.camera, label.target) for label in labels)
    undo = f"`frothscope undo-import {plant_file} {labels[0].import_id}` takes it back."
    finish(f"Stored {_counted(counts)}.\n{undo}", {})


def undo_import(
    plant_file: PlantFile,
    number: Annotated[
        int | None, Argument(help="As import-labels gave it; by default, the latest.")
    ] = None,
) -> None:
    """Remove what an import added, and bring back what it replaced."""
    from frothscope import live

    undone = live.undo_import(live.Plant.from_toml(plant_file, need_secrets=False), number)
    counts = {(c, t): count for c, own in undone.stored.items() for t, count in own.items()}
    finish(f"Undid the import of {undone.sheet}: removed {_counted(counts) or 'nothing'}.", {})


def _counted(counts: Mapping[tuple[str, str], int]) -> str:
    return ", ".join(f"{count} of {target} for {name}" for (name, target), count in counts.items())


def rename_camera(
    plant_file: PlantFile,
    old: Annotated[str, Argument(help="The name that has left the plant file.")],
    new: Annotated[str, Argument(help="The name that the camera has there now.")],
) -> None:
    """Carry a camera's history over to its new name. Stop the monitor first."""
    from frothscope import live

    count = live.rename_camera(live.Plant.from_toml(plant_file, need_secrets=False), old, new)
    finish(f"{new} now has the history of {old}, with {count} readings.", {})


def password() -> None:
    """Ask for a password, and print its hash for a [[web.user]]."""
    from frothscope import web

    text = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    typer.echo(web.hash_password(text))

"""Routes that make readings and compare them."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from frothscope import reports
from frothscope.analysis import SourceOptions, band_network, write_readings
from frothscope.batch import PROCESSES
from frothscope.core import PRESETS, InputError, Setup, View, atomic_path
from frothscope.prediction import Rows
from frothscope.tables import is_table, read_table
from frothscope.web._app import download
from frothscope.web._workbench._bench import Bench, Saving, Workbench
from frothscope.web._workbench._jobs import Job

routes = APIRouter()

_MOST_POINTS = 600


class Measure(Saving):
    recordings: Annotated[list[str], Field(min_length=1)]
    view: str | None = None
    recipe: Literal["default", "ash-paper", "condition-paper"] = "default"
    every_s: Annotated[float, Field(gt=0)] = 1.0
    fps: float | None = None
    name_time: str | None = None
    bit_depth: Annotated[int, Field(ge=8, le=16)] | None = None


@routes.post("/measure")
def measure(bench: Bench, asked: Measure) -> Job:
    return _start(bench, asked, None)


def resume(bench: Workbench) -> None:
    """Take up a measurement that the last server left unfinished."""
    job = bench.jobs.latest.get("measure")
    if job and job.state == "interrupted":
        try:
            _start(bench, Measure(**job.request), job)
        except InputError as error:
            job.error = error.message
        except HTTPException as error:
            job.error = error.detail


def _start(bench: Workbench, asked: Measure, interrupted: Job | None) -> Job:
    folder = bench.folder
    setup = Setup(
        recipe=PRESETS[asked.recipe], view=folder.view(asked.view) or View(), every_s=asked.every_s
    )
    recordings = [
        replace(folder.recording(name), name_time=asked.name_time, bit_depth=asked.bit_depth)
        for name in dict.fromkeys(asked.recordings)
    ]

    def output() -> Path:
        return folder.output(asked.output, ".csv", ".xlsx", ".parquet", replace=asked.replace)

    def work(job: Job) -> None:
        origin = bench.origins.begin("measure", {"view": asked.view}, asked.recordings)
        origin.setup = reports.origin([], [setup], {})
        # In processes, so that a file that crashes the decoder does not end the server.
        options = SourceOptions(fps=asked.fps, scheduler=PROCESSES)
        scratch = bench.kept.path / "measuring" / f"readings{Path(job.output).suffix}"
        try:
            write_readings(recordings, setup, band_network(setup.recipe), options, scratch)
            job.hear("Saving")
            with atomic_path(output()) as target:
                shutil.move(scratch, target)
        finally:
            if job.state != "interrupted":
                shutil.rmtree(scratch.parent, ignore_errors=True)
        bench.origins.record(job.output, origin.warned(job.notes))
        bench.kept.choose({"readings": job.output, "measure/output": None})

    return bench.jobs.start("measure", folder.name(output()), asked, work, resumes=interrupted)


@routes.get("/readings")
def readings(bench: Bench, name: str) -> dict[str, Any]:
    """Each recording's medians, and each main quantity's spread and course."""
    rows = Rows(read_table(bench.folder.file(name)), {})
    if rows.recipe_label is None:
        raise InputError(f"{name} holds no readings.")
    table, values = rows.table, reports.headline_values(rows)
    times = table.numbers("time_s")
    is_timed = bool(np.isfinite(times).all())
    along = values.assign(x=times if is_timed else table.numbers("frame"))
    return {
        "origin": bench.origins.told(bench.origins.of(name)),
        "setup": reports.origin([], rows.setups, {}),
        "recipe": rows.recipe_label,
        "count": len(table),
        "grid": reports.side_by_side(table, values),
        "quantities": list(values.dropna(axis=1, how="all")),
        "along": "time (s)" if is_timed else "frame",
        "recordings": [_course(str(s), own) for s, own in along.groupby(level=0, sort=False)],
    }


def _course(source: str, rows: pd.DataFrame) -> dict[str, Any]:
    steps = rows.groupby(np.arange(len(rows)) // -(-len(rows) // _MOST_POINTS)).mean()
    return {
        "source": source,
        "course": steps.sort_values("x").to_dict("list"),
        "spread": rows.quantile([0.1, 0.5, 0.9]).to_dict("list"),
    }


@routes.get("/report")
def report(bench: Bench, name: str) -> Response:
    """The self-contained page about readings or a model."""
    path = bench.folder.file(name)
    if not (is_table(path) or path.suffix.lower() == ".froth"):
        raise InputError(f"{name} holds neither readings nor a model.")
    made = reports.make_report(path, filmed=bench.folder.filmed(path) if is_table(path) else [])
    if origin := bench.origins.of(name):
        made = origin.heading(made)
    return download(f"{path.stem}.html", made.write)

"""Routes that make readings and compare them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter, Response
from pydantic import Field

from frothscope import reports
from frothscope.analysis import SourceOptions, band_network, measure_recordings
from frothscope.core import PRESETS, InputError, Setup, View
from frothscope.prediction import Rows
from frothscope.tables import is_table, read_table, write_table
from frothscope.web._app import download
from frothscope.web._workbench._bench import Bench, Saving
from frothscope.web._workbench._jobs import Job

routes = APIRouter()

_MOST_POINTS = 600


class Measure(Saving):
    recordings: Annotated[list[str], Field(min_length=1)]
    view: str | None = None
    recipe: Literal["default", "ash-paper", "condition-paper"] = "default"
    every_s: float = 1.0
    fps: float | None = None
    name_time: str | None = None
    bit_depth: Annotated[int, Field(ge=8, le=16)] | None = None


@routes.post("/measure")
def measure(bench: Bench, asked: Measure) -> Job:
    folder = bench.folder
    setup = Setup(
        recipe=PRESETS[asked.recipe], view=folder.view(asked.view) or View(), every_s=asked.every_s
    )
    recordings = [
        replace(folder.recording(name), name_time=asked.name_time, bit_depth=asked.bit_depth)
        for name in dict.fromkeys(asked.recordings)
    ]

    def work(job: Job) -> None:
        options = SourceOptions(fps=asked.fps)
        readings = measure_recordings(recordings, setup, band_network(setup.recipe), options)
        job.hear("Saving")
        write_table(readings, output())

    def output() -> Path:
        return folder.output(asked.output, ".csv", ".xlsx", ".parquet", replace=asked.replace)

    output()
    return bench.jobs.start("measure", asked.output, work)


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
    return download(f"{path.stem}.html", lambda out: reports.report(path, out))

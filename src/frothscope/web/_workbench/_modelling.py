"""Routes that train models and use them."""

import json
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter
from pydantic import Field

from frothscope import prediction, reports, training
from frothscope.batch import PROCESSES
from frothscope.core import InputError
from frothscope.models import AUTO, Budget
from frothscope.tables import write_table
from frothscope.web._workbench._bench import Bench, Saving
from frothscope.web._workbench._jobs import Job
from frothscope.web._workbench._labelling import Pairing, SheetChoice

routes = APIRouter()


class Train(Pairing, Saving):
    method: str = AUTO
    budget: Budget = "default"
    inputs: list[str] = []
    group: str | None = None
    assay_delay: str | None = None
    known_at_once: list[str] = []


class Predict(Saving):
    model: str
    recordings: Annotated[list[str], Field(min_length=1)]
    view: str | None = None
    labels: SheetChoice | None = None
    per_label: bool = False
    mass: str | None = None
    fps: float | None = None
    name_time: str | None = None
    bit_depth: int | None = None


@routes.post("/train")
def train(bench: Bench, asked: Train) -> Job:
    readings, sheet = bench.folder.file(asked.readings), bench.folder.file(asked.labels.name)
    options = asked.model_dump(exclude={"readings", "labels", *Saving.model_fields})

    def output() -> Path:
        return bench.folder.output(asked.output, ".froth", replace=asked.replace)

    def work(job: Job) -> None:
        inputs = {"readings": asked.readings, "sheet": asked.labels.name}
        origin = bench.origins.begin("train", inputs)
        model = training.train(readings, labels=sheet, **options, **asked.labels.read_options())
        job.hear("Saving")
        model.save(output())
        bench.origins.record(job.output, origin.warned(job.notes))
        bench.kept.choose({"model": job.output, "train/output": None})

    return bench.jobs.start("train", bench.folder.name(output()), asked, work)


@routes.get("/model")
def model(bench: Bench, name: str) -> dict[str, Any]:
    model = prediction.load_model(bench.folder.file(name))
    sections = zip(model.records, reports.model_sections(model), strict=True)
    return {
        "origin": bench.origins.told(bench.origins.of(name)),
        "sections": [section.as_json() | {"target": target} for target, section in sections],
    }


@routes.get("/model/needs")
def needs(bench: Bench, name: str) -> dict[str, Any]:
    """The columns that a model needs from a sheet, and the sheet that it learnt from."""
    origin = bench.origins.of(name)
    columns = prediction.load_model(bench.folder.file(name)).process_inputs
    return {"columns": columns, "sheet": origin and origin.inputs.get("sheet")}


@routes.post("/predict")
def predict(bench: Bench, asked: Predict) -> Job:
    folder, chosen = bench.folder, list(dict.fromkeys(asked.recordings))
    sheet = folder.file(asked.labels.name) if asked.labels else None
    # A sheet's row goes to the recording that it names best, so the rivals must be there too.
    namesakes = [other for name in chosen for other in folder.namesakes(name)] if sheet else []
    sources = folder.sources([*chosen, *namesakes])
    options = asked.labels.read_options() if asked.labels else {}

    def output() -> Path:
        inputs = [sheet] if sheet else []
        return folder.output(asked.output, ".csv", ".xlsx", replace=asked.replace, inputs=inputs)

    def work(job: Job) -> None:
        labels = asked.labels.name if asked.labels else None
        inputs = {"model": asked.model, "view": asked.view, "sheet": labels}
        origin = bench.origins.begin("predict", inputs, chosen)
        model, view = prediction.load_model(folder.file(asked.model)), folder.view(asked.view)
        if model.measuring:
            setup = model.measuring.setup
            origin.setup = reports.origin([], [setup.replace(view=view or setup.view)], {})
        estimates = model.predict(
            sources,
            labels=sheet,
            per_source=not asked.per_label,
            per_label=asked.per_label,
            mass=asked.mass if asked.per_label else None,
            view=view,
            fps=asked.fps,
            name_time=asked.name_time,
            bit_depth=asked.bit_depth,
            root=folder.root,
            scheduler=PROCESSES,
            **options,
        )
        if not asked.per_label:
            estimates = _one_row_each(estimates, chosen, list(model.records))
        job.hear("Saving")
        origin = origin.warned(job.notes)
        write_table(origin.stamped(estimates), output())
        rows = json.loads(estimates.to_json(orient="records", date_format="iso"))
        shown = {"targets": list(model.records), "rows": rows}
        bench.origins.record(job.output, origin, shown)
        bench.kept.choose({"estimates": job.output, "predict/output": None})

    return bench.jobs.start("predict", folder.name(output()), asked, work)


def _one_row_each(estimates: pd.DataFrame, names: list[str], targets: list[str]) -> pd.DataFrame:
    """Return a row for each of these recordings. One that failed or was cut short says so."""
    failures = pd.Series(estimates.attrs["failures"], dtype=object).reindex(names)
    rows = estimates.set_index("source").reindex(pd.Index(names, name="source"))
    for prefix in [f"{target}_" for target in targets] if targets[1:] else [""]:
        status, reason = f"{prefix}status", f"{prefix}reason"
        told = rows[reason].fillna("") + "; " + failures.fillna("")
        rows = rows.assign(**{status: rows[status].fillna("bad"), reason: told.str.strip("; ")})
    return rows.reset_index()


@routes.get("/estimates")
def estimates(bench: Bench, name: str) -> dict[str, Any]:
    """The estimates in a file that `predict` wrote, as they were made."""
    if not (shown := bench.origins.shown(name)):
        raise InputError(f"{name} has been changed or removed since it was made. Predict again.")
    return shown | {"origin": bench.origins.told(bench.origins.of(name))}

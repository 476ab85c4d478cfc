"""Routes that train models and use them."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from frothscope import prediction, reports, training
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
        model = training.train(readings, labels=sheet, **options, **asked.labels.read_options())
        job.hear("Saving")
        model.save(output())

    output()
    return bench.jobs.start("train", asked.output, work)


@routes.get("/model")
def model(bench: Bench, name: str) -> list[dict[str, Any]]:
    model = prediction.load_model(bench.folder.file(name))
    sections = reports.model_sections(model)
    return [
        section.as_json() | {"target": target}
        for target, section in zip(model.records, sections, strict=True)
    ]


@routes.post("/predict")
def predict(bench: Bench, asked: Predict) -> Job:
    folder = bench.folder
    model = prediction.load_model(folder.file(asked.model))
    sources, view = folder.sources(asked.recordings), folder.view(asked.view)
    sheet = folder.file(asked.labels.name) if asked.labels else None
    options = asked.labels.read_options() if asked.labels else {}

    def output() -> Path:
        inputs = [sheet] if sheet else []
        return folder.output(asked.output, ".csv", ".xlsx", replace=asked.replace, inputs=inputs)

    def work(job: Job) -> dict[str, Any]:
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
            **options,
        )
        job.hear("Saving")
        write_table(estimates, output())
        rows = estimates.to_dict("records")
        return {"model": asked.model, "targets": list(model.records), "rows": rows}

    output()
    return bench.jobs.start("predict", asked.output, work)

"""Routes for the campaign report, the summary and the advice on doses."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd
from fastapi import APIRouter, Response

from frothscope import advice, campaigns, reports
from frothscope.core import InputError, Section, hearing_warnings
from frothscope.tables import write_table
from frothscope.web._app import download
from frothscope.web._workbench._bench import Bench, Saving
from frothscope.web._workbench._jobs import Job
from frothscope.web._workbench._labelling import SheetChoice
from frothscope.web._workbench._origins import Origin

routes = APIRouter()

_Page = Literal["campaign", "doses"]


class Joining(Section):
    """Readings, perhaps a sheet, and how they meet."""

    readings: str
    labels: SheetChoice | None = None
    key: str | None = None
    time: str | None = None
    time_zone: str | None = None
    sample_window: str | None = None
    lag: str | None = None

    def keywords(self, bench: Bench) -> dict[str, Any]:
        if not self.labels:
            return {}
        rule = self.model_dump(include={"key", "time", "time_zone", "sample_window", "lag"})
        return {"labels": bench.folder.file(self.labels.name), **rule, **self.labels.read_options()}

    @property
    def files(self) -> dict[str, str]:
        return {"readings": self.readings} | ({"sheet": self.labels.name} if self.labels else {})


class Summarize(Joining, Saving):
    pass


class Compare(Joining):
    target: list[str] = []
    vary: list[str] = []
    figures: bool = False


class Advise(Section):
    labels: SheetChoice
    vary: list[str]
    maximise: str | None = None
    minimise: str | None = None
    limit: list[str] = []
    next_tests: int = 3


@routes.get("/kept/{page}/result")
def kept_result(bench: Bench, page: _Page) -> dict[str, Any] | None:
    if report := bench.kept.report(page):
        return report | {"origin": bench.origins.told(Origin(**report["origin"]))}
    return None


@routes.get("/kept/{page}/file")
def kept_file(bench: Bench, page: _Page, result: str, name: str) -> Response:
    content = bench.kept.report_file(page, result, name)
    return download(name, lambda path: path.write_bytes(content))


@routes.post("/roles")
def roles(bench: Bench, choice: SheetChoice) -> dict[str, Any]:
    """A sheet's columns by kind, and which of them look like doses and like results."""
    sheet = choice.table(bench, [])
    try:
        guess = campaigns.guess_roles(sheet)
    except InputError:  # the fault is told if its column is chosen
        guess = campaigns.Roles((), (), ())
    kinds = {name: sheet.kind(name) for name in sheet.columns}
    return {"columns": kinds, "vary": guess.doses, "target": guess.assays + guess.classes}


@routes.post("/summary")
def summary(bench: Bench, asked: Summarize) -> dict[str, Any]:
    inputs = [bench.folder.file(name) for name in asked.files.values()]
    suffixes = ".csv", ".xlsx", ".parquet"
    output = bench.folder.output(asked.output, *suffixes, replace=asked.replace, inputs=inputs)
    origin = bench.origins.begin("summary", asked.files)
    with hearing_warnings(lambda record: origin.warnings.append(record.getMessage())):
        table = campaigns.summarize(inputs[0], **asked.keywords(bench))
    write_table(origin.stamped(table), output)
    bench.origins.record(name := bench.folder.name(output), origin)
    return {"name": name, "origin": bench.origins.told(origin)}


@routes.post("/campaign")
def campaign(bench: Bench, asked: Compare) -> Job:
    folder, keywords = bench.folder, asked.keywords(bench)
    readings = folder.file(asked.readings)

    def make() -> tuple[reports.Report, None]:
        videos = folder.filmed(readings)
        made = reports.make_report(
            readings, target=asked.target, vary=asked.vary, filmed=videos, **keywords
        )
        return made, None

    return _start(bench, "campaign", "the campaign report", asked, asked.files, make, asked.figures)


@routes.post("/doses")
def doses(bench: Bench, asked: Advise) -> Job:
    sheet = bench.folder.file(asked.labels.name)

    def make() -> tuple[reports.Report, pd.DataFrame]:
        question = asked.model_dump(exclude={"labels"})
        found = advice.advise(sheet, **question, **asked.labels.read_options())
        return reports.make_report(found), found.table

    return _start(bench, "doses", "the advice", asked, {"sheet": asked.labels.name}, make, True)


def _start(
    bench: Bench,
    page: _Page,
    what: str,
    asked: Section,
    inputs: dict[str, str],
    make: Callable[[], tuple[reports.Report, pd.DataFrame | None]],
    with_figures: bool,
) -> Job:
    """Make a report as a job, and keep it with its downloads."""

    def work(job: Job) -> None:
        origin = bench.origins.begin(page, inputs)
        report, table = make()
        origin = origin.warned(job.notes)
        origin.setup = report.origin
        with TemporaryDirectory() as scratch:
            files, figures = [Path(scratch, f"{page}.html")], Path(scratch, f"{page}-figures")
            origin.heading(report).write(files[0], figures if with_figures else None)
            if table is not None:
                files.append(Path(scratch, f"{page}.xlsx"))
                write_table(origin.stamped(table), files[-1])
            if with_figures:
                files.append(Path(shutil.make_archive(str(figures), "zip", figures)))
            sections = [section.as_json() for section in report.sections]
            said = {note for section in report.sections for note in section.notes}
            origin.warnings = [note for note in origin.warnings if note not in said]
            job.hear("Saving")
            bench.kept.save_report(page, {"origin": origin, "sections": sections}, files)

    return bench.jobs.start(page, what, asked, work)

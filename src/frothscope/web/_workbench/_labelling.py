"""Routes that read a label sheet, show how it meets the readings, and write one of conditions."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter
from pydantic import Field

from frothscope import labels
from frothscope.core import InputError, Section
from frothscope.tables import Table, read_table, write_table
from frothscope.web._sheets import SheetAnswers
from frothscope.web._workbench._bench import Bench, Saving
from frothscope.web._workbench._folder import CONDITION_COLUMNS

routes = APIRouter()


class SheetChoice(SheetAnswers):
    """A sheet, and the answers to what it leaves ambiguous."""

    name: str

    def read_options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"name"})

    def table(self, bench: Bench, wanted: list[str]) -> Table:
        return read_table(bench.folder.file(self.name), wanted=wanted, **self.read_options())


class Pairing(Section):
    """Readings, a sheet, and how they meet."""

    readings: str
    labels: SheetChoice
    target: str
    kind: Literal["number", "class"] | None = None
    key: str | None = None
    time: str | None = None
    time_zone: str | None = None
    sample_window: str | None = None
    lag: str | None = None


class Conditions(Saving):
    #: The sheet that is being edited.
    start: str | None = None
    #: The changes, by the recording's name in the folder. An empty one removes the label.
    conditions: dict[str, Annotated[str, Field(max_length=100)]]


@routes.post("/sheet")
def sheet(bench: Bench, choice: SheetChoice) -> dict[str, Any]:
    table = choice.table(bench, [])
    return {"rows": len(table), "columns": {name: table.kind(name) for name in table.columns}}


@routes.post("/match")
def match(bench: Bench, asked: Pairing) -> dict[str, Any]:
    """Which row of the sheet each recording found."""
    table = read_table(bench.folder.file(asked.readings), **asked.labels.read_options())
    sheet = asked.labels.table(bench, [asked.target, *filter(None, [asked.key, asked.time])])
    rule = labels.JoinRule.of(
        asked.key, asked.time, asked.sample_window, asked.lag, asked.time_zone
    )
    samples = labels.join(table, sheet, rule, skip=[asked.target])
    is_class = asked.kind == "class" if asked.kind else labels.holds_classes(sheet, asked.target)
    values = (labels.sample_texts if is_class else labels.sample_numbers)(samples, asked.target)
    pairs = pd.DataFrame({"source": table.text("source"), "sample": samples.of_row})
    counts = pairs.groupby(["source", "sample"], sort=False).size()
    labelled = set(pairs["source"][pairs["sample"] >= 0]) if samples.how == "name" else set()
    return {
        "how": samples.how,
        "is_class": is_class,
        "rows": [
            {
                "source": source,
                "readings": int(count),
                "places": [
                    sheet.place(row).removeprefix(sheet.name).strip()
                    for row in np.flatnonzero(samples.of_sheet_row == sample).tolist()
                    if sample >= 0
                ],
                "value": values.item(sample) if sample >= 0 else None,
            }
            for (source, sample), count in counts.items()
        ],
        "notes": [
            *labels.without_partner(table, samples),
            *_namesake_notes(bench, labelled, set(pairs["source"])),
        ],
    }


def _namesake_notes(bench: Bench, labelled: set[str], measured: set[str]) -> list[str]:
    """A row that names a file alone fits any recording of that name, if the other is not there."""
    return [
        f"{source} has a namesake, {other}, which is not among the readings. Check whose row it is."
        for source in sorted(labelled)
        for other in bench.folder.namesakes(source)
        if "/" in source and other not in measured
    ]


@routes.get("/conditions")
def conditions(bench: Bench, name: str) -> dict[str, str]:
    """A sheet that `save_conditions` wrote, for further editing."""
    table = read_table(bench.folder.file(name))
    if table.columns != CONDITION_COLUMNS:
        raise InputError(f"{name} has other columns than video and condition. Use another name.")
    return dict(zip(table.text("video"), table.text("condition"), strict=True))


@routes.put("/conditions")
def save_conditions(bench: Bench, asked: Conditions) -> str:
    """Apply changes to a sheet as it is now, so that those from elsewhere stay."""
    merged = (conditions(bench, asked.start) if asked.start else {}) | asked.conditions
    rows = [(video, text.strip()) for video, text in merged.items() if text.strip()]
    if not rows:
        raise InputError("No video has a condition yet.")
    name = bench.folder.name(bench.folder.output(asked.output, ".csv", ".xlsx", replace=True))
    path = bench.folder.output(name, replace=asked.replace or name == asked.start)
    write_table(pd.DataFrame(rows, columns=CONDITION_COLUMNS), path)
    return name

"""Routes for the folder itself: its listing, uploads, views, downloads and jobs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import tomli_w
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from frothscope.core import InputError, SourceError, View, write_text
from frothscope.descriptors import download_size_mb
from frothscope.prediction import load_model
from frothscope.sources import find_recordings
from frothscope.tables import is_table, read_table, write_table
from frothscope.web._app import download, receive_file
from frothscope.web._workbench._bench import Bench, Saving

MAX_UPLOAD_BYTES = 4_000_000_000

routes = APIRouter()


class SaveView(Saving):
    view: dict[str, Any]


@routes.get("/folder")
def folder(bench: Bench) -> dict[str, Any]:
    """The files, with the user's choices and the jobs: all that a page starts from."""
    # The jobs first, so that the rest holds whatever a finished one has saved.
    now, listing = jobs(bench), bench.folder.listing()
    origins = {name: bench.origins.of(name) for name in listing["sheets"]}
    estimates = [name for name, origin in origins.items() if origin and origin.kind == "predict"]
    return listing | {
        "sheets": sorted(origins, key=estimates.__contains__),
        "estimates": estimates,
        "jobs": now,
        "choices": bench.kept.choices(),
        "max_upload_bytes": MAX_UPLOAD_BYTES,
        "weights_download_mb": download_size_mb(),
    }


@routes.patch("/choices")
def choose(bench: Bench, changes: dict[str, Any]) -> None:
    bench.kept.choose(changes)


@routes.put("/uploads/{name}")
async def upload(bench: Bench, request: Request, name: str, replace: bool = False) -> None:
    bench.folder.output(name, replace=replace)
    try:
        with TemporaryDirectory(prefix=".upload-", dir=bench.folder.root) as scratch:
            await receive_file(request, received := Path(scratch, name))
            await run_in_threadpool(_check_upload, received)
            received.replace(bench.folder.output(name, replace=replace))
    except OSError as error:
        raise InputError(f"Cannot write {name}: {error.strerror}.") from None


def _check_upload(path: Path) -> None:
    if path.suffix.lower() == ".toml":
        View.from_toml(path)
    elif path.suffix.lower() == ".froth":
        load_model(path)
    elif not is_table(path):
        _check_video(path)


def _check_video(path: Path) -> None:
    try:
        (recording,) = find_recordings([path.parent])
    except InputError:
        raise InputError(f"{path.name} is not a video, a sheet, a view or a model.") from None
    if recording.path != path:
        raise InputError(f"{path.name} is a still. Copy stills in as one folder per recording.")
    try:
        recording.probe()
    except SourceError as error:
        raise error.at(path.name) from None


@routes.get("/view")
def view(bench: Bench, name: str) -> dict[str, Any]:
    return View.from_toml(bench.folder.file(name)).model_dump(exclude_none=True)


@routes.put("/view")
def save_view(bench: Bench, asked: SaveView) -> str:
    text = tomli_w.dumps(View(**asked.view).model_dump(exclude_defaults=True))
    write_text(path := bench.folder.output(asked.output, ".toml", replace=asked.replace), text)
    return bench.folder.name(path)


@routes.get("/excel")
def excel(bench: Bench, name: str) -> Response:
    path = bench.folder.file(name)
    if not is_table(path):
        raise InputError(f"{name} is not a table.")
    table = read_table(path)
    columns = {
        c: table.numbers(c) if c != "source" and table.kind(c) == "number" else table.text(c)
        for c in table.columns
    }
    return download(f"{path.stem}.xlsx", lambda out: write_table(pd.DataFrame(columns), out))


@routes.get("/jobs")
def jobs(bench: Bench) -> dict[str, Any]:
    latest = dict(bench.jobs.latest)
    return {kind: job.model_dump(mode="json", exclude={"request"}) for kind, job in latest.items()}


@routes.post("/jobs/cancel")
def cancel(bench: Bench) -> None:
    bench.jobs.cancel()

"""From a folder of videos to a model, without a terminal."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI

from frothscope.core import PathLike
from frothscope.web import _presets
from frothscope.web._app import new_app
from frothscope.web._guard import LOOPBACK_NAMES
from frothscope.web._server import Address, serve
from frothscope.web._token import new_token, require_token
from frothscope.web._workbench import (
    _campaigns,
    _files,
    _labelling,
    _looking,
    _measuring,
    _modelling,
)
from frothscope.web._workbench._bench import Workbench


def serve_workbench(folder: PathLike, *, port: int = 8050, browser: bool = False) -> None:
    """Serve the workbench on loopback until SIGTERM or Ctrl-C, and log its link with a token.

    Parameters
    ----------
    folder : path
        All that it can read or write.
    port : int
    browser : bool
        Whether to open the link.
    """
    serve(workbench_app(folder), Address(port=port), browser=browser)


def workbench_app(folder: PathLike) -> FastAPI:
    bench = Workbench(folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        _measuring.resume(bench)
        yield
        bench.jobs.interrupt()

    app = new_app(
        "workbench.html",
        is_own_name=LOOPBACK_NAMES.__contains__,
        max_upload_bytes=_files.MAX_UPLOAD_BYTES,
        token=new_token(),
        lifespan=lifespan,
    )
    app.state.workbench = bench
    for module in (_files, _looking, _measuring, _labelling, _modelling, _campaigns, _presets):
        app.include_router(module.routes, prefix="/api", dependencies=[Depends(require_token)])

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app

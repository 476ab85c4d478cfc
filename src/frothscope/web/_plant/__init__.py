"""The control room's screens, the JSON API, /healthz and /metrics."""

import ipaddress
import socket
from functools import partial
from typing import Any

from fastapi import Depends, FastAPI, Request

from frothscope.live import LabelConflict, Monitor, Plant, StoreError, Web
from frothscope.web import _presets
from frothscope.web._app import Json, new_app
from frothscope.web._guard import LOOPBACK_NAMES
from frothscope.web._plant import _changing, _metrics, _models, _sessions, _watching
from frothscope.web._plant._accounts import Accounts
from frothscope.web._server import Address, serve
from frothscope.web._token import kept_token


def serve_plant(monitor: Monitor, plant: Plant, *, browser: bool = False) -> None:
    """Serve a running monitor, as the plant file's `[web]` says, until SIGTERM or Ctrl-C."""
    web = plant.web
    address = Address(web.host, web.port, web.certificate, web.private_key)
    serve(plant_app(monitor, plant), address, browser=browser)


def plant_app(monitor: Monitor, plant: Plant) -> FastAPI:
    plant.web.check()
    app = new_app(
        "plant.html",
        is_own_name=partial(_is_own_name, plant.web),
        max_upload_bytes=_changing.MAX_SHEET_BYTES,
        token=None if plant.web.user else kept_token(plant.folder("token")),
        summary="Readings, estimates, history and alarms of a flotation plant's cameras.",
    )
    app.state.monitor, app.state.accounts = monitor, Accounts(plant.web.user)
    viewers = [Depends(_sessions.viewer)]
    app.include_router(_sessions.routes, prefix="/api")
    app.include_router(_metrics.routes, dependencies=viewers)
    for module in (_watching, _changing, _models, _presets):
        app.include_router(module.routes, prefix="/api", dependencies=viewers)

    @app.get("/healthz")
    def health() -> Json:
        """200 while the monitor itself works, or else 503. It needs no login."""
        is_ok = monitor.health().ok
        return Json({"status": "ok" if is_ok else "failing"}, 200 if is_ok else 503)

    @app.get("/api/openapi.json", dependencies=viewers, include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    @app.exception_handler(StoreError)
    def unsaved(_: Request, error: StoreError) -> Json:
        return Json({"detail": str(error)}, 503)

    @app.exception_handler(LabelConflict)
    def undecided(_: Request, error: LabelConflict) -> Json:
        return Json({"detail": error.message, "parameters": error.parameters}, 409)

    return app


def _is_own_name(web: Web, name: str) -> bool:
    if name in {*LOOPBACK_NAMES, *map(str.lower, (web.host, *web.allowed_hosts))}:
        return True
    if web.is_loopback:
        return False
    try:
        ipaddress.ip_address(name)  # unlike a name, an address cannot be another site's
    except ValueError:
        return name == socket.gethostname().lower()
    return True

"""What the workbench and the control room have in common."""

import mimetypes
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from frothscope.analysis import catalogue, describe
from frothscope.core import UNITS, FrothscopeError
from frothscope.web._guard import Guard
from frothscope.web._token import token_to_cookie

#: The Windows registry may give others, and a browser then drops the script or the styles.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
#: The validator's commonest faults, in a user's words.
_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "greater_than": "must be above {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be below {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "string_too_long": "may have {max_length} characters at most",
    "string_type": "must be text",
    **dict.fromkeys(("too_short", "string_too_short"), "must not be empty"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "must be a number"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
}
STATIC = Path(__file__).parent / "static"


class Json(JSONResponse):
    """JSON in which a missing number is null, as NaN is not JSON."""

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null", bytes_mode="base64")


def new_app(
    page: str,
    *,
    is_own_name: Callable[[str], bool],
    max_upload_bytes: int,
    token: str | None,
    **settings: Any,
) -> FastAPI:
    """Return a guarded app that shows `page`, and tells a user's mistake with its parameters."""
    app = FastAPI(
        title="frothscope",
        version=version("frothscope"),
        default_response_class=Json,
        openapi_url=None,  # and with it FastAPI's own pages, which load scripts from elsewhere
        **settings,
    )
    app.state.token = token
    app.add_middleware(Guard, is_own_name=is_own_name, max_upload_bytes=max_upload_bytes)
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)

    @app.get("/static/shared/catalogue.js", include_in_schema=False)
    def words() -> Response:
        """The library's words for quantities, as a module that the pages import."""
        described = {
            name: {"label": one.label, "unit": one.unit or one.scale, "meaning": one.meaning}
            for name, one in zip(catalogue(), map(describe, catalogue()), strict=True)
        }
        script = b"export const UNITS = %b, QUANTITIES = %b;" % (to_json(UNITS), to_json(described))
        return Response(script, media_type="text/javascript")

    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def index(request: Request) -> Response:
        has_link = "token" in request.query_params
        return token_to_cookie(request) if has_link else FileResponse(STATIC / page)

    @app.exception_handler(FrothscopeError)
    def mistake(_: Request, error: FrothscopeError) -> Json:
        return Json({"detail": error.message, "parameters": error.parameters}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Json:
        fault = error.errors()[0]  # without its input, which may be a password
        if isinstance(own := fault.get("ctx", {}).get("error"), FrothscopeError) and own.parameters:
            return Json({"detail": own.message, "parameters": own.parameters}, 422)
        names = [part for part in fault["loc"][1:] if isinstance(part, str)]
        subject = f"The value of {'.'.join(names)!r}" if names else "The request"
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        words = _FAULTS.get(fault["type"], "cannot be used: {reason}")
        detail = f"{subject} {words.format_map(fault.get('ctx', {}) | {'reason': reason})}."
        return Json({"detail": detail, "parameters": names[-1:]}, 422)

    @app.exception_handler(ClientDisconnect)
    def abandoned(_: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    return app


def download(name: str, write: Callable[[Path], object]) -> Response:
    """Return, as an attachment called `name`, the file that `write` makes."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "download" + Path(name).suffix)
        write(path)
        return Response(
            path.read_bytes(),
            media_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"},
        )


async def receive_file(request: Request, path: Path) -> None:
    """Write a request's body to `path`, without holding it in memory."""
    with path.open("xb") as file:
        async for chunk in request.stream():
            file.write(chunk)

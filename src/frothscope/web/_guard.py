"""What every request passes first, so that no other web site can use a visitor's browser."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOADS = "/api/uploads/"
MAX_REQUEST_BYTES = 1_000_000
LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Guard:
    """ASGI middleware: checks Host, Origin and size, and sets the security headers."""

    app: ASGIApp
    is_own_name: Callable[[str], bool]
    max_upload_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        limit = self.max_upload_bytes if scope["path"].startswith(UPLOADS) else MAX_REQUEST_BYTES
        too_large = HTTPException(413, f"That is too large: the limit is {limit / 1e6:,.0f} MB.")
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._refusal(scope["path"], headers)
        if not refusal and int(headers.get("content-length", 0)) > limit:
            refusal = too_large
        answer = refusal and JSONResponse({"detail": refusal.detail}, refusal.status_code)
        await (answer or self.app)(scope, counted, stamped)

    def _refusal(self, path: str, headers: Headers) -> HTTPException | None:
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        # Another site's name can be pointed at this computer, which makes its pages same-origin.
        if not name or not self.is_own_name(name):
            return HTTPException(400, "This server does not answer to that host name.")
        is_foreign = headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        )
        # A link from elsewhere may open the app, and nothing more.
        is_foreign |= path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return HTTPException(403, "Requests from other sites are refused.") if is_foreign else None

"""A token tells the account that started the server from the computer's other accounts."""

import hmac
import html
import logging
import os
import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

_log = logging.getLogger(__name__)

_FORM = re.compile(r"[0-9a-f]{48}")
_COOKIE_LIFE_S = 400 * 86400  # the most that browsers allow


def new_token() -> str:
    return secrets.token_hex(24)


def kept_token(path: Path) -> str:
    """Return the token in `path`. A file that others could have read or written is replaced."""
    with suppress(OSError, ValueError):
        if _is_private(path) and _FORM.fullmatch(token := path.read_text("ascii").strip()):
            return token
    token = new_token()
    try:
        path.unlink(missing_ok=True)
        with open(
            path, "x", encoding="ascii", opener=lambda p, how: os.open(p, how, 0o600)
        ) as file:
            file.write(f"{token}\n")
    except OSError as error:
        _log.warning("Cannot write %s: %s. The token lasts until a restart.", path, error.strerror)
    return token


def _is_private(path: Path) -> bool:
    if sys.platform == "win32":  # there, a file has the rights of its folder
        return True
    facts = path.lstat()
    return facts.st_uid == os.getuid() and not facts.st_mode & 0o077


def has_token(request: Request) -> bool:
    """Whether the app's token came in the header, the link or the cookie."""
    token = request.app.state.token
    scheme, _, sent = request.headers.get("authorization", "").partition(" ")
    offered = (
        sent.strip() if scheme.lower() in ("bearer", "token") else "",
        request.query_params.get("token", ""),
        request.cookies.get(_cookie(request), ""),
    )
    return bool(token) and any(hmac.compare_digest(o.encode(), token.encode()) for o in offered)


async def require_token(request: Request) -> None:
    if not has_token(request):
        raise HTTPException(
            403,
            "This needs the token. Open the link that “frothscope serve” printed. "
            "A program sends the header “Authorization: Bearer TOKEN”.",
        )


def token_to_cookie(request: Request) -> Response:
    """Answer the printed link: the token moves to a cookie, and so leaves the address bar."""
    response = RedirectResponse("/", 303)
    if has_token(request):
        response.set_cookie(
            _cookie(request),
            request.app.state.token,
            max_age=_COOKIE_LIFE_S,
            httponly=True,
            samesite="strict",
            secure=request.url.scheme == "https",
        )
    return response


def _cookie(request: Request) -> str:
    return f"frothscope-token-{request.url.port or 0}"  # browsers share cookies between ports


@contextmanager
def opened_in_browser(link: str) -> Iterator[None]:
    """Open a private page that leads to `link`. Every account can see a browser's arguments."""
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        yield  # a text browser would take over the terminal
        return
    with TemporaryDirectory(prefix="frothscope-") as folder:
        page, address = Path(folder, "open.html"), html.escape(link)
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">'
            f'<a href="{address}">Open frothscope</a>',
            encoding="utf-8",
        )
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield

"""Listening on a port until told to stop."""

import logging
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import strerror
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from frothscope.core import FrothscopeError, InputError, run_event_loop
from frothscope.web._token import opened_in_browser

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    """Where to listen. Port 0 takes any free one."""

    host: str = "127.0.0.1"
    port: int = 8050
    certificate: Path | None = None
    key: Path | None = None


def serve(app: FastAPI, address: Address, *, browser: bool) -> None:
    """Answer requests until SIGTERM or Ctrl-C."""
    stops: list[int] = []
    earlier = {
        number: signal.signal(number, lambda number, _: stops.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
    }
    try:
        with listening(app, address) as url:
            link = f"{url}/?token={app.state.token}" if app.state.token else url
            _log.info("Open %s in a browser. Ctrl-C stops the server.", link)
            with opened_in_browser(link) if browser else nullcontext():
                while not stops:
                    time.sleep(0.1)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def listening(app: FastAPI, address: Address) -> Iterator[str]:
    """Answer requests on a thread while the block runs, and yield the URL."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=2,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.key,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"Cannot use {address.certificate} and its key: {error}.") from None
    server = uvicorn.Server(config)
    with _bound(address) as listener:
        host = f"[{address.host}]" if ":" in address.host else address.host
        url = f"{'https' if config.ssl else 'http'}://{host}:{listener.getsockname()[1]}"
        thread = threading.Thread(
            target=run_event_loop, args=(server.serve([listener]),), name="web", daemon=True
        )
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise FrothscopeError("The web server did not start.")
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _bound(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    if not 0 <= address.port <= 65535:
        raise InputError(f"A port is a number up to 65535, not {address.port}.")
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        reason = strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise InputError(
            f"Cannot listen on {address.host} port {address.port}: {reason}. Choose another."
        ) from None
    # Accepted sockets inherit this. Without it, each answer waits 40 ms between head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

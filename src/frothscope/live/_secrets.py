"""Passwords in the plant file: those from the environment, and those in a URL."""

import os
import re
from typing import Any
from urllib.parse import quote

from frothscope.core import InputError

_SECRET_KEYS = ("source", "password", "password_hash")
_URL = re.compile(
    r"(?P<scheme>[\w.]+://)(?:(?P<login>[^/]*)@)?"
    r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?)(?P<rest>[/?].*)?"
)


def expanded(value: Any, *, need_secrets: bool, keys: tuple[str, ...] = ()) -> Any:
    """Return TOML's tables with each `${NAME}` taken from the environment."""
    if isinstance(value, dict):
        return {
            key: expanded(item, need_secrets=need_secrets, keys=(*keys, key))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [expanded(item, need_secrets=need_secrets, keys=keys) for item in value]
    if not isinstance(value, str):
        return value

    def replacement(found: re.Match[str]) -> str:
        if (text := os.environ.get(found[1])) is None:
            if need_secrets or keys[-1] not in _SECRET_KEYS:
                raise InputError(f"the environment variable {found[1]} is not set.")
            # A stand-in that passes as any part of a source.
            if found.start():
                return "1"
            return "simulator:" if {"tag", "tag_server"} & set(keys) else "rtsp://not-set.invalid"
        in_login = "://" in value[: found.start()] and "@" in value[found.end() :]
        return quote(text, safe="") if in_login else text

    return re.sub(r"\$\{(\w+)\}", replacement, value)


def with_encoded_login(url: str) -> str:
    """Percent-encode what FFmpeg would take for the end of the login, or for an escape.

    Otherwise a part of the password would be looked up as the camera's host.
    """
    parts = _URL.fullmatch(url)
    # After a login or a port, a further @ may end a password that holds a slash.
    if not parts or re.match(r"[^/]*[:@][^/]*/.*@[^/&=]*/", url[parts.end("scheme") :]):
        raise ValueError(
            f"it is not like {url.partition(':')[0]}://user:password@host:port/path. In a password "
            "write / as %2F, or take it from the environment, as in ${CAMERA_PASSWORD}"
        )
    if parts["login"] is None:
        return url
    login = quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", parts["login"]), safe="%:")
    return f"{parts['scheme']}{login}@{url[parts.start('host') :]}"

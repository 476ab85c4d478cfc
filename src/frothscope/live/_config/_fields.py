"""The kinds of value that all of the plant file shares."""

import ipaddress
from collections import Counter
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
)

from frothscope.core import (
    PathLike,
    Section,
)

plant_folder: ContextVar[Path] = ContextVar("folder")


def once(what: str, values: list[Any]) -> None:
    if twice := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"the {what} {twice[0]!r} is used twice")


def placed(path: PathLike) -> Path:
    """Take a path from the plant file's folder. A file written on Windows works anywhere."""
    return plant_folder.get(Path.cwd()) / Section.typed_path(path)


def existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


Placed = Annotated[Path, AfterValidator(placed)]
Existing = Annotated[Placed, AfterValidator(existing)]
Port = Annotated[int, Field(ge=1, le=65535)]
Text = Annotated[str, Field(min_length=1, max_length=100)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

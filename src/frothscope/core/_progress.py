"""Progress bars, and ways to follow or stop the work behind them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm.auto import tqdm

#: While set, it replaces the bars: it hears each step's description and the share done, if known.
#: It stops the work by raising.
progress_listener: ContextVar[Callable[[str, float | None], None] | None] = ContextVar(
    "progress_listener", default=None
)


class _HeardBar(tqdm):
    def __init__(
        self, listener: Callable[[str, float | None], None], description: str, total: float | None
    ) -> None:
        super().__init__(total=total, disable=True)
        self._listener, self._description = listener, description
        self.update(0)

    def update(self, n: Any = 1) -> None:
        self.n += n
        self._listener(self._description, self.n / self.total if self.total else None)


def progress_bar(
    description: str, *, total: float | None, unit: str = "", show: bool = True
) -> tqdm:
    """Return a bar on standard error that stays silent unless that is a terminal.

    Without a `unit`, it shows the share done and no count.
    """
    if listener := progress_listener.get():
        return _HeardBar(listener, description, total)
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        bar_format=None if unit else "{l_bar}{bar}| {elapsed}<{remaining}",
        disable=None if show else True,
        leave=False,
    )


class _WarningHandler(logging.Handler):
    def __init__(self, hear: Callable[[logging.LogRecord], object]) -> None:
        super().__init__(logging.WARNING)
        self._hear = hear

    def emit(self, record: logging.LogRecord) -> None:
        if self in _hearers.get() and record.levelno == logging.WARNING:
            self._hear(record)


_hearers: ContextVar[tuple[_WarningHandler, ...]] = ContextVar("hearers", default=())


@contextmanager
def hearing_warnings(hear: Callable[[logging.LogRecord], object]) -> Iterator[None]:
    """Pass the block's warnings to `hear`, with those of the tasks that it gives to a pool."""
    library, listener = logging.getLogger("frothscope"), _WarningHandler(hear)
    library.addHandler(listener)
    before = _hearers.set((*_hearers.get(), listener))
    try:
        yield
    finally:
        _hearers.reset(before)
        library.removeHandler(listener)

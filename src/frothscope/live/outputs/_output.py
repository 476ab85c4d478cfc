"""What the outputs share: each follows the monitor from a thread and an event loop of its own."""

import asyncio
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Protocol

from frothscope.core import InputError, run_event_loop
from frothscope.live._values import Alarm, CameraInfo, Latest

_TICK_S = 0.2


class Feed(Protocol):
    """The monitor, as far as an output sees it."""

    def cameras(self) -> dict[str, CameraInfo]: ...
    def latest(self, camera: str) -> Latest: ...
    def alarms(self) -> list[Alarm]: ...


class Output(ABC):
    """A link that is opened, refreshed five times a second, and closed."""

    name: str
    thread: threading.Thread
    feed: Feed

    @property
    def is_up(self) -> bool:
        return self.thread.is_alive()

    @property
    def heartbeat(self) -> int:
        """Whole seconds since the start."""
        return int(time.monotonic() - self._started_s)

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    async def refresh(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @contextmanager
    def running(self, feed: Feed) -> Iterator[None]:
        """Serve `feed` during the block. Raise at once if the link cannot be opened."""
        self.feed, self._started_s = feed, time.monotonic()
        stopping, opened = threading.Event(), Future[None]()
        self.thread = threading.Thread(
            target=lambda: run_event_loop(self._serve(opened, stopping)),
            name=self.name,
            daemon=True,
        )
        self.thread.start()
        try:
            opened.result()
            yield
        finally:
            stopping.set()
            self.thread.join()

    async def _serve(self, opened: Future[None], stopping: threading.Event) -> None:
        try:
            await self.open()
        except OSError as error:
            opened.set_exception(InputError(f"[{self.name}] cannot start: {error}."))
            return
        except Exception as error:
            opened.set_exception(error)
            return
        opened.set_result(None)
        try:  # a link that fails is closed, so that it cannot serve its last values for ever
            while not stopping.is_set():
                await self.refresh()
                await asyncio.sleep(_TICK_S)
            await self.refresh()  # a monitor that stops has turned its values bad
        finally:
            await self.close()

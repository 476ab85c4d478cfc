"""What the links to servers share: one thread each, a connection that is opened again for ever."""

import asyncio
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager, suppress

from frothscope.live._config import TagServer
from frothscope.live.inputs._tag import Tag

_log = logging.getLogger(__name__)

TIMEOUT_S = 4.0
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 5.0
#: Servers lock an account after a few failed logins.
REFUSED_WAIT_S = 300


class LinkFault(Exception):
    """What is wrong with a server, in words that follow its address."""

    def __init__(self, fault: str, *, is_login: bool = False) -> None:
        super().__init__(fault)
        self.is_login = is_login


class TagLink(ABC):
    """The one connection to a server. It only ever reads."""

    def __init__(self, server: TagServer, tags: Sequence[Tag]) -> None:
        self.server, self.tags, self.name = server, tags, str(server.address)
        self.is_up = False
        self.threads: list[threading.Thread] = []
        self._told = ""

    @abstractmethod
    def running(self) -> AbstractContextManager[None]:
        """Feed the tags during a block. A server that is down does not hold up its start."""

    def tell(self, fault: str) -> None:
        """Note how the server is. A fault is logged once, rather than with each new attempt."""
        self.is_up = not fault
        if fault != self._told:
            self._told = fault
            _log.log(
                logging.WARNING if fault else logging.INFO,
                "%s %s.",
                self.name,
                fault or "answers again",
            )
            for tag in self.tags:
                tag.link_fault = fault and f"{self.name} {fault}"


class PolledLink(TagLink):
    """Asks for all tags each second. An answer proves a value fresh, even one that never moves."""

    @abstractmethod
    def connected(self) -> AbstractAsyncContextManager[None]: ...

    @abstractmethod
    async def read(self) -> None:
        """Put a sample in each tag."""

    @contextmanager
    def running(self) -> Iterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(
            target=lambda: asyncio.run(self._until(stopping)), name=self.name, daemon=True
        )
        self.threads = [thread]
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    async def _until(self, stopping: threading.Event) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # `_poll` tells faults
        polling = asyncio.create_task(self._poll())
        while not (stopping.is_set() or polling.done()):
            await asyncio.sleep(0.2)
        while not polling.done():  # a library may swallow one cancellation
            polling.cancel()
            await asyncio.wait([polling], timeout=1)
        with suppress(asyncio.CancelledError):
            await polling

    async def _poll(self) -> None:
        every_s = min(1.0, *(tag.settings.max_age_s / 3 for tag in self.tags))
        wait_s = _FIRST_WAIT_S
        while True:
            try:
                async with self.connected():
                    while True:
                        started_s = time.monotonic()
                        await self.read()
                        self.tell("")
                        wait_s = _FIRST_WAIT_S
                        await asyncio.sleep(max(started_s + every_s - time.monotonic(), 0.05))
            except LinkFault as fault:
                self.tell(str(fault))
                wait_s = REFUSED_WAIT_S if fault.is_login else wait_s
            except TimeoutError:
                self.tell("does not answer")
            except OSError:
                self.tell("cannot be reached")
            except Exception as error:  # each library has many, and none may end the link
                self.tell(f"cannot be read ({type(error).__name__})")
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

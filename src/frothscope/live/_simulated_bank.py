"""The simulated cells, running: a stand-in for the plant and for its control system."""

import asyncio
import json
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frothscope.core import InputError
from frothscope.live._config import Plant, Simulation
from frothscope.live.inputs import Tag, TagSample
from frothscope.simulate import LIVE_SPEED, SimulatedCell

if TYPE_CHECKING:
    from asyncua import Node

_log = logging.getLogger(__name__)

NAMESPACE = "urn:frothscope:simulator"
_TICK_S = 0.25


class SimulatedBank:
    """Advances each cell, and shows its froth to its camera and its settings to its tags."""

    def __init__(self, plant: Plant, simulation: Simulation, tags: Sequence[Tag]) -> None:
        self._port = simulation.opcua_port
        self._tags = [tag for tag in tags if tag.settings.server.kind == "simulator"]
        self._files = {
            name: Path(str(plant.named(name).options["froth"])) for name in simulation.cells
        }
        self._cells = {
            name: SimulatedCell(seed, speed=LIVE_SPEED, settings=settings)
            for seed, (name, settings) in enumerate(simulation.cells.items())
        }
        self._nodes: dict[tuple[str, str], Node] = {}
        self._served: dict[tuple[str, str], float] = {}
        self._lock = threading.Lock()
        self._advanced_s = time.monotonic()

    def set(self, camera: str, name: str, value: float) -> None:
        if camera not in self._cells:
            raise InputError(f"{camera} is not simulated. frothscope never writes to a plant.")
        with self._lock:
            self._cells[camera].set(name, value)

    @contextmanager
    def running(self) -> Iterator[None]:
        stopping, started = threading.Event(), threading.Event()
        self._advance()
        thread = threading.Thread(
            target=lambda: asyncio.run(self._run(started, stopping)), name="simulation", daemon=True
        )
        thread.start()
        try:
            while thread.is_alive() and not started.wait(_TICK_S):
                pass
            yield
        finally:
            stopping.set()
            thread.join()

    async def _run(self, started: threading.Event, stopping: threading.Event) -> None:
        server = await self._serve(self._port) if self._port else None
        started.set()
        while not stopping.is_set():
            await self._exchange()
            self._advance()
            await asyncio.sleep(_TICK_S)
        if server:
            await server.stop()

    def _advance(self) -> None:
        with self._lock:
            now_s = time.monotonic()
            for name, cell in self._cells.items():
                cell.advance(now_s - self._advanced_s)
                # The camera is a process of its own. On Windows it may hold the file for a moment.
                with suppress(OSError):
                    scratch = self._files[name].with_suffix(".new")
                    scratch.write_text(json.dumps(asdict(cell.froth)))
                    scratch.replace(self._files[name])
            self._advanced_s = now_s
            for tag in self._tags:
                tag.put(TagSample(self._cells[tag.camera].settings[tag.settings.address]))

    async def _serve(self, port: int) -> Any:
        from asyncua import Server, ua

        logging.getLogger("asyncua").setLevel(logging.CRITICAL)
        server = Server()
        await server.init()
        server.set_endpoint(f"opc.tcp://127.0.0.1:{port}/")
        server.set_server_name("frothscope's simulated control system")
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        server.set_identity_tokens([ua.AnonymousIdentityToken])
        server.allow_remote_admin(False)
        index = await server.register_namespace(NAMESPACE)
        for camera, cell in self._cells.items():
            parent = await server.nodes.objects.add_object(index, camera)
            for name, value in cell.settings.items():
                names = ua.NodeId(f"{camera}.{name}", index), ua.QualifiedName(name, index)
                self._nodes[camera, name] = node = await parent.add_variable(*names, value)
                self._served[camera, name] = value
                await node.set_writable()
        try:
            await server.start()
        except OSError as error:
            _log.error("The simulated control system cannot start: %s.", error)
            return None
        _log.info("The simulated control system is at opc.tcp://127.0.0.1:%d.", port)
        return server

    async def _exchange(self) -> None:
        """Take up what an OPC UA client has written, and serve what the app has set."""
        for (camera, name), node in self._nodes.items():
            written = (await node.read_data_value(raise_on_bad_status=False)).Value.Value
            if written != self._served[camera, name]:
                with suppress(InputError, TypeError):
                    self.set(camera, name, written)
            self._served[camera, name] = value = self._cells[camera].settings[name]
            if written != value:
                await node.write_value(value)

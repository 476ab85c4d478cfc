"""Tags from a Modbus TCP server."""

import logging
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import chain

from pymodbus.client import AsyncModbusTcpClient
from pymodbus.exceptions import ConnectionException, ModbusIOException

from frothscope.live._config import TagServer, TagSettings
from frothscope.live.inputs._link import TIMEOUT_S, LinkFault, PolledLink
from frothscope.live.inputs._tag import Tag, TagSample

_MOST_PER_READ = 124
_FORMATS = {
    "int16": ">h", "uint16": ">H", "int32": ">i", "uint32": ">I", "float32": ">f", "float64": ">d",
}  # fmt: skip
_READS = {
    "holding": "read_holding_registers",
    "input": "read_input_registers",
    "coil": "read_coils",
    "discrete": "read_discrete_inputs",
}
_REGISTERS = ("holding", "input")
_ILLEGAL_ADDRESS = 2


class ModbusLink(PolledLink):
    """Reads neighbouring tags in one request, and no register that is not a tag's."""

    def __init__(self, server: TagServer, tags: Sequence[Tag]) -> None:
        super().__init__(server, tags)
        self._units = len({tag.settings.place[0] for tag in tags})
        self._blocks: list[list[Tag]] = []
        for tag in sorted(tags, key=lambda tag: tag.settings.place):
            if self._blocks and _continues(self._blocks[-1], tag.settings):
                self._blocks[-1].append(tag)
            else:
                self._blocks.append([tag])

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
        address = self.server.address
        self._client = AsyncModbusTcpClient(
            address.host, port=address.port, timeout=TIMEOUT_S / 2, retries=0, reconnect_delay=0
        )
        try:
            yield
        except ConnectionException:
            raise LinkFault("cannot be reached") from None
        finally:
            self._client.close()

    async def read(self) -> None:
        silent: set[int] = set()
        failed: list[list[Tag]] = []
        for block in self._blocks:
            # A dead unit behind a gateway costs one wait, not one for each of its blocks.
            if (unit := block[0].settings.place[0]) not in silent:
                try:
                    await self._read(block)
                except ModbusIOException:
                    silent.add(unit)
                    failed.append(block)
        # Some servers give no proper answer for a wrong register. It must not starve the others.
        is_dead = bool(failed) and failed[0] is self._blocks[0] and len(silent) == self._units
        self._blocks.sort(key=failed.__contains__)
        if is_dead:
            raise TimeoutError
        for tag in chain(*failed):
            tag.link_fault = "the server gives no proper answer for it"

    async def _read(self, block: list[Tag]) -> None:
        if not (self._client.connected or await self._client.connect()):
            raise LinkFault("cannot be reached")
        unit, table, start = block[0].settings.place
        count = max(_end(tag.settings) for tag in block) - start
        answer = await getattr(self._client, _READS[table])(start, count=count, device_id=unit)
        for tag in block:
            if not answer.isError():
                at = slice(tag.settings.place[2] - start, _end(tag.settings) - start)
                value = (
                    _number(answer.registers[at], tag.settings)
                    if table in _REGISTERS
                    else answer.bits[at][0]
                )
                tag.put(TagSample(value if isinstance(value, str) else float(value), is_held=True))
            elif answer.exception_code != _ILLEGAL_ADDRESS:
                tag.put(TagSample(f"the server answers with exception {answer.exception_code}"))
            elif block[1:]:
                await self._read([tag])
            else:
                tag.put(TagSample("the server has no such register"))


def _end(tag: TagSettings) -> int:
    _, table, start = tag.place
    return start + (1 if table not in _REGISTERS else struct.calcsize(_FORMATS[tag.type]) // 2)


def _continues(block: list[Tag], tag: TagSettings) -> bool:
    first = block[0].settings.place
    return (
        tag.place[:2] == first[:2]
        and tag.place[2] <= _end(block[-1].settings)
        and _end(tag) - first[2] <= _MOST_PER_READ
    )


def _number(words: list[int], tag: TagSettings) -> float | str:
    words = words if tag.word_order == "big" else words[::-1]
    [value] = struct.unpack(_FORMATS[tag.type], struct.pack(f">{len(words)}H", *words))
    if value and not 1e-12 < abs(value) < 1e12:
        return f"it reads {value:.2g}: check its type and word_order"
    return float(f"{value:.7g}") if tag.type == "float32" else value

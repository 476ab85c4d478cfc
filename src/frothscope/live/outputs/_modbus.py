"""Modbus TCP: a unit per camera, all with the same map. An address, once given, never changes."""

import asyncio
import ipaddress
import logging
import math
import struct
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from pymodbus.constants import ExcCodes
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from frothscope.core import InputError
from frothscope.live._config import Modbus
from frothscope.live._values import CameraInfo, Latest, Status, Target
from frothscope.live.outputs._output import Output

_log = logging.getLogger(__name__)

MAP_VERSION = 1
_REGISTERS = 2000
_READS = (3, 4)
#: Clients use either for a device that they reach directly, not through a gateway.
_DIRECT_UNIT, _OTHER_DIRECT_UNIT = 255, 0
#: Zero is bad, so that a register that was never read is not taken for good.
_STATUS_CODES = {"bad": 0, "uncertain": 1, "good": 2}
_NUMBER, _CLASS, _CLASS_NAME, _CLASS_NAME_BYTES = 20, 32, 36, 32
_ADVICE_STATUS, _ADVISED = 60, 64
_NO_CAMERA = Latest(timestamp=None, status="bad", reason="", values={}, estimates={})
_PLAIN = {
    100: "bubble_count",
    104: "stability",
    108: "burst_area_pct_s",
    112: "air_recovery_pct",
    116: "direction_deg",
    120: "red_mean",
    124: "green_mean",
    128: "blue_mean",
    132: "hue_deg",
    136: "saturation",
    140: "intensity",
    144: "grey_mean",
    148: "grey_median",
    152: "grey_variance",
    156: "grey_skewness",
    160: "grey_kurtosis",
    164: "sharpness",
    168: "glare_pct",
}
_LENGTHS = {
    0: "d10_{}",
    4: "d50_{}",
    8: "d80_{}",
    12: "d90_{}",
    16: "d32_{}",
    20: "enclosing_diameter_{}",
    24: "velocity_x_{}_s",
    28: "velocity_y_{}_s",
    32: "speed_{}_s",
    36: "lip_velocity_{}_s",
}
#: Millimetres and pixels have addresses of their own, so that one is never read as the other.
QUANTITY_ADDRESSES = _PLAIN | {
    block + offset: name.format(unit)
    for block, unit in ((200, "mm"), (300, "px"))
    for offset, name in _LENGTHS.items()
}


class ModbusOutput(Output):
    """Answers each request from the camera's state at that moment."""

    name = "modbus"

    def __init__(self, settings: Modbus, cameras: Sequence[CameraInfo]) -> None:
        self._settings = settings
        units = settings.units or {cameras[0].name: 1}
        # Among several cameras, a client that names none must not get another cell's numbers.
        direct = None if cameras[1:] else cameras[0].name
        self._cameras = {_DIRECT_UNIT: direct} | {unit: name for name, unit in units.items()}
        known = {name for camera in cameras for name in camera.quantities}
        known |= {name for c in cameras for target in c.targets.values() for name in target.series}
        known |= {name for camera in cameras for name in camera.advice_series}
        if unknown := sorted(settings.registers.keys() - known):
            raise InputError(f"[modbus] gives a register to {unknown[0]}, which no camera has.")
        self._addresses = QUANTITY_ADDRESSES | {at: n for n, at in settings.registers.items()}

    async def open(self) -> None:
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it logs clients' mistakes
        block = SimData(0, count=_REGISTERS, values=0, datatype=DataType.REGISTERS, readonly=True)
        devices = [
            SimDevice(unit, simdata=[block], action=partial(self._fill, camera))
            for unit, camera in self._cameras.items()
        ]
        address = (self._settings.host, self._settings.port)
        self._server = _Server(devices, address=address)
        self._server.settings, self._server.units = self._settings, set(self._cameras)
        try:
            await self._server.serve_forever(background=True)
        except RuntimeError:
            raise OSError(f"{address[0]} port {address[1]} is in use or not allowed") from None

    async def refresh(self) -> None:
        """Nothing is held that could grow stale."""

    async def close(self) -> None:
        await self._server.shutdown()

    async def _fill(
        self, camera: str | None, _code: int, _start: int, _at: int, _n: int, registers: Any, _: Any
    ) -> None:
        latest = self.feed.latest(camera) if camera else _NO_CAMERA
        alarms = [a for a in self.feed.alarms() if a.camera in (camera, None) and not a.cleared]
        taken_s = latest.timestamp.timestamp() if latest.timestamp else 0
        age_s = min(max(round(time.time() - taken_s), 0), 0xFFFF)
        head = (MAP_VERSION, self.heartbeat % 0x10000, _STATUS_CODES[latest.status], age_s)
        content = bytearray(2 * _REGISTERS)
        struct.pack_into(">4HIH", content, 0, *head, int(taken_s), len(alarms))
        numbers = latest.numbers()
        slots = {at: numbers.get(name) for at, name in self._addresses.items()}
        targets = self.feed.cameras()[camera].targets if camera else {}
        slots |= _estimate_slots(targets, latest, content)
        # As with estimates, among several settings it is unclear which is meant.
        advised = self.feed.cameras()[camera].advice_series if camera else ()
        slots[_ADVISED] = numbers.get(advised[0]) if len(advised) == 1 else None
        advice_status = _STATUS_CODES[latest.advice.status if latest.advice else "bad"]
        struct.pack_into(">H", content, 2 * _ADVICE_STATUS, advice_status)
        for at, slot in slots.items():
            number, status = slot or (None, "bad")
            value = np.float32(math.nan if number is None else number)
            struct.pack_into(">fH", content, 2 * at, value, _STATUS_CODES[status])
        registers[:_REGISTERS] = struct.unpack(f">{_REGISTERS}H", content)


def _estimate_slots(
    targets: Mapping[str, Target], latest: Latest, content: bytearray
) -> dict[int, tuple[float | None, Status] | None]:
    """Place the camera's one number and one class. With several, which is meant is unclear."""
    slots: dict[int, tuple[float | None, Status] | None] = dict.fromkeys(
        (_NUMBER, _NUMBER + 4, _NUMBER + 8, _CLASS)
    )
    amounts = [target for target in targets.values() if not target.classes]
    if len(amounts) == 1:
        numbers = latest.numbers()
        slots |= {_NUMBER + 4 * i: numbers.get(name) for i, name in enumerate(amounts[0].series)}
    classed = [name for name, target in targets.items() if target.classes]
    estimate = latest.estimates.get(classed[0]) if len(classed) == 1 else None
    if estimate and estimate.probabilities:
        slots[_CLASS] = (max(estimate.probabilities.values()), estimate.status)
        text = str(estimate.estimate).encode()
        struct.pack_into(f"{_CLASS_NAME_BYTES}s", content, 2 * _CLASS_NAME, text)
    return slots


class _Server(ModbusTcpServer):
    settings: Modbus
    units: set[int]

    def callback_new_connection(self) -> ServerRequestHandler:
        return _Handler(self, None, None, None)


class _Handler(ServerRequestHandler):
    """Serves allowed clients only, and them only the two ways of reading registers."""

    server: _Server

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        client = ipaddress.ip_address(transport.get_extra_info("peername")[0])
        allowed = self.server.settings.allowed_clients
        if allowed and not any(client in network for network in allowed):
            _log.info("[modbus] turned away %s.", client)
            transport.close()

    async def handle_request(self, pdu: ModbusPdu, addr: tuple[Any, ...] | None = None) -> None:
        asked, function = pdu.dev_id, pdu.function_code & 0x7F
        pdu.dev_id = _DIRECT_UNIT if asked == _OTHER_DIRECT_UNIT else asked
        context = self.server.context
        answer: ModbusPdu
        if function not in _READS:
            answer = PDUexception(asked, function, ExcCodes.ILLEGAL_FUNCTION)
        elif pdu.dev_id not in self.server.units:
            answer = PDUexception(asked, function, ExcCodes.GATEWAY_NO_RESPONSE)
        elif isinstance(pdu, PDUexception):  # as pymodbus hands on a count outside 1 to 125
            answer = PDUexception(asked, function, ExcCodes.ILLEGAL_VALUE)
        else:
            answer = await pdu.build_response(context.async_getValues, context.async_setValues)
        answer.dev_id, answer.transaction_id = asked, pdu.transaction_id
        self.server_send(answer, addr)

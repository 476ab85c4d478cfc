"""A camera's process: it opens its source again for ever, and sends takes and faults."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from frothscope.live.cameras._genicam import genicam_takes
from frothscope.live.cameras._simulated import simulated_takes
from frothscope.live.cameras._stream import file_takes, rtsp_takes, usb_takes
from frothscope.live.cameras._take import CameraFault, Plan, Take

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 10.0


@dataclass(frozen=True)
class Source:
    """A camera as the plant file gives it."""

    kind: str
    address: str = field(repr=False)
    options: Mapping[str, str | bool | int | float] = field(repr=False)
    driver: str = ""

    def takes(self, plan: Plan) -> Iterator[Take]:
        """Yield a take each period, until `CameraFault`."""
        name = self.address.partition(":")[2]
        texts = {key: str(value) for key, value in self.options.items()}
        match self.kind:
            case "rtsp":
                return rtsp_takes(self.address, texts, plan)
            case "usb":
                return usb_takes(name, texts, plan)
            case "genicam":
                return genicam_takes(name, self.driver, self.options, plan)
            case "simulator":
                return simulated_takes(int(name), plan)
        return file_takes(self.address, plan)


def capture(pipe: Connection, source: Source, plan: Plan) -> None:
    """Send each `Take`, and as text the reason whenever the source is lost."""
    wait_s = _FIRST_WAIT_S
    while True:
        try:
            for take in source.takes(plan):
                pipe.send(take)
                wait_s = _FIRST_WAIT_S
        except CameraFault as fault:
            pipe.send(str(fault))
        except Exception as error:  # only its kind is told, as its text may hold the address
            pipe.send(f"it cannot be read: {type(error).__name__}")
        time.sleep(wait_s)
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

"""A camera's process: it opens its source again for ever, and sends raw clips and faults."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from frothscope.live.cameras._genicam import genicam_raw_clips
from frothscope.live.cameras._raw_clip import CameraFault, ClipTiming, LoginRefused, RawClip
from frothscope.live.cameras._simulated import simulated_raw_clips
from frothscope.live.cameras._stream import file_raw_clips, rtsp_raw_clips, usb_raw_clips

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 10.0
#: Cameras lock an address out after about five wrong logins within half an hour.
_FIRST_LOGIN_WAIT_S, _LOGIN_WAIT_S = 60.0, 31 * 60.0


@dataclass(frozen=True)
class Outage:
    """Why the source is lost, and how long it will be left alone."""

    reason: str
    wait_s: float


@dataclass(frozen=True)
class Source:
    """A camera as the plant file gives it."""

    kind: str
    address: str = field(repr=False)
    options: Mapping[str, str | bool | int | float] = field(repr=False)
    driver: str = ""

    def raw_clips(self, timing: ClipTiming) -> Iterator[RawClip]:
        """Yield a raw clip each period, until `CameraFault`."""
        name = self.address.partition(":")[2]
        texts = {key: str(value) for key, value in self.options.items()}
        match self.kind:
            case "rtsp":
                return rtsp_raw_clips(self.address, texts, timing)
            case "usb":
                return usb_raw_clips(name, texts, timing)
            case "genicam":
                return genicam_raw_clips(name, self.driver, self.options, timing)
            case "simulator":
                return simulated_raw_clips(int(name), timing, texts.get("froth", ""))
        return file_raw_clips(self.address, timing)


def capture(pipe: Connection, source: Source, timing: ClipTiming) -> None:
    """Send each `RawClip`, and an `Outage` whenever the source is lost."""
    wait_s, login_wait_s = _FIRST_WAIT_S, _FIRST_LOGIN_WAIT_S
    while True:
        try:
            for raw_clip in source.raw_clips(timing):
                pipe.send(raw_clip)
                wait_s, login_wait_s = _FIRST_WAIT_S, _FIRST_LOGIN_WAIT_S
            raise CameraFault("the stream has ended")
        except LoginRefused as fault:
            told = f"{fault}; lest it lock us out, the next try is after {login_wait_s / 60:g} min"
            outage, login_wait_s = Outage(told, login_wait_s), _LOGIN_WAIT_S
        except CameraFault as fault:
            outage = Outage(str(fault), wait_s)
        except Exception as error:  # only its kind is told, as its text may hold the address
            outage = Outage(f"it cannot be read: {type(error).__name__}", wait_s)
        pipe.send(outage)
        time.sleep(outage.wait_s)
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

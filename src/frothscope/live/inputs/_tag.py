"""One tag's recent values, and whether they still count."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from frothscope.live._config import TagSettings
from frothscope.live._values import TagValue, from_ms

#: A server's clock may be this far ahead of ours.
_AHEAD_S = 120.0
#: Values are kept this long, for clips that wait to be measured.
_KEPT_S = 60.0


@dataclass(frozen=True)
class TagSample:
    """One answer of a server: a number, or else why there is none."""

    value: float | str
    #: The server's own time for it, in seconds since 1970.
    stamp_s: float | None = None
    #: Whether its age counts from that time, and not from its arrival.
    ages_from_stamp: bool = False
    #: Whether it may have stood unchanged for any time, as in a register.
    is_held: bool = False


@dataclass(frozen=True)
class _Heard:
    #: Moments by `time.monotonic`, which a change of the computer's clock leaves alone.
    heard_s: float
    expires_s: float
    told: TagValue


class Tag:
    """Links `put` what they hear; the monitor asks what was so `at` a moment."""

    def __init__(self, camera: str, settings: TagSettings) -> None:
        self.camera, self.settings = camera, settings
        #: Why its server is silent, as far as known.
        self.link_fault = ""
        #: An analyser's new results, each with its sample's time in seconds since 1970.
        self.results: deque[tuple[float, float]] = deque(maxlen=1000)
        self._last_result: float | None = None
        self._heard: deque[_Heard] = deque()
        self._lock = threading.Lock()

    def put(self, sample: TagSample) -> None:
        heard_s, now_s, value = time.monotonic(), time.time(), self._scaled(sample.value)
        time_s = now_s
        if sample.ages_from_stamp and sample.stamp_s is not None:
            time_s = min(sample.stamp_s, now_s)
            if sample.stamp_s > now_s + _AHEAD_S:
                value = "its time is in the future: check the clocks"
        expires_s = heard_s - (now_s - time_s) + self.settings.max_age_s
        timestamp = from_ms(round(time_s * 1000))
        told = (
            TagValue(timestamp=timestamp, status="bad", reason=value)
            if isinstance(value, str)
            else TagValue(value=value, timestamp=timestamp, status="good", reason="")
        )
        with self._lock:
            self._heard.append(_Heard(heard_s, expires_s, told))
            while len(self._heard) > 1 and self._heard[1].heard_s < heard_s - _KEPT_S:
                self._heard.popleft()
        if self.settings.assay and not isinstance(value, str):
            self._note_result(value, sample, now_s)

    def at(self, moment_s: float) -> TagValue:
        """Return what was known at a moment by `time.monotonic`."""
        with self._lock:
            last = next((one for one in reversed(self._heard) if one.heard_s <= moment_s), None)
        if last is None:
            return TagValue(status="bad", reason=self.link_fault or "no value yet")
        if moment_s > last.expires_s:
            stale = f"stale: older than {self.settings.max_age_s:g} s"
            reason = f"{stale}; {self.link_fault}" if self.link_fault else stale
            return TagValue(timestamp=last.told.timestamp, status="bad", reason=reason)
        return last.told

    def _scaled(self, value: float | str) -> float | str:
        if isinstance(value, str):
            return value
        settings = self.settings
        value = float(f"{value * settings.scale + settings.offset:.15g}")
        if not math.isfinite(value):
            return "it is not a finite number"
        if settings.between and not settings.between[0] <= value <= settings.between[1]:
            return f"{value:g} is outside {settings.between[0]:g} to {settings.between[1]:g}"
        return value

    def _note_result(self, value: float, sample: TagSample, now_s: float) -> None:
        """An analyser repeats its result until the next, so only a change is news."""
        is_first, is_new = self._last_result is None, value != self._last_result
        self._last_result = value
        if is_new and not (is_first and sample.is_held and sample.stamp_s is None):
            given_s = min(now_s if sample.stamp_s is None else sample.stamp_s, now_s)
            self.results.append((given_s - self.settings.assay_delay_s, value))

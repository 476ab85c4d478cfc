"""Alarms on limits, conditions, cameras, the store and the clock."""

import logging
import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from frothscope.core import Flag, InputError
from frothscope.live._config import AlarmRule, CameraSettings, Plant
from frothscope.live._values import Alarm, Latest, unit_of
from frothscope.live.history import (
    Evidence,
    Store,
    StoreError,
    last_alarm_id,
    past_alarms,
    save_alarms,
    standing_alarms,
)

_log = logging.getLogger(__name__)

_MOST_UNSAVED = 10_000
#: Cleared occurrences that are listed at once. Acknowledging them brings up the earlier ones.
_MOST_LISTED = 200
#: An event, such as a step of the clock, is active for this long, so that a PLC sees it too.
_EVENT_S = 600.0
#: A camera and an alarm's name.
_Key = tuple[str | None, str]
_STORE: _Key = (None, "store")


class Alarms:
    """Holds the standing alarms in memory, and stores each change as soon as it can."""

    def __init__(self, plant: Plant, store: Store, evidence: Evidence) -> None:
        self._plant, self._store, self._evidence = plant, store, evidence
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        self._unsaved: dict[int, Alarm] = {}
        #: For an alarm whose cause differs from its state: since when, and when that was last seen.
        self._pending_s: dict[_Key, tuple[float, float]] = {}
        #: By camera, when its window was last seen dirty.
        self._dirty_s: dict[str, float] = {}
        self._events_s: dict[_Key, float] = {}
        self._standing = {alarm.id: alarm for alarm in standing_alarms(store)}
        self._active = {(a.camera, a.name): a.id for a in self._standing.values() if not a.cleared}
        self._last_id = last_alarm_id(store)
        defined = {
            (camera.name, name)
            for camera in plant.camera
            for name in ("camera", Flag.DIRTY_WINDOW, *(rule.name for rule in camera.alarm))
        }
        for key in self._active.keys() - defined:
            self._clear(key)

    def update(self, states: Mapping[str, Latest], store_fault: str) -> None:
        """Raise and clear alarms by the cameras' present states."""
        with self._lock:
            self._follow(_STORE, store_fault, 0)
            for camera in self._plant.camera:
                latest = states[camera.name]
                if latest.status == "bad":
                    self._follow((camera.name, "camera"), latest.reason, camera.fault_delay_s)
                else:
                    self._follow((camera.name, "camera"), "", 0)
                dirty = (camera.name, Flag.DIRTY_WINDOW.value)
                dirt = self._dirt(camera, latest)
                self._follow(dirty, dirt, camera.fault_delay_s if dirt else 0, 3 * camera.every_s)
                for rule in camera.alarm:
                    key: _Key = (camera.name, rule.name)
                    cause = _cause(rule, latest, key in self._active)
                    # Hysteresis steadies a limit as it clears; a class has only the delay.
                    delay_s = rule.delay_s if cause or rule.classes else 0
                    self._follow(key, cause, delay_s, max(rule.delay_s, 3 * camera.every_s))
            for key, raised_s in self._events_s.items():
                if key in self._active and time.monotonic() - raised_s > _EVENT_S:
                    self._clear(key)

    def announce(self, name: str, message: str) -> None:
        """Raise an alarm of the whole monitor for something that has happened once."""
        with self._lock:
            if (key := (None, name)) in self._active:
                self._clear(key)
            self._raise(key, message)
            self._events_s[key] = time.monotonic()

    def standing(self) -> list[Alarm]:
        with self._lock:
            alarms = list(reversed(self._standing.values()))
        cleared = count(1)
        return [alarm for alarm in alarms if not alarm.cleared or next(cleared) <= _MOST_LISTED]

    def past(self, camera: str | None, most: int) -> list[Alarm]:
        with self._lock:
            unsaved = {a.id: a for a in self._unsaved.values() if camera in (None, a.camera)}
        alarms = {alarm.id: alarm for alarm in past_alarms(self._store, camera, most)} | unsaved
        return [alarms[number] for number in sorted(alarms, reverse=True)[:most]]

    def acknowledge(self, alarm_id: int, by: str) -> Alarm:
        with self._lock:
            if (alarm := self._standing.get(alarm_id)) is None:
                raise InputError("That alarm no longer stands.")
            if alarm.acknowledged is None:
                seen = {"acknowledged": datetime.now(UTC), "acknowledged_by": by[:100]}
                alarm = self._put(alarm.model_copy(update=seen))
        self.save()
        return alarm

    def _dirt(self, camera: CameraSettings, latest: Latest) -> str | None:
        """Faint dirt is not found in every reading, so a short time without it proves nothing."""
        if Flag.DIRTY_WINDOW in latest.flags:
            self._dirty_s[camera.name] = time.monotonic()
            return "the window is dirty: clean it"
        since_s = time.monotonic() - self._dirty_s.get(camera.name, -math.inf)
        return None if latest.status == "bad" or since_s < camera.fault_delay_s else ""

    def _follow(self, key: _Key, cause: str | None, delay_s: float, unknown_s: float = 0) -> None:
        """`cause` is "" when all is well, and None when that is unknown.

        Unknown changes no alarm, and a delay runs on through up to `unknown_s` of it.
        """
        now_s = time.monotonic()
        since_s, seen_s = self._pending_s.pop(key, (now_s, -math.inf))
        if cause is None:
            if now_s - seen_s <= unknown_s:
                self._pending_s[key] = since_s, seen_s
        elif bool(cause) == (key in self._active):
            return
        elif now_s - since_s < delay_s:
            self._pending_s[key] = since_s, now_s
        elif cause:
            self._raise(key, cause)
        else:
            self._clear(key)

    def _raise(self, key: _Key, cause: str) -> None:
        (camera, name), now = key, datetime.now(UTC)
        _log.warning("Alarm %r of %s: %s", name, camera or "the monitor", cause)
        self._active[key] = self._last_id = self._last_id + 1
        self._put(Alarm(id=self._last_id, camera=camera, name=name, message=cause, raised=now))
        if camera:
            self._evidence.keep_alarm(camera, now)

    def _clear(self, key: _Key) -> None:
        alarm = self._standing[self._active.pop(key)]
        self._put(alarm.model_copy(update={"cleared": datetime.now(UTC)}))

    def _put(self, alarm: Alarm) -> Alarm:
        self._standing[alarm.id] = self._unsaved[alarm.id] = alarm
        if alarm.cleared and alarm.acknowledged:
            del self._standing[alarm.id]
        if len(self._unsaved) > _MOST_UNSAVED:
            del self._unsaved[min(self._unsaved)]
        return alarm

    def save(self) -> None:
        """Store the changes, if the store takes them at once."""
        if not self._unsaved:
            return
        with self._saving, suppress(StoreError):  # the readings meet the same fault, and tell it
            with self._lock:
                alarms = list(self._unsaved.values())
                standing = set(self._standing)
            save_alarms(self._store, alarms, standing)
            with self._lock:
                for alarm in alarms:
                    if self._unsaved.get(alarm.id) is alarm:
                        del self._unsaved[alarm.id]


def _cause(rule: AlarmRule, latest: Latest, is_active: bool) -> str | None:
    if rule.classes:
        estimate = latest.estimates.get(rule.value)
        if estimate is None or estimate.estimate is None:
            return None
        return f"{rule.value} is {estimate.estimate}" if estimate.estimate in rule.classes else ""
    value = latest.numbers().get(rule.value, (None, "bad"))[0]
    if value is None:
        return None
    slack = rule.hysteresis if is_active else 0
    told = f"{rule.value} is {value:.4g} {unit_of(rule.value)}".rstrip()
    if rule.above is not None and value > rule.above - slack:
        return f"{told}, above {rule.above:g}"
    if rule.below is not None and value < rule.below + slack:
        return f"{told}, below {rule.below:g}"
    return ""

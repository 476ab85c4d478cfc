"""Alarms on limits, conditions, cameras and the store."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from frothscope.core import InputError
from frothscope.live._config import AlarmRule, Plant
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
_RETRY_S = 2.0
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
        self._retry_s = 0.0
        #: Since when an alarm's cause has differed from its state.
        self._pending_s: dict[_Key, float] = {}
        self._standing: dict[_Key, Alarm] = {(a.camera, a.name): a for a in standing_alarms(store)}
        self._last_id = last_alarm_id(store)
        defined = {
            (camera.name, name)
            for camera in plant.camera
            for name in ("camera", *(rule.name for rule in camera.alarm))
        }
        for key in self._standing.keys() - defined:
            self._follow(key, "", 0)

    def update(self, states: Mapping[str, Latest], store_fault: str) -> None:
        """Raise and clear alarms by the cameras' present states."""
        with self._lock:
            self._follow(_STORE, store_fault and f"{store_fault} Is its disk full?", 0)
            for camera in self._plant.camera:
                latest = states[camera.name]
                if latest.status == "bad":
                    self._follow((camera.name, "camera"), latest.reason, camera.fault_delay_s)
                else:
                    self._follow((camera.name, "camera"), "", 0)
                for rule in camera.alarm:
                    key = (camera.name, rule.name)
                    cause = _cause(rule, latest, self._is_active(key))
                    # Hysteresis steadies a limit as it clears; a class has only the delay.
                    self._follow(key, cause, rule.delay_s if cause or rule.classes else 0)
        self._save()

    def standing(self) -> list[Alarm]:
        with self._lock:
            return sorted(self._standing.values(), key=lambda alarm: -alarm.id)

    def past(self, camera: str | None, most: int) -> list[Alarm]:
        with self._lock:
            unsaved = {a.id: a for a in self._unsaved.values() if camera in (None, a.camera)}
        alarms = {alarm.id: alarm for alarm in past_alarms(self._store, camera, most)} | unsaved
        return [alarms[number] for number in sorted(alarms, reverse=True)[:most]]

    def acknowledge(self, alarm_id: int, by: str) -> Alarm:
        with self._lock:
            alarm = next((a for a in self._standing.values() if a.id == alarm_id), None)
            if alarm is None:
                raise InputError("That alarm no longer stands.")
            if alarm.acknowledged is None:
                seen = {"acknowledged": datetime.now(UTC), "acknowledged_by": by[:100]}
                alarm = self._put(alarm.model_copy(update=seen))
        self._save()
        return alarm

    def _is_active(self, key: _Key) -> bool:
        return key in self._standing and self._standing[key].cleared is None

    def _follow(self, key: _Key, cause: str | None, delay_s: float) -> None:
        """`cause` is "" when all is well. None is unknown, which leaves the alarm as it is."""
        if cause is None or bool(cause) == self._is_active(key):
            self._pending_s.pop(key, None)
            return
        if time.monotonic() - self._pending_s.setdefault(key, time.monotonic()) < delay_s:
            return
        del self._pending_s[key]
        (camera, name), now = key, datetime.now(UTC)
        if not cause:
            self._put(self._standing[key].model_copy(update={"cleared": now}))
            return
        _log.warning("Alarm %r of %s: %s", name, camera or "the monitor", cause)
        if earlier := self._standing.pop(key, None):  # cleared, and now outdated
            self._unsaved[earlier.id] = earlier
        self._last_id += 1
        self._put(Alarm(id=self._last_id, camera=camera, name=name, message=cause, raised=now))
        if camera:
            self._evidence.keep_alarm(camera, now)

    def _put(self, alarm: Alarm) -> Alarm:
        self._standing[alarm.camera, alarm.name] = self._unsaved[alarm.id] = alarm
        if alarm.cleared and alarm.acknowledged:
            del self._standing[alarm.camera, alarm.name]
        if len(self._unsaved) > _MOST_UNSAVED:
            del self._unsaved[min(self._unsaved)]
        return alarm

    def _save(self) -> None:
        if not self._unsaved or time.monotonic() < self._retry_s:
            return
        with self._saving, suppress(StoreError):  # the readings meet the same fault, and tell it
            with self._lock:
                alarms = list(self._unsaved.values())
                standing = {alarm.id for alarm in self._standing.values()}
            self._retry_s = time.monotonic() + _RETRY_S
            save_alarms(self._store, alarms, standing)
            self._retry_s = 0.0
            with self._lock:
                self._unsaved = {
                    number: alarm for number, alarm in self._unsaved.items() if alarm not in alarms
                }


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

"""MQTT: each camera's state as JSON."""

import hashlib
import json
import logging
import math
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from paho.mqtt.client import Client, ConnectFlags, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from frothscope.live._certificates import tls_context
from frothscope.live._config import Mqtt
from frothscope.live._values import CameraInfo
from frothscope.live.outputs._output import Output

_log = logging.getLogger(__name__)

_KEEPALIVE_S = 5
#: What has not changed is sent again this often, for new subscribers.
_REPEAT_S = 10.0
_MOST_QUEUED = 200


class MqttOutput(Output):
    """Publishes the present only. A value that is retained, or sent late, would pass for new."""

    name = "mqtt"

    def __init__(self, settings: Mqtt, cameras: Sequence[CameraInfo]) -> None:
        self._settings = settings
        self._sent: dict[str, tuple[str, float]] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2, _client_id(settings, cameras))
        client.max_queued_messages_set(_MOST_QUEUED)
        client.reconnect_delay_set(1, 5)
        client.will_set(f"{settings.topic}/status", "offline", qos=1, retain=True)
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: self._tell(f"cannot be reached: {sys.exception()}")
        client.on_disconnect = self._disconnected
        self._told, self._announced_s = "", -math.inf
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username, password)
        if settings.tls:
            files = settings.ca_certificate, settings.certificate, settings.private_key
            client.tls_set_context(tls_context(*files, "[mqtt]"))

    @property
    def is_up(self) -> bool:
        return self._client.is_connected()

    async def open(self) -> None:
        port = self._settings.port or (8883 if self._settings.tls else 1883)
        self._client.connect_async(self._settings.host, port, _KEEPALIVE_S)
        self._client.loop_start()

    async def refresh(self) -> None:
        # Nothing queues behind a stalled broker, and with QoS 0 nothing is sent again later.
        if not self._client.is_connected() or self._client.want_write():
            return
        if time.monotonic() - self._announced_s > _REPEAT_S:  # an old session's will may come late
            self._announce("online")
        alarms = [alarm.model_dump(mode="json") for alarm in self.feed.alarms()]
        messages = {"heartbeat": str(self.heartbeat), "alarms": json.dumps(alarms)}
        for name in self.feed.cameras():
            messages[f"cameras/{name}"] = self.feed.latest(name).model_dump_json()
        for topic, text in messages.items():
            last, sent_s = self._sent.get(topic, ("", -math.inf))
            if text != last or time.monotonic() - sent_s > _REPEAT_S:
                self._client.publish(f"{self._settings.topic}/{topic}", text)
                self._sent[topic] = (text, time.monotonic())

    async def close(self) -> None:
        if self._client.is_connected():
            with suppress(RuntimeError, ValueError):  # the will says the same if this is lost
                self._announce("offline").wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(
        self, client: Client, _: object, flags: ConnectFlags, reason: ReasonCode, *__: object
    ) -> None:
        if reason.is_failure:
            self._tell(f"refuses the connection: {reason}")
        else:
            self._sent, self._told = {}, ""
            self._announce("online")

    def _disconnected(
        self, client: Client, _: object, flags: object, reason: ReasonCode, *__: object
    ) -> None:
        if reason.is_failure and not self._told:
            self._tell("is lost")

    def _tell(self, fault: str) -> None:
        """Log a fault once, rather than with each new attempt."""
        if fault != self._told:
            _log.warning("The MQTT broker %s.", fault)
        self._told = fault

    def _announce(self, state: str) -> MQTTMessageInfo:
        self._announced_s = time.monotonic()
        return self._client.publish(f"{self._settings.topic}/status", state, qos=1, retain=True)


def _client_id(settings: Mqtt, cameras: Sequence[CameraInfo]) -> str:
    """By this name the broker ends the old session, whose will would else say `offline` later."""
    own = json.dumps([socket.gethostname(), settings.topic, *(camera.name for camera in cameras)])
    # Every broker must take 23 letters and digits.
    return settings.client_id or f"frothscope{hashlib.sha256(own.encode()).hexdigest()[:13]}"

"""Tags from an MQTT broker: a number as text, or JSON with a quality and a time."""

import json
import secrets
import ssl
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from frothscope.live._certificates import tls_context
from frothscope.live._config import TagServer
from frothscope.live.inputs._link import REFUSED_WAIT_S, TagLink
from frothscope.live.inputs._tag import Tag, TagSample

_KEEPALIVE_S = 5
_MOST_BYTES = 1_000_000
_TIME_KEYS, _QUALITY_KEYS = ("timestamp", "time", "ts", "t"), ("quality", "status", "q")
#: 192 is OPC's good quality.
_GOOD = ("good", "ok", "true", "192")


class MqttLink(TagLink):
    def __init__(self, server: TagServer, tags: Sequence[Tag]) -> None:
        super().__init__(server, tags)
        self._topics: dict[str, list[Tag]] = {}
        for tag in tags:
            self._topics.setdefault(tag.settings.address, []).append(tag)
        name = f"frothscope{secrets.token_hex(6)}"
        self._client = client = Client(CallbackAPIVersion.VERSION2, name)
        client.reconnect_delay_set(1, 5)
        client.on_connect, client.on_message = self._connected, self._received
        client.on_subscribe, client.on_disconnect = self._subscribed, self._disconnected
        client.on_connect_fail = lambda *_: self.tell(_failure())
        if server.username:
            password = server.password.get_secret_value() if server.password else None
            client.username_pw_set(server.username, password)
        if server.address.scheme == "mqtts":
            files = server.server_certificate, server.certificate, server.private_key
            client.tls_set_context(tls_context(*files, self.name))

    @contextmanager
    def running(self) -> Iterator[None]:
        self._client.connect_async(self.server.address.host, self.server.address.port, _KEEPALIVE_S)
        self._client.loop_start()
        try:
            yield
        finally:
            self._client.disconnect()
            self._client.loop_stop()

    def _connected(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self.tell(f"refuses the connection ({reason})")
            if reason in ("Not authorized", "Bad user name or password"):
                client.reconnect_delay_set(REFUSED_WAIT_S, REFUSED_WAIT_S)
        else:
            self.tell("")
            client.reconnect_delay_set(1, 5)
            client.subscribe([(topic, 0) for topic in self._topics])

    def _subscribed(
        self, _: Client, __: Any, ___: int, reasons: list[ReasonCode], ____: Any
    ) -> None:
        for tags, reason in zip(self._topics.values(), reasons, strict=False):
            for tag in tags if reason.is_failure else ():
                tag.link_fault = "the broker refuses its topic"

    def _disconnected(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure and self.is_up:
            self.tell("is lost")

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        content = _content(message.payload)
        for tag in self._topics.get(message.topic, ()):
            sample = sample_of(content, tag.settings.field)
            if message.retain and sample.stamp_s is None:
                # Its sender may have died a year ago.
                tag.link_fault = "the broker only holds an old message, which has no time"
            else:
                tag.link_fault = ""
                tag.put(sample)


def _failure() -> str:
    error = sys.exception()
    if isinstance(error, ssl.SSLError):
        return f"fails the check of certificates ({error.reason})"
    return "cannot be reached"


def _content(payload: bytes | bytearray) -> Any:
    text = payload[:_MOST_BYTES].decode("utf-8-sig", "replace").strip(" \r\n\x00")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def sample_of(content: Any, field: str) -> TagSample:
    """Read a message. `field` names the number in a JSON object, as in `flows.collector`."""
    facts: dict[str, Any] = {}
    if isinstance(content, dict):
        for key in [field] if field in content else field.split("."):
            if not (isinstance(content, dict) and key in content):
                return TagSample(f"the message has no field {field!r}")
            facts |= {name.lower(): item for name, item in content.items() if name != key}
            content = content[key]
    stamp = next((facts[key] for key in _TIME_KEYS if facts.get(key) is not None), None)
    stamp_s = None if stamp is None else _seconds(stamp)
    if stamp is not None and stamp_s is None:
        return TagSample(f"its time {stamp!r:.40} is not ISO 8601 with a zone, nor since 1970")
    quality = next((facts[key] for key in _QUALITY_KEYS if key in facts), "good")
    value: float | str = f"it is not a number: {content!r:.40}"
    if not str(quality).lower().startswith(_GOOD):
        value = f"its quality is {quality!r:.40}"
    else:
        with suppress(TypeError, ValueError, OverflowError):
            value = float(content)
    return TagSample(value, stamp_s, ages_from_stamp=True)


def _seconds(stamp: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        seconds = float(stamp) / (1000 if float(stamp) > 1e11 else 1)
        return seconds if 0 < seconds < 1e11 else None
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(stamp)
        return moment.timestamp() if moment.tzinfo and moment.year > 1970 else None
    return None

"""The plant file's tags, their servers, and advice."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from frothscope.advice.dynamics import Adviser, ResponseFile, SettingLimits
from frothscope.core import Section
from frothscope.live._config._fields import Existing, Text, is_loopback, placed
from frothscope.live._secrets import with_encoded_login

_PORTS = {"opc.tcp": 4840, "mqtt": 1883, "mqtts": 8883, "modbus": 502}
_NODE_ID = re.compile(r"(ns=\d{1,5};|nsu=[^;]+;)?(i=\d{1,10}|s=.+|g=[0-9A-Fa-f-]{36}|b=.+)")
_REGISTER = re.compile(r"(?:(holding|input|coil|discrete):)?(\d{1,6})")
#: The keys that only some kinds of server have.
_KEYS = {"modbus": {"type", "word_order"}, "mqtt": {"field"}, "opc.tcp": {"age_from"}}


class ServerAddress(NamedTuple):
    """What tells one server from another. It holds no login."""

    scheme: str
    host: str
    port: int
    path: str = ""

    @classmethod
    def of(cls, source: SecretStr) -> Self:
        url = urlsplit(source.get_secret_value())
        path = url.path.rstrip("/") if url.scheme == "opc.tcp" else ""
        return cls(url.scheme, url.hostname or "", url.port or _PORTS.get(url.scheme, 0), path)

    @property
    def kind(self) -> str:
        return "mqtt" if self.scheme == "mqtts" else self.scheme

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}{self.path}" if self.host else "the simulator"


def _checked_source(secret: SecretStr) -> SecretStr:
    source = secret.get_secret_value().strip()
    if source == "simulator:":
        return secret
    if source.partition("://")[0] not in _PORTS:
        raise ValueError(f"it must begin with one of {', '.join(f'{s}://' for s in _PORTS)}")
    secret = SecretStr(with_encoded_login(source))
    url = urlsplit(secret.get_secret_value())
    if url.scheme == "modbus":
        unit = url.path.strip("/") or "1"
        if url.username or not (unit.isdecimal() and int(unit) < 256):
            raise ValueError("write it like modbus://host:502/1, with a unit from 0 to 255")
    elif url.scheme != "opc.tcp" and url.path.strip("/"):
        raise ValueError("the topic goes in address, not in source")
    ServerAddress.of(secret)
    return secret


_Source = Annotated[SecretStr, AfterValidator(_checked_source)]


class TagSettings(Section):
    """A `[[camera.tag]]`."""

    #: As the models, the response file or the view call it.
    name: Text
    #: The server: `opc.tcp://HOST:PORT`, `mqtt://`, `mqtts://` or `modbus://HOST:PORT/UNIT`. A
    #: login may stand in it.
    source: _Source
    #: A node id, a topic or a register.
    address: Annotated[str, Field(min_length=1, max_length=500)]
    #: An older value is missing.
    max_age_s: Annotated[float, Field(ge=1, le=7 * 86_400)] = 60.0
    #: The value is what the server gives, times `scale`, plus `offset`.
    scale: float = 1.0
    #: Added after `scale`.
    offset: float = 0.0
    #: Values outside these are bad, such as an instrument's -9999.
    between: tuple[float, float] | None = None
    #: Store its results as assays of the target of its name, as for an analyser.
    assay: bool = False
    #: How long before an analyser gives its result the sample was taken.
    assay_delay_s: Annotated[float, Field(ge=0, le=7 * 86_400)] = 0.0
    #: OPC UA only: count the age from the server's last good answer, or from the value's source
    #: timestamp.
    age_from: Literal["answer", "source"] = "answer"
    #: MQTT only: the number's key in a JSON message. `flows.collector` reaches into objects.
    field: Text = "value"
    #: Modbus only: how the registers hold the number.
    type: Literal["float32", "float64", "int16", "uint16", "int32", "uint32"] = "float32"
    #: Modbus only: `big` has the high word first.
    word_order: Literal["big", "little"] = "big"

    @cached_property
    def server(self) -> ServerAddress:
        return ServerAddress.of(self.source)

    @property
    def place(self) -> tuple[int, str, int]:
        """Of a Modbus tag: its unit, its table, and its address there, counted from 0."""
        table, _, number = self.address.rpartition(":")
        unit = urlsplit(self.source.get_secret_value()).path.strip("/")
        return int(unit or 1), table or "holding", int(number)

    @field_validator("address", mode="before")
    @classmethod
    def _as_text(cls, address: Any) -> Any:
        return str(address) if type(address) is int else address

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        kind = self.server.kind
        for other, keys in _KEYS.items():
            if kind not in (other, "simulator") and (misplaced := keys & self.model_fields_set):
                raise ValueError(f"{min(misplaced)} is only for a {other}:// source")
        if kind == "opc.tcp" and not _NODE_ID.fullmatch(self.address):
            raise ValueError("address must be a node id, such as ns=2;s=Rougher1.Air")
        if kind == "mqtt" and re.search(r"[#+\x00]", self.address):
            raise ValueError("address must be one topic, without # or +")
        if kind == "modbus":
            _check_register(self.address)
        if not self.scale or (self.between and self.between[0] >= self.between[1]):
            raise ValueError("scale must not be 0, and between must have its lower end first")
        if self.assay_delay_s and not self.assay:
            raise ValueError("assay_delay_s needs assay = true")
        return self


def _check_register(address: str) -> None:
    found = _REGISTER.fullmatch(address)
    if found and not found[1] and re.fullmatch(r"[34]\d{4,5}", address) and int(address[1:]):
        table = "holding" if address[0] == "4" else "input"
        raise ValueError(
            f'address {address} could mean two registers. Write "{table}:{int(address[1:]) - 1}" '
            f'if it is a PLC\'s number, which counts from {address[0]}0001, or "holding:{address}"'
        )
    if not found or int(found[2]) > 0xFFFF:
        raise ValueError('address must be a register from 0 to 65535, such as 100 or "input:100"')


class TagServer(Section):
    """A `[[tag_server]]`: the login and the certificates for one source of tags."""

    #: The server, as its tags name it.
    source: _Source
    #: The login name at the server.
    username: Text | None = None
    #: Its password, best as `${NAME}` from the environment.
    password: SecretStr | None = None
    #: frothscope's own certificate, as a PEM file. The server must trust it.
    certificate: Existing | None = None
    #: The PEM file of that certificate's key.
    private_key: Existing | None = None
    #: An OPC UA server's own certificate, or that of the authority that signed a broker's.
    server_certificate: Existing | None = None
    #: OPC UA only: the security policy.
    policy: Literal["Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss"] = (
        "Basic256Sha256"
    )
    #: OPC UA only: `Sign` does not encrypt.
    mode: Literal["SignAndEncrypt", "Sign"] = "SignAndEncrypt"

    @cached_property
    def address(self) -> ServerAddress:
        return ServerAddress.of(self.source)

    def with_login_of(self, source: SecretStr) -> Self:
        """Return it with the login that stands in a URL, if one does."""
        url = urlsplit(source.get_secret_value())
        if not url.username:
            return self
        login = unquote(url.username), SecretStr(unquote(url.password or ""))
        if self.username and login != (self.username, self.password or login[1]):
            raise ValueError(f"{self.address} has one connection, and so one login")
        return self.model_copy(update={"username": login[0], "password": login[1]})

    def check(self) -> None:
        """Raise if it is incomplete or unsafe."""
        address, files = self.address, (self.certificate, self.private_key, self.server_certificate)
        if address.scheme in ("modbus", "mqtt") and any(files):
            raise ValueError(f"{address} takes no certificates; mqtts:// and opc.tcp:// do")
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError(f"{address} needs both certificate and private_key, or neither")
        if self.password and not self.username:
            raise ValueError(f"the password of {address} needs a username")
        if address.scheme == "opc.tcp":
            is_exposed = self.username and not is_loopback(address.host)
            if (any(files) or is_exposed) and not all(files):
                raise ValueError(
                    f"a login or encryption on {address} needs a [[tag_server]] with "
                    "certificate, private_key and server_certificate"
                )


class AdviceSettings(Section):
    """`[camera.advice]`."""

    #: The file that `identify` wrote, or its tables.
    response: ResponseFile | None = None
    #: The band in which to hold the target, such as `[7.8, 8.2]`.
    between: tuple[float, float] | None = None
    limits: dict[str, SettingLimits] = {}
    #: The site's own action for each working condition.
    actions: dict[str, Annotated[str, Field(min_length=1, max_length=500)]] = {}

    @property
    def adviser(self) -> Adviser | None:
        """None where there are only the site's actions."""
        if not (self.response and self.between):
            return None
        return Adviser(self.response, self.between, self.limits)

    @field_validator("response", mode="before")
    @classmethod
    def _read_response(cls, response: Any) -> Any:
        return ResponseFile.from_toml(placed(response)) if isinstance(response, str) else response

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        parts = (self.response, self.between, self.limits)
        if not all(parts) and (any(parts) or not self.actions):
            raise ValueError("advice needs response, between and limits, or else only actions")
        if self.between and self.between[0] >= self.between[1]:
            raise ValueError("between must have its lower end first")
        inputs = [effect.input for effect in self.response.effect] if self.response else []
        if unknown := [name for name in self.limits if name not in inputs]:
            raise ValueError(
                f"{unknown[0]} has limits, but the response file has only {', '.join(inputs)}"
            )
        return self

"""The plant file's app and outputs."""

import re
import ssl
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)

from frothscope.core import (
    InputError,
    Section,
    spelt_as,
)
from frothscope.live._config._fields import Existing, Port, Text, is_loopback, once

LOOPBACK = "127.0.0.1"
#: Modbus registers below this belong to the fixed map.
FIRST_FREE_REGISTER = 1000
_PASSWORD_HASH = re.compile(r"scrypt:16384:8:5:[0-9a-f]{32}:[0-9a-f]{64}")


class _Listener(Section):
    #: The address to listen on; for MQTT, the broker's.
    host: Text = LOOPBACK

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)


class _WithCertificate(_Listener):
    #: frothscope's own certificate, as a PEM file.
    certificate: Existing | None = None
    #: The PEM file of that certificate's key.
    private_key: Existing | None = None

    @model_validator(mode="after")
    def _check_pair(self) -> Self:
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError("give both certificate and private_key, or neither")
        return self


class WebUser(Section):
    """A `[[web.user]]`. `frothscope password` makes the hash."""

    #: The login name.
    name: Text
    #: A viewer can change nothing.
    role: Literal["viewer", "operator"]
    #: What `frothscope password` prints.
    password_hash: Annotated[str, Field(min_length=20, repr=False)]


class Web(_WithCertificate):
    """`[web]`. With `certificate` and `private_key`, which are PEM files, it serves HTTPS."""

    #: The app's port.
    port: Port = 8050
    #: Names by which browsers reach it, besides `host` and loopback's own.
    allowed_hosts: tuple[Text, ...] = ()
    user: tuple[WebUser, ...] = ()
    #: Lets passwords cross the network unencrypted, as on the way from a proxy that ends HTTPS.
    plain_http: bool = False

    def check(self) -> None:
        """Raise what would stop the app. Work on the history alone needs none of it."""
        for user in self.user:
            if not _PASSWORD_HASH.fullmatch(user.password_hash):
                raise InputError(
                    f"The password_hash of {user.name!r} is not one from `frothscope password`."
                )
        if self.certificate:
            try:
                context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
                context.load_cert_chain(self.certificate, self.private_key, "")
            except OSError as error:
                raise InputError(f"[web] cannot use its certificate and key: {error}.") from None
        elif not (self.is_loopback or self.plain_http):
            raise InputError(
                f"[web] on {self.host} would let passwords cross the network unencrypted. Give "
                "certificate and private_key for HTTPS; or, behind a proxy, plain_http = true."
            )

    @model_validator(mode="after")
    def _check_safe(self) -> Self:
        once("user", [user.name for user in self.user])
        if not self.is_loopback and not self.user:
            raise ValueError(
                f"on {self.host} others can reach the app, so it needs a login: add a [[web.user]]"
            )
        return self


class OpcUaUser(Section):
    #: The client's login name.
    name: Text
    #: Its password, best as `${NAME}` from the environment.
    password: Annotated[SecretStr, Field(min_length=1)]


class OpcUa(_WithCertificate):
    #: The server's port.
    port: Port = 4840
    #: A folder of the clients' own certificates, PEM or DER.
    trusted: Existing | None = None
    user: tuple[OpcUaUser, ...] = ()
    #: Float is for a PLC that takes only REAL.
    number_type: Literal["Double", "Float"] = "Double"

    @model_validator(mode="after")
    def _check_safe(self) -> Self:
        once("user", [user.name for user in self.user])
        if not self.is_loopback and not (self.trusted or self.user):
            raise ValueError(
                f"on {self.host} others can reach the server, so it needs a folder of trusted "
                "certificates or an [[opcua.user]]"
            )
        if (self.trusted or self.user) and not self.certificate:
            raise ValueError("trusted clients and users need certificate and private_key")
        return self


class Mqtt(_WithCertificate):
    """`host` is the broker's; `certificate` is this client's, where the broker asks for one."""

    #: The broker's: 1883 by default, or 8883 with `tls`.
    port: Port | None = None
    #: What every topic begins with.
    topic: Annotated[
        str,
        spelt_as(
            r"[^#+$/][^#+]{0,199}",
            "use up to 200 signs, with no # or +, and no $ or / at the start",
        ),
    ] = "frothscope"
    #: By default, one that is this monitor's alone and outlasts a restart.
    client_id: Text | None = None
    #: The login name at the broker.
    username: Text | None = None
    #: Its password, best as `${NAME}` from the environment.
    password: SecretStr | None = None
    #: Whether the connection is encrypted.
    tls: bool = False
    #: The authority that signed the broker's certificate; by default, the system's.
    ca_certificate: Existing | None = None

    @model_validator(mode="after")
    def _check_tls(self) -> Self:
        if (self.ca_certificate or self.certificate) and not self.tls:
            raise ValueError("certificates need tls = true")
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        return self


class Modbus(_Listener):
    #: The server's port.
    port: Port = 5020
    #: The addresses or networks that may connect. Needed on any host but loopback.
    allowed_clients: tuple[IPvAnyNetwork, ...] = ()
    #: Each camera's unit number. A single camera is unit 1 by default.
    units: dict[str, Annotated[int, Field(ge=1, le=255)]] = {}
    #: Further values, each with the first of its four registers: from 1000 to 1996, in fours.
    registers: dict[str, Annotated[int, Field(ge=FIRST_FREE_REGISTER, lt=2000, multiple_of=4)]] = {}

    @model_validator(mode="after")
    def _check_safe(self) -> Self:
        once("unit", list(self.units.values()))
        once("register", list(self.registers.values()))
        if not self.is_loopback and not self.allowed_clients:
            raise ValueError(
                f"on {self.host} others can reach the server, and Modbus has no login, so it "
                "needs allowed_clients"
            )
        return self

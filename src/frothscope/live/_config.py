"""The plant file. docs/plant.md and docs/outputs.md describe every key."""

import ipaddress
import os
import re
import ssl
from collections import Counter
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from frothscope.core import (
    PRESETS,
    InputError,
    PathLike,
    Recipe,
    Section,
    Settings,
    View,
    load_recipe,
)
from frothscope.live._camera_options import FILE_OPTIONS, check_options
from frothscope.live._secrets import expanded, with_encoded_login

LOOPBACK = "127.0.0.1"
#: Modbus registers below this belong to the fixed map.
FIRST_FREE_REGISTER = 1000

_KINDS: dict[str, Literal["rtsp", "usb", "genicam", "simulator"]] = {
    "rtsp://": "rtsp",
    "rtsps://": "rtsp",
    "usb:": "usb",
    "genicam:": "genicam",
    "simulator:": "simulator",
}
_BACKSLASHES = "write a path with backslashes between single quotes, or write / instead"
_PASSWORD_HASH = re.compile(r"scrypt:16384:8:5:[0-9a-f]{32}:[0-9a-f]{64}")
_folder: ContextVar[Path] = ContextVar("folder")


def _once(what: str, values: list[Any]) -> None:
    if twice := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"the {what} {twice[0]!r} is used twice")


def _placed(path: PathLike) -> Path:
    """RawClip a path from the plant file's folder. A file written on Windows works anywhere."""
    if re.search(r"[\x00-\x1f]", str(path)):  # as from "data\new.db"
        raise ValueError(_BACKSLASHES)
    return _folder.get(Path.cwd()) / str(path).replace("\\", "/")


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


_Path = Annotated[Path, AfterValidator(_placed)]
_Existing = Annotated[_Path, AfterValidator(_existing)]
_Port = Annotated[int, Field(ge=1, le=65535)]
_Text = Annotated[str, Field(min_length=1, max_length=100)]


class _Listener(Section):
    host: _Text = LOOPBACK

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


class _WithCertificate(_Listener):
    certificate: _Existing | None = None
    private_key: _Existing | None = None

    @model_validator(mode="after")
    def _check_pair(self) -> Self:
        if (self.certificate is None) != (self.private_key is None):
            raise ValueError("give both certificate and private_key, or neither")
        return self


class WebUser(Section):
    """A `[[web.user]]`. `frothscope password` makes the hash."""

    name: _Text
    role: Literal["viewer", "operator"]
    password_hash: Annotated[str, Field(min_length=20, repr=False)]


class Web(_WithCertificate):
    """`[web]`. With `certificate` and `private_key`, which are PEM files, it serves HTTPS."""

    port: _Port = 8050
    #: Names by which browsers reach it, besides `host` and loopback's own.
    allowed_hosts: tuple[_Text, ...] = ()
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
        _once("user", [user.name for user in self.user])
        if not self.is_loopback and not self.user:
            raise ValueError(
                f"on {self.host} others can reach the app, so it needs a login: add a [[web.user]]"
            )
        return self


class OpcUaUser(Section):
    name: _Text
    password: Annotated[SecretStr, Field(min_length=1)]


class OpcUa(_WithCertificate):
    port: _Port = 4840
    #: A folder of the clients' certificates.
    trusted: _Existing | None = None
    user: tuple[OpcUaUser, ...] = ()
    #: Float is for a PLC that takes only REAL.
    number_type: Literal["Double", "Float"] = "Double"

    @model_validator(mode="after")
    def _check_safe(self) -> Self:
        _once("user", [user.name for user in self.user])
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

    port: _Port | None = None
    topic: Annotated[str, Field(pattern=r"^[^#+$/][^#+]{0,199}$")] = "frothscope"
    #: By default, one that is this monitor's alone and outlasts a restart.
    client_id: _Text | None = None
    username: _Text | None = None
    password: SecretStr | None = None
    tls: bool = False
    #: The authority that signed the broker's certificate; by default, the system's.
    ca_certificate: _Existing | None = None

    @model_validator(mode="after")
    def _check_tls(self) -> Self:
        if (self.ca_certificate or self.certificate) and not self.tls:
            raise ValueError("certificates need tls = true")
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        return self


class Modbus(_Listener):
    port: _Port = 5020
    allowed_clients: tuple[IPvAnyNetwork, ...] = ()
    #: Each camera's unit number.
    units: dict[str, Annotated[int, Field(ge=1, le=255)]] = {}
    #: Further values, by the first of their four registers.
    registers: dict[str, Annotated[int, Field(ge=FIRST_FREE_REGISTER, lt=2000, multiple_of=4)]] = {}

    @model_validator(mode="after")
    def _check_safe(self) -> Self:
        _once("unit", list(self.units.values()))
        _once("register", list(self.registers.values()))
        if not self.is_loopback and not self.allowed_clients:
            raise ValueError(
                f"on {self.host} others can reach the server, and Modbus has no login, so it "
                "needs allowed_clients"
            )
        return self


class AlarmRule(Section):
    """A `[[camera.alarm]]`: limits on a number, or classes of a condition."""

    name: _Text
    #: A quantity or a target.
    value: _Text
    above: float | None = None
    below: float | None = None
    #: How far back inside its limit the value must come for the alarm to clear.
    hysteresis: Annotated[float, Field(ge=0)] = 0.0
    classes: tuple[str, ...] = ()
    delay_s: Annotated[float, Field(ge=0)] = 30.0

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if bool(self.classes) == (self.above is not None or self.below is not None):
            raise ValueError("an alarm needs either limits (above, below) or classes")
        if None not in (self.above, self.below) and (
            (self.above or 0) - (self.below or 0) <= 2 * self.hysteresis
        ):
            raise ValueError("above must exceed below by more than twice the hysteresis")
        return self


class CameraSettings(Section):
    """A `[[camera]]`."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
    #: A secret as a whole, since some cameras take their password in the path.
    source: SecretStr
    #: The GenTL producer (.cti) of a GenICam camera.
    driver: _Existing | None = None
    #: FFmpeg's options for an RTSP or USB camera, or the features of a GenICam one.
    options: dict[str, str | bool | int | float] = {}
    every_s: Annotated[float, Field(ge=1, le=3600)] = 5.0
    view: View = View()
    #: By default, that of its models.
    recipe: Recipe | None = None
    models: tuple[_Existing, ...] = ()
    #: The share of each assay's error that the correction takes up; 0 turns it off.
    bias_gain: Annotated[float, Field(ge=0, le=1)] = 0.3
    #: What assay sheets call the stream that this froth becomes.
    sample_point: _Text | None = None
    #: How long the camera may be bad before its own alarm is raised.
    fault_delay_s: Annotated[float, Field(ge=0)] = 30.0
    alarm: tuple[AlarmRule, ...] = ()

    @property
    def kind(self) -> Literal["rtsp", "usb", "genicam", "simulator", "file"]:
        source = self.source.get_secret_value()
        return next((kind for start, kind in _KINDS.items() if source.startswith(start)), "file")

    @field_validator("source")
    @classmethod
    def _check_source(cls, secret: SecretStr) -> SecretStr:
        source = secret.get_secret_value()
        if source.startswith("simulator:") and not re.fullmatch(r"simulator:\d{1,9}", source):
            raise ValueError("the simulator takes a seed, as in simulator:1")
        if source.startswith(("rtsp://", "rtsps://")):
            return SecretStr(with_encoded_login(source))
        if source.startswith(tuple(_KINDS)):
            return secret
        if not os.path.isfile(_placed(source)):  # noqa: PTH113, as it never raises with the name
            raise ValueError(f"it is no file, nor does it begin with one of {', '.join(_KINDS)}")
        return SecretStr(str(_placed(source)))

    @field_validator("options")
    @classmethod
    def _place_files(cls, options: dict[str, Any]) -> dict[str, Any]:
        files = options.keys() & FILE_OPTIONS
        return options | {name: str(_existing(_placed(options[name]))) for name in files}

    @field_validator("view", mode="before")
    @classmethod
    def _read_view(cls, view: Any) -> Any:
        return View.from_toml(_placed(view)) if isinstance(view, str) else view

    @field_validator("recipe", mode="before")
    @classmethod
    def _read_recipe(cls, recipe: Any) -> Any:
        if not isinstance(recipe, str):
            return recipe
        return load_recipe(recipe if recipe in PRESETS else _placed(recipe))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        check_options(self.kind, self.options)
        _once("alarm name", ["camera", *(rule.name for rule in self.alarm)])
        if (self.kind == "genicam") != (self.driver is not None):
            raise ValueError("a genicam: source, and no other, needs driver: its maker's .cti file")
        return self


class HistoryLimits(Section):
    """`[history]`. Readings with an assay or a label outlive these limits."""

    keep_days: Annotated[float, Field(gt=0, le=36500)] = 90.0
    descriptor_days: Annotated[float, Field(gt=0, le=36500)] = 7.0
    #: An assay keeps the readings of this long before it, or more if a model needs them.
    before_assay_s: Annotated[float, Field(ge=0, le=1e9)] = 1800.0
    #: Disk space for evidence clips; 0 keeps none.
    evidence_gb: Annotated[float, Field(ge=0)] = 5.0
    evidence_every_s: Annotated[float, Field(ge=1)] = 300.0


class _AnyTables(Settings):
    model_config = ConfigDict(extra="allow")


class Plant(Settings):
    """A plant file. `Plant.from_toml` takes its paths from the file's folder."""

    store: Annotated[_Path, Field(validate_default=True)] = Path("history.db")
    #: For the times of sheets that state none, such as "Australia/Perth".
    time_zone: str | None = None
    #: Measuring processes; by default one per core.
    jobs: Annotated[int, Field(ge=1, le=256)] | None = None
    #: Holds VGG16's model.safetensors, for a recipe that needs it and has no model.
    weights: _Existing | None = None
    history: HistoryLimits = HistoryLimits()
    camera: Annotated[tuple[CameraSettings, ...], Field(min_length=1)]
    web: Web = Web()
    opcua: OpcUa | None = None
    mqtt: Mqtt | None = None
    modbus: Modbus | None = None

    @classmethod
    def from_toml(cls, path: PathLike, *, need_secrets: bool = True) -> Self:
        """Read a plant file, with each `${NAME}` taken from the environment.

        Without `need_secrets`, sources and passwords may name variables that are not set. Such a
        plant is for work on its history only.
        """
        try:
            tables = _AnyTables.from_toml(path).model_dump()
        except InputError as error:
            if re.search(r"(Unescaped|Invalid hex|Escaped character).*\)\.?$", str(error)):
                raise InputError(f"{str(error).rstrip('.')}: {_BACKSLASHES}.") from None
            raise
        token = _folder.set(Path(path).absolute().parent)
        try:
            return cls(**expanded(tables, need_secrets=need_secrets))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        finally:
            _folder.reset(token)

    def folder(self, purpose: str) -> Path:
        """Return the folder beside the store that holds `evidence` or `models`."""
        return self.store.with_name(f"{self.store.stem}-{purpose}")

    def named(self, name: str) -> CameraSettings:
        """Return the camera of that name."""
        for camera in self.camera:
            if camera.name == name:
                return camera
        names = ", ".join(camera.name for camera in self.camera)
        raise InputError(f"There is no camera {name!r:.60}. The plant has {names}.")

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        from frothscope.labels import zone_of

        return name and zone_of(name).key

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        _once("camera name", [camera.name.lower() for camera in self.camera])
        if self.modbus:
            for name in self.modbus.units:
                self.named(name)
            if not self.modbus.units and self.camera[1:]:
                raise ValueError(
                    "[modbus] needs each camera's unit number, such as "
                    f"units = {{ {self.camera[0].name} = 1, {self.camera[1].name} = 2 }}"
                )
        return self

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        """Say where the fault is, but never repeat a text or a table: it may hold a password."""
        # A misspelt key is also a missing one, but its spelling is what to tell.
        for fault in error.errors():
            if fault["type"] == "extra_forbidden":
                line: Any = {"type": fault["type"], "loc": fault["loc"], "input": None}
                return super()._explain(ValidationError.from_exception_data("", [line]))
        fault = error.errors()[0]
        if not (place := ".".join(map(str, fault["loc"]))):
            return super()._explain(error)
        return f"{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."

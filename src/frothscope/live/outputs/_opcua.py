"""OPC UA: an object per camera, with a variable for each value and estimate."""

import asyncio
import hmac
import logging
from datetime import UTC, datetime
from pathlib import Path

from asyncua import Node, Server, ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.user_managers import UserManager
from cryptography.hazmat.primitives import serialization

from frothscope.core import InputError
from frothscope.live._certificates import opcua_identity, read_certificate
from frothscope.live._config import OpcUa
from frothscope.live._values import CameraInfo, Latest, Status, unit_of
from frothscope.live.outputs._opcua_deadband import mend_deadbands
from frothscope.live.outputs._output import Output

_log = logging.getLogger(__name__)

NAMESPACE = "urn:frothscope"
_CODES = {
    "good": ua.StatusCodes.Good,
    "uncertain": ua.StatusCodes.Uncertain,
    "bad": ua.StatusCodes.Bad,
}
#: UN/CEFACT's codes, by which OPC UA names units. Others are given as text alone.
_UNIT_CODES = {"mm": "MMT", "mm/s": "C16", "%": "P1", "°": "DD", "ppm": "59"}
_UNITS_URI = "http://www.opcfoundation.org/UA/units/un/cefact"
_POLICIES = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]
#: Subscribers get this long to hear that the values have turned bad, before the server stops.
_FAREWELL_S = 1.0
_Type = ua.VariantType
#: A variable's type, value and status.
_Tag = tuple[ua.VariantType, float | str | bool | None, Status]


class OpcUaOutput(Output):
    name = "opcua"

    def __init__(self, settings: OpcUa) -> None:
        self._settings = settings
        self._identity = opcua_identity(settings.certificate, settings.private_key, "[opcua]")
        self._gate = _Gate(settings)
        self._objects: dict[str, Node] = {}
        self._nodes: dict[str, dict[str, Node]] = {}
        self._shown: dict[str, tuple[CameraInfo, Latest, bool]] = {}
        self._beat = -1

    async def open(self) -> None:
        logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # it logs clients' mistakes
        settings = self._settings
        self._server = server = Server(user_manager=self._gate)
        await server.init()
        mend_deadbands(server)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        server.set_endpoint(f"opc.tcp://{host}:{settings.port}/")
        server.set_server_name("frothscope")
        server.allow_remote_admin(False)
        server.set_security_policy(
            _POLICIES if self._identity else [ua.SecurityPolicyType.NoSecurity]
        )
        token = ua.UserNameIdentityToken if settings.user else ua.AnonymousIdentityToken
        server.set_identity_tokens([token])
        uri = "urn:frothscope:server"
        if self._identity:
            uri, certificate, key = self._identity
            await server.load_certificate(certificate, "der")
            await server.load_private_key(key, format="pem")
        await server.set_application_uri(uri)
        self._index = await server.register_namespace(NAMESPACE)
        root = await server.nodes.objects.add_folder(*self._names("frothscope"))
        self._heartbeat = await root.add_variable(*self._names("heartbeat"), 0, _Type.UInt32)
        for camera in self.feed.cameras():
            self._objects[camera] = await root.add_object(*self._names(camera, "cameras."))
        await self.refresh()
        await server.start()

    async def refresh(self) -> None:
        now = datetime.now(UTC)
        if self._beat != self.heartbeat:
            self._beat = self.heartbeat
            await self._write(self._heartbeat, (_Type.UInt32, self._beat, "good"), now)
        alarmed = {alarm.camera for alarm in self.feed.alarms() if not alarm.cleared}
        for camera, info in self.feed.cameras().items():
            latest = self.feed.latest(camera).model_copy(update={"tags": {}})  # the plant has those
            state = (info, latest, bool({camera, None} & alarmed))
            if state != self._shown.get(camera):
                self._shown[camera] = state
                is_bad = state[1].status == "bad"
                await self._show(camera, _tags(*state), now if is_bad else state[1].timestamp)

    async def close(self) -> None:
        if self._server.iserver.subscription_service.subscriptions:
            await asyncio.sleep(_FAREWELL_S)
        await self._server.stop()

    def _names(self, name: str, prefix: str = "") -> tuple[ua.NodeId, ua.QualifiedName]:
        return ua.NodeId(prefix + name, self._index), ua.QualifiedName(name, self._index)

    async def _show(self, camera: str, tags: dict[str, _Tag], time: datetime | None) -> None:
        nodes = self._nodes.setdefault(camera, {})
        number = _Type[self._settings.number_type]
        tags = {n: (number, *tag[1:]) if tag[0] == _Type.Double else tag for n, tag in tags.items()}
        for name, (kind, _, _) in tags.items():
            if name not in nodes:
                nodes[name] = await self._add(camera, name, kind)
        for name, node in nodes.items():  # a name that a new view or model has left stays, as bad
            await self._write(node, tags.get(name, (_Type.Null, None, "bad")), time)

    async def _add(self, camera: str, name: str, kind: ua.VariantType) -> Node:
        empty = ua.Variant(ua.get_default_value(kind), kind)
        node = await self._objects[camera].add_variable(*self._names(name, f"{camera}."), empty)
        await self._write(node, (kind, None, "bad"), None)
        if unit := unit_of(name.removesuffix("_lower").removesuffix("_upper")):
            code = _UNIT_CODES.get(unit)
            units = ua.EUInformation(
                NamespaceUri=_UNITS_URI,
                UnitId=int.from_bytes(code.encode()) if code else -1,
                DisplayName=ua.LocalizedText(unit),
                Description=ua.LocalizedText(unit),
            )
            place = ua.NodeId(f"{camera}.{name}.EngineeringUnits", self._index)
            await node.add_property(place, ua.QualifiedName("EngineeringUnits", 0), units)
        return node

    async def _write(self, node: Node, tag: _Tag, time: datetime | None) -> None:
        kind, value, status = tag
        content = ua.DataValue(
            ua.Variant() if value is None else ua.Variant(value, kind),
            ua.StatusCode(_CODES[status]),
            SourceTimestamp=time,
            ServerTimestamp=datetime.now(UTC),
        )
        await self._server.write_attribute_value(node.nodeid, content)


def _tags(info: CameraInfo, latest: Latest, is_alarmed: bool) -> dict[str, _Tag]:
    numbers = latest.numbers()
    names = [*info.quantities, *(name for one in info.targets.values() for name in one.series)]
    names += info.advice_series
    tags: dict[str, _Tag] = {n: (_Type.Double, *numbers.get(n, (None, "bad"))) for n in names}
    for name, target in info.targets.items():
        if estimate := latest.estimates.get(name):
            tags[f"{name}_reason"] = (_Type.String, estimate.reason, "good")
            if target.classes:
                tags[name] = (_Type.String, estimate.estimate, estimate.status)
    if latest.advice:
        for key in ("status", "reason", "action"):
            tags[f"advice_{key}"] = (_Type.String, getattr(latest.advice, key), "good")
    return tags | {
        "status": (_Type.String, latest.status, "good"),
        "reason": (_Type.String, latest.reason, "good"),
        "alarm": (_Type.Boolean, is_alarmed, "good"),
    }


class _Gate(UserManager):
    """Lets a session in, and never as one who may change anything."""

    def __init__(self, settings: OpcUa) -> None:
        self._settings = settings
        if settings.trusted and not settings.trusted.is_dir():
            raise InputError(f"[opcua] trusted must be a folder, which {settings.trusted} is not.")

    def get_user(
        self,
        iserver: object,
        username: str | None = None,
        password: str | None = None,
        certificate: bytes | None = None,
    ) -> User | None:
        settings = self._settings
        # `certificate` is the secure channel's. A channel without one is open for discovery only.
        if settings.certificate and not certificate:
            return None
        if settings.trusted and not _is_trusted(certificate or b"", settings.trusted):
            _log.warning("[opcua] turned away a client whose certificate is not trusted.")
            return None
        if settings.user and not any(
            user.name == username
            and hmac.compare_digest(
                user.password.get_secret_value().encode(), (password or "").encode()
            )
            for user in settings.user
        ):
            _log.warning("[opcua] turned away a wrong name or password.")
            return None
        return User(role=UserRole.User)


def _is_trusted(presented: bytes, folder: Path) -> bool:
    """The folder is read each time, so that adding or removing a client needs no restart."""
    now = datetime.now(UTC)
    for path in folder.iterdir():
        try:
            known = read_certificate(path)
        except (OSError, ValueError):
            continue
        # A client may send its issuers' certificates after its own.
        if presented.startswith(known.public_bytes(serialization.Encoding.DER)):
            return known.not_valid_before_utc <= now <= known.not_valid_after_utc
    return False

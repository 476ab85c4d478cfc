"""Tags from an OPC UA server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from cryptography.hazmat.primitives.serialization import Encoding

from frothscope.core import InputError
from frothscope.live._certificates import opcua_identity, read_certificate
from frothscope.live._config import TagServer, TagSettings
from frothscope.live.inputs._link import TIMEOUT_S, LinkFault, PolledLink
from frothscope.live.inputs._tag import Tag, TagSample

_NODES_PER_READ = 250
_LOGIN_FAULTS = ("BadUserAccessDenied", "BadIdentityTokenRejected", "BadIdentityTokenInvalid")


class OpcUaLink(PolledLink):
    """With certificates, it talks only to the server whose certificate the plant file names."""

    def __init__(self, server: TagServer, tags: Sequence[Tag]) -> None:
        super().__init__(server, tags)
        self._identity = opcua_identity(server.certificate, server.private_key, self.name)
        if server.server_certificate:
            try:
                self._trusted = read_certificate(server.server_certificate).public_bytes(
                    Encoding.DER
                )
            except (OSError, ValueError):
                raise InputError(f"The server_certificate of {self.name} is not one.") from None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)  # we tell its faults
        self._client = client = await self._new_client()
        try:
            await client.connect()
            try:
                await self._find_nodes()
                yield
            except asyncio.CancelledError:
                await client.disconnect()
                raise
            finally:
                client.uaclient.request_disconnect()
        except ua.UaStatusCodeError as error:
            name = ua.StatusCode(error.code).name
            if name in _LOGIN_FAULTS:
                raise LinkFault(f"refuses the login ({name})", is_login=True) from None
            hint = ": check server_certificate, and that it trusts ours"
            if "Rejected" in name or not self._identity:
                hint = ": check the security of its [[tag_server]]" * ("Security" in name)
            raise LinkFault(f"refuses the connection ({name}){hint}") from None
        except ua.UaError as error:
            raise LinkFault(f"does not fit the security of its [[tag_server]] ({error})") from None
        finally:
            client.disconnect_socket()

    async def read(self) -> None:
        for start in range(0, len(self._nodes), self._most):
            tags, nodes = zip(*self._nodes[start : start + self._most], strict=True)
            asked = [ua.ReadValueId(node, ua.AttributeIds.Value) for node in nodes]
            answers = await self._client.uaclient.read(
                ua.ReadParameters(0, ua.TimestampsToReturn.Source, asked)
            )
            for tag, answer in zip(tags, answers, strict=True):
                tag.put(_sample(answer, tag.settings))
        for tag in self._unknown:
            tag.put(TagSample("the server has no such namespace"))

    async def _new_client(self) -> Client:
        server, client = self.server, Client(self.name, TIMEOUT_S, watchdog_intervall=3600)
        client.name = client.description = "frothscope"
        # A session that we lost must not use up the server's few for long.
        client.session_timeout = 30_000
        if server.username:
            client.set_user(server.username)
            client.set_password(server.password.get_secret_value() if server.password else "")
        if self._identity:
            client.application_uri, certificate, key = self._identity
            await client.set_security(
                getattr(security_policies, f"SecurityPolicy{server.policy}"),
                uacrypto.CertProperties(certificate, "der"),
                uacrypto.CertProperties(key, "pem"),
                server_certificate=uacrypto.CertProperties(self._trusted, "der"),
                mode=ua.MessageSecurityMode[server.mode],
            )
        return client

    async def _find_nodes(self) -> None:
        """A namespace's number may change when its server restarts, so its URI is looked up."""
        limit = ua.ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead
        facts = [ua.NodeId(ua.ObjectIds.Server_NamespaceArray), ua.NodeId(limit)]
        answers = await self._client.uaclient.read_attributes(facts, ua.AttributeIds.Value)
        uris, most = (answer.Value and answer.Value.Value for answer in answers)
        self._most = min(most or _NODES_PER_READ, _NODES_PER_READ)
        self._nodes: list[tuple[Tag, ua.NodeId]] = []
        self._unknown: list[Tag] = []
        for tag in self.tags:
            address = tag.settings.address
            if address.startswith("nsu="):
                uri, _, rest = address.removeprefix("nsu=").partition(";")
                if uri not in (uris or ()):
                    self._unknown.append(tag)
                    continue
                address = f"ns={uris.index(uri)};{rest}"
            self._nodes.append((tag, ua.NodeId.from_string(address)))


def _sample(answer: ua.DataValue, settings: TagSettings) -> TagSample:
    value = answer.Value and answer.Value.Value
    if answer.StatusCode is not None and not answer.StatusCode.is_good():
        return TagSample(f"the server says {answer.StatusCode.name}")
    if not isinstance(value, int | float):
        return TagSample(f"it is not a number: {value!r:.40}")
    if answer.Value.VariantType == ua.VariantType.Float:
        value = f"{value:.7g}"  # 8.1, not 8.100000381
    stamp_s = answer.SourceTimestamp.timestamp() if answer.SourceTimestamp else 0
    is_timed = settings.age_from == "source"
    if stamp_s <= 0:
        return TagSample("it has no source time" if is_timed else float(value), is_held=True)
    return TagSample(float(value), stamp_s, ages_from_stamp=is_timed, is_held=True)

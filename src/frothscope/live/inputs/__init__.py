"""Tags from the control system. Nothing here ever writes to it."""

from collections.abc import Sequence

from frothscope.core import require
from frothscope.live._config import Plant, TagServer
from frothscope.live.inputs._analyser import store_results
from frothscope.live.inputs._link import TagLink
from frothscope.live.inputs._tag import Tag, TagSample

__all__ = ["Tag", "TagLink", "TagSample", "configured_links", "configured_tags", "store_results"]


def configured_tags(plant: Plant) -> list[Tag]:
    return [Tag(camera.name, settings) for camera in plant.camera for settings in camera.tag]


def configured_links(plant: Plant, tags: Sequence[Tag]) -> list[TagLink]:
    """Return one link for each server, checked but not started."""
    return [
        _link(server, [tag for tag in tags if tag.settings.server == address])
        for address, server in plant.tag_servers().items()
        if address.kind != "simulator"
    ]


def _link(server: TagServer, tags: Sequence[Tag]) -> TagLink:
    purpose = f"A tag from {server.address}"
    if server.address.kind == "opc.tcp":
        require("asyncua", extra="plant", purpose=purpose)
        from frothscope.live.inputs._opcua import OpcUaLink

        return OpcUaLink(server, tags)
    if server.address.kind == "mqtt":
        require("paho", extra="plant", purpose=purpose)
        from frothscope.live.inputs._mqtt import MqttLink

        return MqttLink(server, tags)
    require("pymodbus", extra="plant", purpose=purpose)
    from frothscope.live.inputs._modbus import ModbusLink

    return ModbusLink(server, tags)

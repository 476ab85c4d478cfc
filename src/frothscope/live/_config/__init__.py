"""The plant file. The manual's reference is made from the `#:` comment above each key."""

from frothscope.live._config._listeners import Modbus, Mqtt, OpcUa, Web, WebUser
from frothscope.live._config._plant import AlarmRule, CameraSettings, Plant, Simulation
from frothscope.live._config._tags import AdviceSettings, TagServer, TagSettings

__all__ = [
    "AdviceSettings",
    "AlarmRule",
    "CameraSettings",
    "Modbus",
    "Mqtt",
    "OpcUa",
    "Plant",
    "Simulation",
    "TagServer",
    "TagSettings",
    "Web",
    "WebUser",
]

"""Read-only links to the control system. docs/outputs.md gives their names and addresses."""

from collections.abc import Sequence

from frothscope.core import require
from frothscope.live._config import Plant
from frothscope.live._values import CameraInfo
from frothscope.live.outputs._output import Feed, Output

__all__ = ["Feed", "Output", "configured_outputs"]


def configured_outputs(plant: Plant, cameras: Sequence[CameraInfo]) -> list[Output]:
    """Return the plant's outputs, checked but not started."""
    outputs: list[Output] = []
    if plant.opcua:
        require("asyncua", extra="plant", purpose="[opcua]")
        from frothscope.live.outputs._opcua import OpcUaOutput

        outputs.append(OpcUaOutput(plant.opcua))
    if plant.mqtt:
        require("paho", extra="plant", purpose="[mqtt]")
        from frothscope.live.outputs._mqtt import MqttOutput

        outputs.append(MqttOutput(plant.mqtt, cameras))
    if plant.modbus:
        require("pymodbus", extra="plant", purpose="[modbus]")
        from frothscope.live.outputs._modbus import ModbusOutput

        outputs.append(ModbusOutput(plant.modbus, cameras))
    return outputs

"""Running ONNX graphs, and the layers that the two band networks share."""

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def onnx_session(graph: bytes) -> "InferenceSession":
    """Return a single-threaded CPU session: the cores are shared out between clips instead."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that loaded it before frothscope
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4  # faults arrive as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def onnx_convolutions(kernel_sides: Iterable[int], pooled: Container[int]) -> tuple[str, str]:
    """Return VGG's layers on "bands" in ONNX's text syntax, and the name of their last maps.

    Layer N takes `weightN` and `biasN`, and a 2 x 2 maximum follows those in `pooled`.
    """
    lines, maps = [], "bands"
    for index, side in enumerate(kernel_sides):
        pads = [side // 2] * 4
        lines.append(f"conv{index} = Conv <pads = {pads}> ({maps}, weight{index}, bias{index})")
        lines.append(f"relu{index} = Relu (conv{index})")
        maps = f"relu{index}"
        if index in pooled:
            lines.append(
                f"pool{index} = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> ({maps})"
            )
            maps = f"pool{index}"
    return " ".join(lines), maps

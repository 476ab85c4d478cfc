"""Running ONNX graphs."""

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

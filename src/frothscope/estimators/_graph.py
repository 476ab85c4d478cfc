"""Writing ONNX graphs."""

from collections.abc import Mapping

import onnx
from numpy.typing import NDArray


def onnx_graph(text: str, constants: Mapping[str, NDArray]) -> bytes:
    """Return a checked, self-contained model from a graph in ONNX's text syntax and its arrays."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in constants.items()
    )
    onnx.checker.check_model(model)
    return model.SerializeToString()

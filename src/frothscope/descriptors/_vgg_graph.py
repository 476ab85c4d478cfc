"""VGG16's first blocks as a plain ONNX graph, which is how a model file holds them."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import numpy_helper

from frothscope.core import onnx_convolutions
from frothscope.descriptors._weights import Layer

#: The layers, counted from 0, that a 2 x 2 maximum follows.
POOLED = (1, 3)


def vgg_graph(layers: Sequence[Layer], *, metadata: Mapping[str, str]) -> bytes:
    """Return a model from "bands", (n, 3, size, size), to each channel's four quarter means."""
    model = _without_weights(len(layers))
    for index, (weight, bias) in enumerate(layers):
        model.graph.initializer.append(numpy_helper.from_array(weight, f"weight{index}"))
        model.graph.initializer.append(numpy_helper.from_array(bias, f"bias{index}"))
    onnx.helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


def vgg_layers(model: onnx.ModelProto) -> list[Layer] | None:
    """Return the layers from which `vgg_graph` made a model, or None if it is another network."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    count = len(tensors) // 2
    if count <= max(POOLED) or model.graph.node != _without_weights(count).graph.node:
        return None
    layers, before = [], 3
    for index in range(count):
        weight, bias = (numpy_helper.to_array(tensors[f"{k}{index}"]) for k in ("weight", "bias"))
        # Compiled loops take them on trust.
        if bias.ndim != 1 or not bias.size or weight.shape != (bias.size, before, 3, 3):
            raise ValueError(f"layer {index} does not fit the one before")
        layers.append((np.asarray(weight, np.float32), np.asarray(bias, np.float32)))
        before = bias.size
    return layers


def _without_weights(count: int) -> onnx.ModelProto:
    lines, maps = onnx_convolutions([3] * count, POOLED)
    return onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        vgg16 (float[n, 3, size, size] bands) => (float[n, length] values) {{
            {lines}
            side = Shape <start = 3> ({maps})
            two = Constant <value_ints = [2]> ()
            half = Div (side, two)
            same = Constant <value_ints = [0, 0]> ()
            shape = Concat <axis = 0> (same, two, half, two, half)
            quarters = Reshape ({maps}, shape)
            means = ReduceMean <axes = [3, 5]> (quarters)
            values = Flatten (means)
        }}""")

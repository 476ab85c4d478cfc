"""VGG16's first blocks as an ONNX graph that convolves by Winograd's method.

A 3 x 3 convolution of an 8 x 8 tile takes 100 multiplications for each pair of channels in the
place of 576, and ONNX Runtime does not do this by itself. Unlike 8-bit arithmetic, it gains on
every processor, and changes the result only by rounding.

Between layers, a feature map is a table with a row for each pixel and a column for each channel.
The rows stay in whatever order the last step left them, and `places`, of shape (n, size, size),
gives each pixel's row. Rearranging those indices is far cheaper than rearranging the table.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyfromroots, polyval
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from frothscope.descriptors._weights import Layer

#: Where the polynomials are evaluated, besides infinity. Reciprocal pairs keep rounding small.
_POINTS = np.array([0, 1, -1, 2, -2, 1 / 2, -1 / 2, 4 / 3, -3 / 4])
_WINDOW = len(_POINTS) + 1
_TILE = _WINDOW - 2
#: The layers, counted from 0, that a 2 x 2 maximum follows.
_POOLED = (1, 3)
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    """Calling it adds a node and returns the output's name. Arguments are names or constants."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        inputs = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def reshape(self, tensor: str, *sides: int | str) -> str:
        """Reshape, where a side may be the name of a one-element tensor."""
        parts = [side if isinstance(side, str) else [side] for side in sides]
        return self("Reshape", tensor, self("Concat", *parts, axis=0))

    def side(self, tensor: str, axis: int) -> str:
        return self("Shape", tensor, start=axis, end=axis + 1)

    def count_to(self, end: str) -> str:
        return self("Range", 0, self("Squeeze", end), 1)

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


def vgg_graph(layers: Sequence[Layer], *, metadata: Mapping[str, str]) -> bytes:
    """Return a model from "bands", (n, 3, size, size), to each channel's four quarter means.

    The size must be a multiple of 32.
    """
    graph = _Graph()
    # With only three channels coming in, the first layer is quickest as it stands.
    first = graph("Relu", graph("Conv", "bands", *layers[0], pads=[1] * 4))
    table = graph.reshape(graph("Transpose", first, perm=[0, 2, 3, 1]), -1, len(layers[0][1]))
    size = graph.side("bands", 2)
    places = graph.reshape(graph.count_to(graph.side(table, 0)), -1, size, size)
    for index, layer in enumerate(layers[1:], start=1):
        table, places = _convolve(graph, table, places, layer, pool=index in _POOLED)

    channels = len(layers[-1][1])
    half = graph("Div", graph.side(places, 1), [2])
    means = graph("Gather", table, places)
    means = graph("ReduceMean", graph.reshape(means, -1, half, channels), axes=[1])
    means = graph("ReduceMean", graph.reshape(means, -1, half, 2 * channels), axes=[1])
    means = graph("Transpose", graph.reshape(means, -1, 4, channels), perm=[0, 2, 1])
    output = graph("Flatten", means)

    source = helper.make_tensor_value_info("bands", TensorProto.FLOAT, ["n", 3, "size", "size"])
    result = helper.make_tensor_value_info(output, TensorProto.FLOAT, ["n", 4 * channels])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "vgg16", [source], [result], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


def _convolve(
    graph: _Graph, table: str, places: str, layer: Layer, *, pool: bool
) -> tuple[str, str]:
    """Add a convolution, its ReLU and perhaps a 2 x 2 maximum. Returns the table and places."""
    weight, bias = layer
    after, before = weight.shape[:2]
    of_window, of_kernel, to_tile = _transforms()
    tiles = graph("Div", graph.side(places, 1), [_TILE])

    # Beyond the border the place is -1, which is this last row of zeros.
    table = graph("Concat", table, np.zeros((1, before), np.float32), axis=0)
    padded = graph("Pad", places, [0, 1, 1, 0, 1, 1], -1)
    lines = graph("Add", graph("Mul", graph.count_to(tiles), _TILE), np.arange(_WINDOW)[:, None])
    windows = graph("Gather", graph("Gather", padded, lines, axis=2), lines, axis=1)
    table = graph("Gather", table, graph("Transpose", windows, perm=[1, 3, 0, 2, 4]))

    # The runtime works this out once, on loading; stored, it would be eleven times the size.
    taps = weight.transpose(2, 3, 1, 0).reshape(9, -1)
    kernels = graph("MatMul", np.kron(of_kernel, of_kernel).astype(np.float32), taps)
    table = graph.reshape(_both_ways(graph, of_window, table), _WINDOW**2, -1, before)
    table = graph("MatMul", table, graph.reshape(kernels, _WINDOW**2, before, after))
    table = _both_ways(graph, to_tile, table)

    side = _TILE // 2 if pool else _TILE
    if pool:
        table = graph("ReduceMax", graph.reshape(table, side, 2, -1), axes=[1])
        table = graph("ReduceMax", graph.reshape(table, side * side, 2, -1), axes=[1])
    table = graph("Relu", graph("Add", graph.reshape(table, -1, after), bias))
    places = graph.reshape(graph.count_to(graph.side(table, 0)), side, side, -1, tiles, tiles)
    size = graph("Mul", tiles, [side])
    return table, graph.reshape(graph("Transpose", places, perm=[2, 3, 0, 4, 1]), -1, size, size)


def _both_ways(graph: _Graph, matrix: NDArray, windows: str) -> str:
    """Apply `matrix` down and across every window, whose two axes come first."""
    matrix = matrix.astype(np.float32)
    down = graph("MatMul", matrix, graph.reshape(windows, _WINDOW, -1))
    return graph("MatMul", matrix, graph.reshape(down, len(matrix), _WINDOW, -1))


def _transforms() -> tuple[NDArray, NDArray, NDArray]:
    """Return Toom-Cook's B', G and A', with which A' ((G kernel) * (B' window)) correlates."""
    others = [polyfromroots(np.delete(_POINTS, i)) for i in range(len(_POINTS))]
    of_window = np.vstack([np.pad(others, [(0, 0), (0, 1)]), polyfromroots(_POINTS)])
    scales = np.array([polyval(point, other) for point, other in zip(_POINTS, others, strict=True)])
    of_kernel = np.vstack([np.vander(_POINTS, 3, increasing=True) / scales[:, None], [0, 0, 1]])
    to_tile = np.vstack([np.vander(_POINTS, _TILE, increasing=True), np.eye(_TILE)[-1]]).T
    return of_window, of_kernel, to_tile

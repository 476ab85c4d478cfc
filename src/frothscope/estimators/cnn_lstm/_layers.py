"""The CNN-LSTM as plain arrays: its scaling, its first weights and its ONNX graph.

An LSTM layer's rows are its input, output, content and forget gates, in that order. With a window
of 1 the forget gate and the recurrent weights only ever multiply zeros, so they are left out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from frothscope.estimators._graph import onnx_graph

Weights = dict[str, NDArray[np.float32]]

FILTERS = 32
KERNEL = 4
PADDING = (1, 2)
POOL = 4
FIRST_UNITS = 128
#: The standard deviation of scaled values: about that of a range of [-1, 1], whatever the outliers.
SPREAD = 0.5
#: Training sees the convolution's outputs as max(z, -LIFT), which centres them. All positive, they
#: would move together at each of Adam's steps and saturate the LSTM. The graph has a plain ReLU,
#: with the lift added to the bias before it and taken from the bias after it.
LIFT = 1.0


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises features and target by the training rows. A constant feature is ignored."""

    centre: NDArray[np.float32]
    gain: NDArray[np.float32]
    target_centre: float
    target_unit: float

    @classmethod
    def of(cls, windows: NDArray[np.float32], y: NDArray[np.float64]) -> Self:
        centre = windows.mean(axis=(0, 1), dtype=np.float64)
        spread = windows.std(axis=(0, 1), dtype=np.float64)
        gain = SPREAD / np.where(spread > np.finfo(np.float32).tiny, spread, np.inf)
        return cls(centre.astype(np.float32), gain.astype(np.float32), y.mean(), y.std() / SPREAD)

    def inputs(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        return (windows - self.centre) * self.gain

    def targets(self, y: NDArray[np.float64]) -> NDArray[np.float32]:
        return ((y - self.target_centre) / (self.target_unit or 1)).astype(np.float32)

    def estimates(self, outputs: NDArray[np.float32]) -> NDArray[np.float64]:
        return outputs.astype(np.float64) * self.target_unit + self.target_centre


def pooling_matrix(features: int) -> NDArray[np.float32]:
    """Return the (positions, features) matrix that averages neighbouring features."""
    width = min(POOL, features)
    offsets = np.arange(features) - np.arange(features - width + 1)[:, None]
    return np.where((offsets >= 0) & (offsets < width), 1 / width, 0).astype(np.float32)


def initial_weights(
    window: int, features: int, *, hidden_units: int, rng: np.random.Generator
) -> Weights:
    """Return He-initialised kernels and Glorot-initialised layers."""

    def glorot(outputs: int, inputs: int) -> NDArray[np.float32]:
        reach = (6 / (inputs + outputs)) ** 0.5
        return reach * (2 * rng.random((outputs, inputs), np.float32) - 1)

    weights = {
        "kernels": rng.standard_normal((FILTERS, KERNEL), np.float32) * (2 / KERNEL) ** 0.5,
        "kernel_bias": np.zeros(FILTERS, np.float32),
    }
    inputs = FILTERS * len(pooling_matrix(features))
    for layer, units in (("first", FIRST_UNITS), ("second", hidden_units)):
        live = (3 if window == 1 else 4) * units
        weights[f"{layer}_input"] = glorot(4 * units, inputs)[:live]
        weights[f"{layer}_bias"] = np.repeat(np.array([0, 0, 0, 1], np.float32), units)[:live]
        if window > 1:
            weights[f"{layer}_recurrent"] = glorot(4 * units, units)
        inputs = units
    return weights | {"output": glorot(1, hidden_units)[0], "output_bias": np.zeros(1, np.float32)}


def cnn_lstm_graph(weights: Weights, scaling: Scaling, *, window: int) -> bytes:
    """Return the network as ONNX, from raw "windows" to float64 "estimates"."""
    features = len(scaling.centre)
    hidden_units = len(weights["output"])
    weights = weights | {
        "kernel_bias": weights["kernel_bias"] + LIFT,
        "first_bias": weights["first_bias"] - LIFT * weights["first_input"].sum(axis=1),
    }
    constants: dict[str, NDArray] = {
        "centre": scaling.centre,
        "gain": scaling.gain,
        "kernels": weights["kernels"][:, None],
        "kernel_bias": weights["kernel_bias"],
        "output": weights["output"].astype(np.float64) * scaling.target_unit,
        "offset": scaling.estimates(weights["output_bias"]),
        "signal_shape": np.array([-1, 1, features], np.int64),
        "sequence_shape": np.array([window, -1, FILTERS * len(pooling_matrix(features))], np.int64),
        "axis_0": np.array([0], np.int64),
        "axis_1": np.array([1], np.int64),
        "row_axes": np.array([1, 2], np.int64),
    }
    for layer, units in (("first", FIRST_UNITS), ("second", hidden_units)):
        recurrent = weights.get(f"{layer}_recurrent", np.zeros((4 * units, units), np.float32))
        bias = _onnx_gates(weights[f"{layer}_bias"], units)
        constants[f"{layer}_input"] = _onnx_gates(weights[f"{layer}_input"], units)
        constants[f"{layer}_recurrent"] = _onnx_gates(recurrent, units)
        constants[f"{layer}_bias"] = np.hstack([bias, np.zeros_like(bias)])
    # The centre comes off before anything is multiplied, and the target's offset goes on in
    # float64, so that a large offset costs no digits. The LSTM would turn a missing or infinite
    # value into a plausible estimate; `zero` is NaN for such a row, and so is its estimate.
    text = f"""
        cnn_lstm (float[rows, {window}, {features}] windows) => (double[rows] estimates) {{
            centred = Sub (windows, centre)
            scaled = Mul (centred, gain)
            by_step = Transpose <perm = [1, 0, 2]> (scaled)
            signals = Reshape (by_step, signal_shape)
            filtered = Conv <pads = {list(PADDING)}> (signals, kernels, kernel_bias)
            maps = Relu (filtered)
            pooled = AveragePool <kernel_shape = [{min(POOL, features)}]> (maps)
            by_position = Transpose <perm = [0, 2, 1]> (pooled)
            sequence = Reshape (by_position, sequence_shape)
            first = LSTM <hidden_size = {FIRST_UNITS}> (
                sequence, first_input, first_recurrent, first_bias)
            first_steps = Squeeze (first, axis_1)
            second, second_last = LSTM <hidden_size = {hidden_units}> (
                first_steps, second_input, second_recurrent, second_bias)
            last = Squeeze (second_last, axis_0)
            precise = Cast <to = 11> (last)
            terms = Mul (precise, output)
            total = ReduceSum <keepdims = 0> (terms, axis_1)
            unchecked = Add (total, offset)
            zeros = Sub (scaled, scaled)
            zero = ReduceSum <keepdims = 0> (zeros, row_axes)
            precise_zero = Cast <to = 11> (zero)
            estimates = Add (unchecked, precise_zero)
        }}"""
    return onnx_graph(text, constants)


def _onnx_gates(rows: NDArray[np.float32], units: int) -> NDArray[np.float32]:
    """Put the forget gate, or zeros for it, before the content gate, as ONNX orders them."""
    enter_and_leave, content, keep = np.split(rows, [2 * units, 3 * units])
    keep = keep if len(keep) else np.zeros_like(content)
    return np.concatenate([enter_and_leave, keep, content])[None]

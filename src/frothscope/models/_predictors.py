"""Fitted functions as plain arrays, so that a saved model outlives the library that fitted it.

Each maps (rows, inputs) to (rows, outputs): one output for a number, a score per class otherwise.
"""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from frothscope import estimators
from frothscope.core import onnx_session
from frothscope.models._stored import Array, Graph, Stored

Floats = NDArray[np.float64]

# Standard scores are cut here, so that one wild sensor cannot throw an estimate far.
_SCORE_LIMIT = 6.0


class Linear(Stored):
    kind: Literal["linear"] = "linear"
    weights: Array
    offset: Array

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.offset


class Kernel(Stored):
    """The mean of a Gaussian process with a radial and a linear kernel."""

    kind: Literal["kernel"] = "kernel"
    input_scales: Array
    centres: Array
    duals: Array
    trend: Linear

    def __call__(self, inputs: Floats) -> Floats:
        near = np.exp(-squared_distances(inputs * self.input_scales, self.centres))
        return near @ self.duals + self.trend(inputs)


class Forest(Stored):
    """Trees laid end to end. A leaf is its own child."""

    kind: Literal["forest"] = "forest"
    roots: Array
    children: Array
    features: Array
    thresholds: Array
    values: Array

    @model_validator(mode="after")
    def _check_descends(self) -> Self:
        if (self.children < np.arange(len(self.children))[:, None]).any():
            raise ValueError("a tree has a loop")
        return self

    def __call__(self, inputs: Floats) -> Floats:
        inputs32 = inputs.astype(np.float32)  # as the trees saw them
        rows = np.arange(len(inputs))[:, None]
        nodes = np.broadcast_to(self.roots, (len(inputs), len(self.roots)))
        while True:
            goes_right = inputs32[rows, self.features[nodes]] > self.thresholds[nodes]
            below = self.children[nodes, goes_right.view(np.uint8)]
            if np.array_equal(below, nodes):
                return self.values[nodes].mean(axis=1, dtype=np.float64)
            nodes = below


class Rvfln(Stored):
    kind: Literal["rvfln"] = "rvfln"
    arrays: dict[str, Array]
    names: dict[str, str]
    #: Places the classes that this fit saw among all of the model's.
    spread: Array

    @classmethod
    def of(cls, layer: "estimators.RandomLayer", spread: Floats) -> Self:
        fields = vars(layer)
        names = {key: value for key, value in fields.items() if isinstance(value, str)}
        arrays = {key: value for key, value in fields.items() if key not in names}
        return cls(arrays=arrays, names=names, spread=spread)

    def __call__(self, inputs: Floats) -> Floats:
        fields: dict[str, Any] = {**self.arrays, **self.names}
        return estimators.RandomLayer(**fields)(inputs) @ self.spread


class CnnLstm(Stored):
    """Its inputs are `window` rows side by side, oldest first."""

    kind: Literal["cnn-lstm"] = "cnn-lstm"
    graph: Graph
    window: int

    @cached_property
    def _session(self) -> Any:
        return onnx_session(self.graph)

    def __getstate__(self) -> dict[Any, Any]:
        # Fits come back from worker processes, and a session cannot travel.
        state = super().__getstate__()
        return state | {"__dict__": {name: getattr(self, name) for name in type(self).model_fields}}

    def __call__(self, inputs: Floats) -> Floats:
        windows = inputs.reshape(len(inputs), self.window, -1).astype(np.float32)
        return self._session.run(None, {"windows": windows})[0].reshape(-1, 1).astype(np.float64)


class Standardiser(Stored):
    """Standard scores of the chosen inputs, then the differences of pairs that move together."""

    columns: Array
    centres: Array
    scales: Array
    pairs: Array
    pair_weights: Array

    def __call__(self, inputs: Floats) -> Floats:
        scores = (inputs[:, self.columns] - self.centres) / self.scales
        contrasts = (scores[:, self.pairs] * self.pair_weights).sum(axis=2)
        return np.hstack([scores, contrasts]).clip(-_SCORE_LIMIT, _SCORE_LIMIT)


Part = Annotated[Linear | Kernel | Forest | Rvfln, Field(discriminator="kind")]


class Blend(Stored):
    kind: Literal["blend"] = "blend"
    standardiser: Standardiser
    parts: tuple[Part, ...]
    shares: tuple[float, ...]

    def __call__(self, inputs: Floats) -> Floats:
        scores = self.standardiser(inputs)
        return np.tensordot(self.shares, [part(scores) for part in self.parts], axes=1)


class Mixture(Stored):
    """A blend of all inputs, drawn toward a blend of those that ignore the lamp."""

    kind: Literal["mixture"] = "mixture"
    lit: Blend
    steady: Blend
    steady_share: float

    def __call__(self, inputs: Floats) -> Floats:
        return (1 - self.steady_share) * self.lit(inputs) + self.steady_share * self.steady(inputs)


class Predictor(Stored):
    """A fitted function, with the values that stand in for missing inputs."""

    fill: Array
    function: Annotated[Blend | Mixture | Rvfln | CnnLstm, Field(discriminator="kind")]

    def __call__(self, inputs: Floats) -> Floats:
        filled = np.where(np.isnan(inputs), self.fill, inputs)
        blocks = np.array_split(filled, len(filled) // 2000 + 1)  # bounds the memory
        return np.concatenate([self.function(block) for block in blocks])


def squared_distances(a: Floats, b: Floats) -> Floats:
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0)

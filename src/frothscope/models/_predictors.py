"""Fitted functions as plain arrays, so that a saved model outlives the library that fitted it.

Each maps (rows, inputs) to (rows, outputs): one output for a number, a score per class otherwise.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from frothscope import estimators
from frothscope.core import onnx_session
from frothscope.models._forest.forest import Forest
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._stored import Array, Graph, Stored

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
        near = negative_squared_distances(inputs * self.input_scales, self.centres)
        return np.exp(near, out=near) @ self.duals + self.trend(inputs)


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
        whole = np.empty((len(inputs), len(self.columns) + len(self.pairs)), order="F")
        scores, contrasts = np.hsplit(whole, [len(self.columns)])
        np.subtract(inputs[:, self.columns], self.centres, out=scores)
        scores /= self.scales
        first, second = (scores[:, self.pairs[:, i]] * self.pair_weights[:, i] for i in (0, 1))
        np.add(first, second, out=contrasts)
        return whole.clip(-_SCORE_LIMIT, _SCORE_LIMIT, out=whole)


Part = Annotated[Linear | Kernel | Forest | Rvfln, Field(discriminator="kind")]


class _Once:
    """Applies each function to each array once. A blend shares its parts with its candidates."""

    def __init__(self) -> None:
        self._results: dict[tuple[int, int], Floats] = {}

    def __call__(self, function: Callable[[Floats], Floats], inputs: Floats) -> Floats:
        if (key := (id(function), id(inputs))) not in self._results:
            self._results[key] = function(inputs)
        return self._results[key]


class Blend(Stored):
    kind: Literal["blend"] = "blend"
    standardiser: Standardiser
    parts: tuple[Part, ...]
    shares: tuple[float, ...]

    def outputs(self, inputs: Floats, once: _Once) -> Floats:
        scores = once(self.standardiser, inputs)
        return np.tensordot(self.shares, [once(part, scores) for part in self.parts], axes=1)


class Mixture(Stored):
    """A blend of all inputs, drawn toward a blend of those that ignore the lamp."""

    kind: Literal["mixture"] = "mixture"
    lit: Blend
    steady: Blend
    steady_share: float

    def outputs(self, inputs: Floats, once: _Once) -> Floats:
        lit, steady = self.lit.outputs(inputs, once), self.steady.outputs(inputs, once)
        return (1 - self.steady_share) * lit + self.steady_share * steady


class Predictor(Stored):
    """A fitted function, with the values that stand in for missing inputs."""

    fill: Array
    function: Annotated[Blend | Mixture | Rvfln | CnnLstm, Field(discriminator="kind")]

    def __call__(self, inputs: InputMatrix) -> Floats:
        return outputs_of([self], inputs)[0]


def outputs_of(predictors: Sequence[Predictor], inputs: InputMatrix) -> Floats:
    """Return (predictors, rows, outputs). What they have in common is worked out once."""

    def of_block(block: Floats) -> Floats:
        once, is_missing = _Once(), np.isnan(block)
        fills = {id(predictor.fill): predictor.fill for predictor in predictors}
        filled = {key: np.where(is_missing, fill, block) for key, fill in fills.items()}
        pairs = [(predictor.function, filled[id(predictor.fill)]) for predictor in predictors]
        return np.stack(
            [f.outputs(x, once) if isinstance(f, Blend | Mixture) else f(x) for f, x in pairs], 1
        )

    return inputs.by_rows(of_block).swapaxes(0, 1) if predictors else np.empty((0, len(inputs), 0))


def negative_squared_distances(a: Floats, b: Floats) -> Floats:
    """Return (a's rows, b's rows), from one product of matrices."""
    left = np.c_[a, np.einsum("ij,ij->i", a, a), np.ones(len(a))]
    right = np.c_[2 * b, -np.ones(len(b)), -np.einsum("ij,ij->i", b, b)]
    return left @ right.T

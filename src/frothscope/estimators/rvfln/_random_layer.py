"""A fitted RVFLN as plain arrays. A saved model then needs neither pickle nor scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError

Array = NDArray[np.floating]


def _sigmoid(z: Array) -> Array:
    """As SciPy's `expit`, which takes several times as long."""
    result = np.negative(z)
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


#: The four of the condition paper's table 1.
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": _sigmoid,
    "hard-limit": lambda z: np.heaviside(z, 1),
    "radial-basis": lambda z: np.exp(-np.square(z)),
    "sine": np.sin,
}


@dataclass(frozen=True, eq=False)
class RandomLayer:
    """Scaling, principal components, a random hidden layer and its linear read-out.

    Every field is an array or a string, and ``RandomLayer(**fields)`` rebuilds the model.
    """

    #: (features,) each: a row becomes ``(row.clip(lower, upper) - centre) * gain``.
    lower: Array
    upper: Array
    centre: Array
    gain: Array
    #: (features, inputs); or (features, 0), where the scaled features are the inputs.
    projection: Array
    #: (inputs + 1, hidden units). The last row holds the biases.
    weights: Array
    activation: str
    #: (hidden units, outputs); with direct links, (hidden units + inputs, outputs).
    readout: Array
    #: (outputs,)
    intercept: Array

    def __post_init__(self) -> None:
        check_activation(self.activation)

    def __call__(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the outputs, (rows, outputs), for a table of (rows, features) in raw units."""
        table = np.asarray(X, np.float64)
        if table.shape[1:] != self.centre.shape:
            raise InputError(f"Expected (rows, {len(self.centre)}) values, not {table.shape}.")
        inputs = (table.clip(self.lower, self.upper) - self.centre) * self.gain
        inputs[np.isinf(table)] = np.nan  # or clipping would make it look like a measurement
        if self.projection.size:
            inputs = inputs @ self.projection
        direct_links = len(self.readout) > self.weights.shape[1]
        hidden = hidden_values(inputs, self.weights, self.activation, direct_links=direct_links)
        return np.asarray(hidden @ self.readout + self.intercept, np.float64)


def hidden_values(inputs: Array, weights: Array, activation: str, *, direct_links: bool) -> Array:
    """Return what the read-out sees: the neurons and, with direct links, the inputs too."""
    drive = inputs @ weights[:-1]
    drive += weights[-1]
    neurons = ACTIVATIONS[activation](drive)
    return np.hstack([neurons, inputs]) if direct_links else neurons


def check_activation(activation: str) -> None:
    if activation not in ACTIVATIONS:
        raise InputError(f"activation {activation!r} is not one of: {', '.join(ACTIVATIONS)}.")

"""The condition paper's random vector functional-link network, as scikit-learn estimators."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from frothscope.core import InputError
from frothscope.estimators._estimator import RandomState, check_counts, generator
from frothscope.estimators._folds import assign_folds
from frothscope.estimators.rvfln._random_layer import (
    Array,
    RandomLayer,
    check_activation,
    hidden_values,
)
from frothscope.estimators.rvfln._ridge import best_penalty, ridge

COMPONENTS = 128
FOLDS = 5
#: Features are clipped at this many standard deviations, so that one which hardly varied in
#: training cannot swamp the rest when it wakes up.
LIMIT = 5


class _RVFLN(BaseEstimator):
    def __init__(
        self,
        *,
        hidden_units: int = 400,
        activation: str = "sigmoid",
        alpha: float | None = None,
        direct_links: bool = False,
        components: int | None = COMPONENTS,
        ordered: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.activation = activation
        self.alpha = alpha
        self.direct_links = direct_links
        self.components = components
        self.ordered = ordered
        self.random_state = random_state

    def _fit_layer(self, X: Array, targets: Array, y: NDArray, groups: ArrayLike | None) -> Self:
        """Fit `targets` (rows, outputs). Inner folds are balanced on `y` (rows,)."""
        check_counts(hidden_units=self.hidden_units, components=self.components)
        check_activation(self.activation)
        if self.alpha is not None and not self.alpha > 0:
            raise InputError(f"alpha must be positive, not {self.alpha}.")
        rng = generator(self.random_state)
        inputs, scaling = _scale_and_project(X, self.components, rng)
        weights = 2 * rng.random((inputs.shape[1] + 1, self.hidden_units), np.float32) - 1
        hidden = self._hidden(inputs, weights)
        self.alpha_ = self.alpha or best_penalty(hidden, targets, self._folds(groups, y, rng))
        weights = self._tune(weights, inputs, targets, y, groups, rng)
        readout, intercept = ridge(self._hidden(inputs, weights), targets, self.alpha_)
        self.layer_ = RandomLayer(
            **scaling,
            weights=weights,
            activation=self.activation,
            readout=readout,
            intercept=intercept,
        )
        return self

    def _tune(
        self,
        weights: Array,
        inputs: Array,
        targets: Array,
        y: NDArray,
        groups: ArrayLike | None,
        rng: np.random.Generator,
    ) -> Array:
        """Return the hidden weights to use. Here they stay as they were drawn."""
        return weights

    def _folds(
        self, groups: ArrayLike | None, y: NDArray, rng: np.random.Generator, folds: int = FOLDS
    ) -> NDArray[np.intp]:
        return assign_folds(groups, y, folds=folds, ordered=self.ordered, rng=rng)

    def _hidden(self, inputs: Array, weights: Array) -> Array:
        return hidden_values(inputs, weights, self.activation, direct_links=self.direct_links)

    def _outputs(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self, "layer_")
        return self.layer_(validate_data(self, X, reset=False))


class RVFLNClassifier(ClassifierMixin, _RVFLN):
    """A random hidden layer with a ridge read-out (condition paper, section 2.3.1).

    It standardises its own inputs.

    Parameters
    ----------
    hidden_units : int
        Size of the random layer.
    activation : {"sigmoid", "hard-limit", "radial-basis", "sine"}
        Of that layer.
    alpha : float, optional
        The read-out's ridge penalty. By default it is chosen on held-out groups.
    direct_links : bool
        Let the read-out see the inputs too. The paper's equations do not.
    components : int or None
        A wider table is reduced to this many principal components. None keeps every feature,
        as the paper does.
    ordered : bool
        The rows are a time series: hold out the latest groups, not random ones.
    random_state : int or numpy.random.RandomState, optional
        Seeds everything that is random.

    Attributes
    ----------
    layer_ : RandomLayer
        The whole model. It gives one column of scores for each of `classes_`.
    classes_ : ndarray
        The classes, in the order of the probabilities.
    alpha_ : float
        The penalty that was used.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a table of (rows, features). Inner splits keep each of `groups` whole."""
        table, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return self._fit_layer(table, np.eye(len(self.classes_))[codes], codes, groups)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return scores, (rows, classes): near 1 for a row's class, but not probabilities.

        For two classes scikit-learn expects (rows,): the second class's lead over the first.
        """
        scores = self._outputs(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the highest-scoring class for each row."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


class RVFLNRegressor(RegressorMixin, _RVFLN):
    """`RVFLNClassifier` for a number. Its `layer_` gives one column, in the target's units."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a table of (rows, features). Inner splits keep each of `groups` whole."""
        table, values = validate_data(self, X, y, dtype=[np.float64, np.float32], y_numeric=True)
        values = values.astype(np.float64)
        return self._fit_layer(table, values[:, None], values, groups)

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return one estimate for each row."""
        return self._outputs(X)[:, 0]


def _scale_and_project(
    X: Array, components: int | None, rng: np.random.Generator
) -> tuple[Array, dict[str, Array]]:
    """Return the hidden layer's inputs, and the fields of `RandomLayer` that give them."""
    centre = X.mean(axis=0, dtype=np.float64)
    inputs = X - centre
    spread = np.sqrt(np.einsum("ij,ij->j", inputs, inputs) / len(X))
    varies = spread > 1e-12 * np.abs(centre)
    # Weights in [-1, 1] then drive each neuron with a spread near 1. Standardised alone,
    # thousands of features would turn every sigmoid into a step.
    gain = np.sqrt(3 / max(1, varies.sum())) / np.where(varies, spread, np.inf)
    reach = LIMIT * spread
    inputs.clip(-reach, reach, out=inputs)
    inputs *= gain
    projection = np.empty((X.shape[1], 0), np.float32)
    if components is not None and X.shape[1] > components:
        seed = rng.integers(2**31)
        axes = randomized_svd(inputs.astype(np.float32), components, n_iter=2, random_state=seed)[2]
        projection = np.ascontiguousarray(axes.T)
        inputs = inputs @ projection
    limits = {"lower": centre - reach, "upper": centre + reach}
    return inputs, limits | {"centre": centre, "gain": gain, "projection": projection}

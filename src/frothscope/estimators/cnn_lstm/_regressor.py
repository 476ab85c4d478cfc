"""The ash paper's CNN-LSTM as a scikit-learn regressor."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from frothscope.core import InputError, onnx_session, require
from frothscope.estimators._estimator import RandomState, check_counts, generator
from frothscope.estimators._windows import causal_windows
from frothscope.estimators.cnn_lstm._layers import Scaling, cnn_lstm_graph

if TYPE_CHECKING:
    from frothscope.estimators.cnn_lstm._training import Training

BATCH_SIZE = 128
#: Rows predicted at a time, which bounds the memory that a long table needs.
PIECE_ROWS = 1024


class WindowRegressor(RegressorMixin, BaseEstimator):
    """What the plain and the tuned CNN-LSTM share: their inputs, and predicting from a graph."""

    window: int
    graph_: bytes

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> NDArray[np.float64]:
        """Return one estimate for each row. `X` and `groups` are as in `fit`."""
        check_is_fitted(self, "graph_")
        windows = self._windows(X, groups, reset=False)
        session = onnx_session(self.graph_)
        pieces = np.split(windows, range(PIECE_ROWS, len(windows), PIECE_ROWS))
        return np.concatenate([session.run(None, {"windows": piece})[0] for piece in pieces])

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        check_counts(window=self.window)
        windows = self._windows(X, groups, reset=True)
        _, targets = check_X_y(windows[:, -1], y, y_numeric=True, estimator=self)
        return windows, targets.astype(np.float64)

    def _windows(self, X: ArrayLike, groups: ArrayLike | None, *, reset: bool) -> NDArray:
        array = check_array(X, dtype=np.float32, allow_nd=True, estimator=self, input_name="X")
        if array.ndim == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return causal_windows(array, groups, self.window)
        if array.shape[1:-1] != (self.window,):
            raise InputError(
                f"Expected windows of (rows, {self.window}, features), not shape {array.shape}."
            )
        validate_data(self, array[:, -1], reset=reset)
        return array


class CNNLSTMRegressor(WindowRegressor):
    """A convolution along the features, then two LSTM layers (ash paper, section 4.1).

    It scales its own inputs and target, trains in PyTorch and predicts through ONNX Runtime.

    Parameters
    ----------
    window : int
        Rows that each estimate sees: its own and those before it. The paper's model has 1.
    hidden_units : int
        Size of the second LSTM layer.
    learning_rate : float
        Adam's first rate, which falls 2,000-fold over the training.
    l2 : float
        Penalty on the weights.
    epochs, batch_size : int
        Passes over the rows, and the rows in each step.
    random_state : int or numpy.random.RandomState, optional
        Seeds everything that is random.

    Attributes
    ----------
    graph_ : bytes
        The whole model as ONNX. Its input "windows" is float32 (rows, window, features) in raw
        units; its output is float64 (rows,) in the target's units.
    """

    def __init__(
        self,
        *,
        window: int = 1,
        hidden_units: int = 70,
        learning_rate: float = 0.005,
        l2: float = 1e-6,
        epochs: int = 500,
        batch_size: int = BATCH_SIZE,
        random_state: RandomState = None,
    ) -> None:
        self.window = window
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.l2 = l2
        self.epochs = epochs
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (rows, features) or (rows, window, features)
            A table in time order, or ready-made windows.
        y : array-like of shape (rows,)
            Each row's target.
        groups : array-like of shape (rows,), optional
            A table's history restarts wherever this changes. Without it, it never does.
        """
        check_counts(hidden_units=self.hidden_units, epochs=self.epochs, batch_size=self.batch_size)
        if not (self.learning_rate > 0 and self.l2 >= 0):
            raise InputError(
                f"learning_rate must be positive and l2 not negative, "
                f"not {self.learning_rate} and {self.l2}."
            )
        windows, targets = self._training_rows(X, y, groups)
        self.graph_ = train_graph(
            windows,
            targets,
            hidden_units=self.hidden_units,
            learning_rate=self.learning_rate,
            l2=self.l2,
            steps=self.epochs * math.ceil(len(windows) / self.batch_size),
            batch_size=self.batch_size,
            seed=int(generator(self.random_state).integers(2**31)),
        )
        return self


def start_training(
    windows: NDArray[np.float32], y: NDArray[np.float64], **settings: Any
) -> tuple["Training", Scaling]:
    """Return an untrained network for raw rows, and the scaling under which it sees them."""
    require("torch", extra="train", purpose="Training a CNN-LSTM")
    from frothscope.estimators.cnn_lstm._training import Training

    scaling = Scaling.of(windows, y)
    return Training(scaling.inputs(windows), scaling.targets(y), **settings), scaling


def train_graph(
    windows: NDArray[np.float32], y: NDArray[np.float64], *, steps: int, **settings: Any
) -> bytes:
    """Train a network to the end, and return its graph."""
    training, scaling = start_training(windows, y, steps=steps, **settings)
    training.advance_to(steps)
    weights = training.weights()
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("The CNN-LSTM diverged. Lower its learning rate.")
    return cnn_lstm_graph(weights, scaling, window=windows.shape[1])

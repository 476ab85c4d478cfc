"""Whether a row's inputs agree with each other, as they did in training.

A dimmer lamp leaves every input within its range. But froth that dark always had smaller bubbles.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from frothscope.estimators import SplitRules, split
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._stored import Array, Stored
from frothscope.models._trust import quantity_of

_MOST_INPUTS, _MOST_ROWS = 400, 5_000
# Added to the correlations' diagonal: there are often more inputs than independent labels.
_SHRINKAGE = 0.02
# In held-out standard deviations. A few labels show only the near end of a long tail.
_LEAST_LIMIT, _TAIL = 4.5, 1.15


class JointRange(Stored):
    """Each input as a linear function of the others, and how far held-out rows strayed from it."""

    columns: Array
    centres: Array
    #: Turns centred inputs into each one's departure from what the others suggest.
    weights: Array
    limits: Array
    #: 1 where an input changes with the lamp.
    follows_lamp: Array

    @classmethod
    def of(
        cls,
        inputs: InputMatrix,
        names: Sequence[str],
        layout: SplitRules,
        follows_lamp: NDArray[np.bool_],
    ) -> "JointRange | None":
        """Learn from the complete rows; None if they are too few. A column of NaN is left out."""
        is_named = np.array([quantity_of(name) == name for name in names])
        columns = np.flatnonzero(is_named & inputs.by_columns(lambda b: np.isfinite(b).any(axis=0)))
        rows = np.flatnonzero(inputs.select(columns).by_rows(lambda b: np.isfinite(b).all(axis=1)))
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        if len(set(layout.groups[rows])) < 8:
            return None
        values = inputs.at(rows, columns)
        varies = values.std(axis=0) > 1e-9 * np.abs(values).max(axis=0)
        columns, values = columns[varies], values[:, varies]
        splits = split(layout.take(rows), folds=10, seed=0)
        if not (2 <= len(columns) <= _MOST_INPUTS and splits):
            return None
        scales = values.std(axis=0)
        strays = np.concatenate(
            [
                (values[test] - values[train].mean(axis=0)) @ _weights(values[train], scales)
                for train, test in splits
            ]
        )
        spreads = np.maximum(np.sqrt((strays**2).mean(axis=0)), _SHRINKAGE * scales)
        worst = np.abs(strays / spreads).max(axis=1)
        return cls(
            columns=columns,
            centres=values.mean(axis=0),
            weights=_weights(values, scales),
            limits=spreads * max(_LEAST_LIMIT, _TAIL * np.quantile(worst, 0.97)),
            follows_lamp=follows_lamp[columns].astype(np.int8),
        )

    def reasons(self, inputs: Floats, names: Sequence[str]) -> NDArray[np.object_]:
        """Return, per row, the input that least fits the others; "" if all fit, or one is empty."""
        values = inputs[:, self.columns]
        strays = (values - self.centres) @ self.weights
        excesses = np.fmax(np.abs(strays) / self.limits, 0)
        reasons = np.full(len(inputs), "", object)
        for row in np.flatnonzero(excesses.max(axis=1) > 1):
            i = excesses[row].argmax()
            reasons[row] = (
                f"{names[self.columns[i]]} is {values[row, i]:.4g}, but the other inputs suggest "
                f"{values[row, i] - strays[row, i]:.4g}"
                + "; check the lamp and the exposure"
                * bool(self.follows_lamp[i])
            )
        return reasons


def _weights(values: Floats, scales: Floats) -> Floats:
    """Return every input's ridge regression on the others at once, from one inverse."""
    scores = (values - values.mean(axis=0)) / scales
    inverse = np.linalg.inv(scores.T @ scores / len(scores) + _SHRINKAGE * np.eye(len(scales)))
    return inverse / np.diag(inverse) * scales / scales[:, None]

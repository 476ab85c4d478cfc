"""A straight line on one input: what a user would reach with a spreadsheet."""

import numpy as np

from frothscope.estimators import Indices
from frothscope.models._examples import Examples
from frothscope.models._predictors import Blend, Linear, Predictor, Standardiser
from frothscope.models._scores import mean_by


def fit_single_input(examples: Examples, columns: Indices) -> tuple[Predictor, int]:
    """Return the line on the one of `columns` that explains the labels best, and that column.

    For classes it is the linear discriminant, which picks the nearest class mean.
    """
    examples, fill = examples.filled()
    inputs = examples.inputs.select(columns).means_by(examples.labels)
    targets = mean_by(examples.labels, examples.targets)
    centres, scales = inputs.mean(axis=0), inputs.std(axis=0)
    scales[scales <= 1e-9 * np.abs(centres)] = np.inf
    covariances = ((inputs - centres) / scales).T @ targets / len(inputs)
    if examples.is_class:
        shares = np.maximum(targets.mean(axis=0), 1e-300)
        means = covariances / shares
        explained = means**2 @ shares
        best = explained.argmax()
        scatter = max(1 - explained[best], 1e-3)
        line = Linear(
            weights=means[[best]] / scatter,
            offset=np.log(shares) - means[best] ** 2 / (2 * scatter),
        )
    else:
        best = np.abs(covariances).argmax()
        line = Linear(weights=covariances[[best]], offset=targets.mean(axis=0))
    standardiser = Standardiser(
        columns=columns[[best]],
        centres=centres[[best]],
        scales=scales[[best]],
        pairs=np.empty((0, 2), np.intp),
        pair_weights=np.empty((0, 2)),
    )
    function = Blend(standardiser=standardiser, parts=(line,), shares=(1.0,))
    return Predictor(fill=fill, function=function), int(columns[best])

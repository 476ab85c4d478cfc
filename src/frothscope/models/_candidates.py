"""The candidates of `auto`. Each is least squares on a number or on one-hot classes.

A candidate yields one fitted function per setting of its small grid, always in the same order, so
that grouped validation can pick the setting. Leave-one-row-out shortcuts would leak between the
readings of one recording.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn import config_context
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path
from sklearn.tree import ExtraTreeRegressor

from frothscope import estimators
from frothscope.estimators import Indices
from frothscope.models._forest.forest import Forest
from frothscope.models._matrix import Floats
from frothscope.models._predictors import Kernel, Linear, Part, Rvfln, negative_squared_distances

_MAX_KERNEL_ROWS = 800
#: From this many rows on, a fit takes short cuts that cost it no accuracy.
LONG = 3_000
# A tree's most leaves, and its rows of a long table. More rows would only fill its leaves.
_NUMBER_TREE, _CLASS_TREE = (300, 1200), (2000, 2000)
#: Beyond this many inputs, they are descriptors rather than named quantities.
WIDE = 400


class LeastSquares:
    """Standardised inputs and targets, with the work that candidates share."""

    def __init__(self, inputs: Floats, targets: Floats, *, trees: int, seed: int) -> None:
        self.inputs, self.targets, self.trees, self.seed = inputs, targets, trees, seed
        self.input_mean, self.target_mean = inputs.mean(axis=0), targets.mean(axis=0)
        self.centred_inputs = inputs - self.input_mean
        self.centred_targets = targets - self.target_mean

    def linear(self, weights: Floats) -> Linear:
        return Linear(weights=weights, offset=self.target_mean - self.input_mean @ weights)

    @cached_property
    def forest(self) -> list[ExtraTreeRegressor]:
        """Scikit-learn's `ExtraTreesRegressor`, but each tree gets its own share of a long table.

        That class also spends longer on its checks than on a small tree.
        """
        rows, width = self.inputs.shape
        most_leaves, own_rows = _NUMBER_TREE if self.targets.shape[1] == 1 else _CLASS_TREE
        inputs = np.ascontiguousarray(self.inputs, np.float32)

        def grown(seed: int) -> ExtraTreeRegressor:
            own: slice | Indices = slice(None)
            if rows >= LONG:
                own = np.sort(np.random.default_rng(seed).choice(rows, own_rows, replace=False))
            targets = self.targets[own]
            tree = ExtraTreeRegressor(
                max_features="sqrt" if width > WIDE else 0.35,
                min_samples_leaf=max(1, len(targets) // most_leaves),
                random_state=seed,
            )
            return tree.fit(inputs[own], targets, check_input=False)

        seeds = np.random.RandomState(self.seed).randint(np.iinfo(np.int32).max, size=self.trees)
        with config_context(skip_parameter_validation=True):
            return list(map(grown, seeds))


def mean(problem: LeastSquares) -> Iterator[Part]:
    """The do-nothing candidate, toward which a blend shrinks when the inputs say little."""
    yield problem.linear(np.zeros((problem.inputs.shape[1], problem.targets.shape[1])))


def ridge(problem: LeastSquares) -> Iterator[Part]:
    left, singular, right = np.linalg.svd(problem.centred_inputs, full_matrices=False)
    projected = left.T @ problem.centred_targets
    # Not scaled by the rows: a setting chosen on a fold must suit the larger final fit too.
    for penalty in np.logspace(5, -2, 15):
        yield problem.linear(right.T @ (projected * (singular / (singular**2 + penalty))[:, None]))


def elastic_net(problem: LeastSquares) -> Iterator[Part]:
    """Sparse, for the common case of many quantities of which few matter."""
    spread = problem.centred_targets.std() or 1.0
    penalties = np.geomspace(5, 0.04, 8) / np.sqrt(len(problem.inputs))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        paths = [
            enet_path(
                problem.centred_inputs,
                target / spread,
                l1_ratio=0.7,
                alphas=penalties,
                max_iter=200,
                tol=1e-3,
            )[1]
            for target in problem.centred_targets.T
        ]
    for weights in np.transpose(paths):
        yield problem.linear(weights * spread)


def pls(problem: LeastSquares) -> Iterator[Part]:
    grid = (1, 2, 3, 5, 8)
    most = min(grid[-1], np.linalg.matrix_rank(problem.centred_inputs))
    if most == 0 or not problem.centred_targets.any():
        yield from [*mean(problem)] * len(grid)
        return
    with warnings.catch_warnings(action="ignore"):  # it warns once the target is wholly explained
        fitted = PLSRegression(most, scale=False).fit(problem.inputs, problem.targets)
    for count in grid:
        yield problem.linear(fitted.x_rotations_[:, :count] @ fitted.y_loadings_[:, :count].T)


def gaussian_process(problem: LeastSquares) -> Iterator[Part]:
    """Length scales follow the trees' importances, which is far cheaper than fitting each one."""
    importances = np.sum([tree.tree_.compute_feature_importances() for tree in problem.forest], 0)
    # A split that gains nothing can round to a little below zero.
    relevance = np.nan_to_num(importances / (importances.sum() or 1)).clip(0) ** 0.75 + 1e-12
    relevance /= np.linalg.norm(relevance)
    rows = np.linspace(0, len(problem.inputs) - 1, min(len(problem.inputs), _MAX_KERNEL_ROWS))
    inputs = problem.inputs[rows.astype(np.intp)] * relevance
    targets = problem.centred_targets[rows.astype(np.intp)]
    centred = inputs - problem.input_mean * relevance
    exponents, products = negative_squared_distances(inputs, inputs), centred @ centred.T
    for sharpness in (0.1, 0.35, 1.0):
        covariance = np.exp(sharpness * exponents) + products
        for noise in (3.0, 0.3, 0.03):
            system = covariance.copy()
            system.flat[:: len(system) + 1] += noise
            factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            duals = cho_solve(factor, targets, check_finite=False)
            yield Kernel(
                input_scales=relevance * np.sqrt(sharpness),
                centres=inputs * np.sqrt(sharpness),
                duals=duals,
                trend=problem.linear(relevance[:, None] * (centred.T @ duals)),
            )


def trees(problem: LeastSquares) -> Iterator[Part]:
    grown = [estimator.tree_ for estimator in problem.forest]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    children = np.concatenate(
        [
            np.c_[t.children_left, t.children_right] + root
            for t, root in zip(grown, roots, strict=True)
        ]
    )
    features = np.concatenate([tree.feature for tree in grown])
    leaves = np.flatnonzero(features < 0)
    children[leaves] = leaves[:, None]
    yield Forest(
        roots=roots.astype(np.int32),
        children=children.astype(np.int32),
        features=features.clip(0).astype(np.int32),
        thresholds=np.concatenate([tree.threshold for tree in grown]),
        values=np.concatenate([tree.value[:, :, 0] for tree in grown]),
    )


def rvfln(problem: LeastSquares) -> Iterator[Part]:
    outputs = problem.targets.shape[1]
    if outputs == 1:
        fitted = estimators.RVFLNRegressor(random_state=problem.seed)
        yield Rvfln.of(fitted.fit(problem.inputs, problem.targets[:, 0]).layer_, np.eye(1))
    else:
        classifier = estimators.RVFLNClassifier(random_state=problem.seed)
        classifier.fit(problem.inputs, problem.targets.argmax(axis=1))
        yield Rvfln.of(classifier.layer_, np.eye(outputs)[classifier.classes_])


CANDIDATES: dict[str, Callable[[LeastSquares], Iterator[Part]]] = {
    "mean": mean,
    "ridge": ridge,
    "elastic-net": elastic_net,
    "pls": pls,
    "gaussian-process": gaussian_process,
    "trees": trees,
    "rvfln": rvfln,
}

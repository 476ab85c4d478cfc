"""The RVFLN with its hidden weights tuned by a particle swarm."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from frothscope.core import InputError
from frothscope.estimators._budgets import PSO_BUDGETS
from frothscope.estimators._estimator import RandomState
from frothscope.estimators._folds import NEVER, group_codes
from frothscope.estimators.rvfln._estimators import COMPONENTS, RVFLNClassifier
from frothscope.estimators.rvfln._random_layer import Array
from frothscope.estimators.rvfln._ridge import held_out_errors
from frothscope.optimize import pso

SWARM_FOLDS = 3
#: A swarm that gains less than this share of its RMSE in `patience` iterations has stalled.
STALL = 0.01

_DEFAULT = PSO_BUDGETS["default"]


class PSORVFLNClassifier(RVFLNClassifier):
    """An RVFLN whose hidden weights a particle swarm tunes (condition paper, section 2.3.2).

    The swarm lowers the read-out's cross-validated RMSE. With thousands of weights it can lower
    that by luck, so a quarter of the groups is kept from it. Its weights are used only if they do
    clearly better on those groups; otherwise the model is the `RVFLNClassifier` of the same
    `random_state`. `PSO_BUDGETS` holds ready sets of arguments.

    Parameters
    ----------
    hidden_units, activation, alpha, direct_links, components, ordered, random_state
        As in `RVFLNClassifier`. With ``components=None`` a particle holds a weight for every
        feature and neuron, as in the paper.
    particles, iterations : int
        The size of the swarm, and the most steps that it takes.
    patience : int or None
        Stop once this many iterations have lowered the RMSE by under 1 %.

    Attributes
    ----------
    layer_, classes_, alpha_
        As in `RVFLNClassifier`.
    history_ : ndarray
        The swarm's best RMSE at the start and after each iteration. It flatters the model.
    tuned_ : bool
        Whether the swarm's weights are the ones in use.
    """

    def __init__(
        self,
        *,
        hidden_units: int = 400,
        activation: str = "sigmoid",
        alpha: float | None = None,
        direct_links: bool = False,
        components: int | None = COMPONENTS,
        particles: int = _DEFAULT["particles"],
        iterations: int = _DEFAULT["iterations"],
        patience: int | None = 15,
        ordered: bool = False,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            hidden_units=hidden_units,
            activation=activation,
            alpha=alpha,
            direct_links=direct_links,
            components=components,
            ordered=ordered,
            random_state=random_state,
        )
        self.particles = particles
        self.iterations = iterations
        self.patience = patience

    def _tune(
        self,
        weights: Array,
        inputs: Array,
        targets: Array,
        y: NDArray,
        groups: ArrayLike | None,
        rng: np.random.Generator,
    ) -> Array:
        codes = group_codes(groups, len(y))
        if codes.max() < 2:
            raise InputError(
                f"PSO needs at least 3 groups, not {codes.max() + 1} (n_samples={len(y)})."
            )
        check = self._folds(codes, y, rng, folds=1)
        seen = check == NEVER
        fold = self._folds(codes[seen], y[seen], rng, folds=SWARM_FOLDS)
        seen_inputs, seen_targets = inputs[seen].astype(np.float32), targets[seen]

        def fitness(particle: Array) -> float:
            hidden = self._hidden(seen_inputs, particle.reshape(weights.shape))
            errors = held_out_errors(hidden, seen_targets, fold, [self.alpha_])[0]
            return math.sqrt(errors[fold != NEVER].mean())

        found = pso(
            fitness,
            np.broadcast_to(np.array([-1, 1], np.float32), (weights.size, 2)),
            particles=self.particles,
            iterations=self.iterations,
            patience=self.patience,
            tolerance=STALL,
            seed=rng,
            start=weights.ravel(),
        )
        tuned = found.point.reshape(weights.shape)
        before, after = (
            held_out_errors(self._hidden(inputs, candidate), targets, check, [self.alpha_])[0]
            for candidate in (weights, tuned)
        )
        self.history_ = found.history
        self.tuned_ = _clearly_positive(np.bincount(codes, before - after)[np.unique(codes[~seen])])
        return tuned if self.tuned_ else weights


def _clearly_positive(gains: NDArray) -> bool:
    """Return whether the groups' gains pass a one-sided t-test at the 5 % level."""
    count = len(gains)
    if count < 2:
        return False
    return bool(gains.mean() > stdtrit(count - 1, 0.95) * gains.std(ddof=1) / math.sqrt(count))

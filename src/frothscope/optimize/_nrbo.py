"""The Newton-Raphson-based optimiser."""

import numpy as np
from numpy.typing import ArrayLike

from frothscope.core import InputError
from frothscope.optimize._problem import Bounds, Minimum, Objective, Problem, Seed, Vector, quotient

#: How often a step is followed by trap avoidance: the authors' "deciding factor".
TRAP_AVOIDANCE_RATE = 0.6


def nrbo(
    objective: Objective,
    bounds: Bounds,
    *,
    agents: int = 10,
    iterations: int = 8,
    seed: Seed = None,
    start: ArrayLike | None = None,
    two_draws: bool = False,
) -> Minimum:
    """Minimise a function over a box with the Newton-Raphson-based optimiser.

    Despite its name it uses no derivatives. It makes ``agents * (iterations + 1)`` evaluations;
    the defaults are the ash paper's 90.

    Parameters
    ----------
    objective : callable
        Takes a point of shape (axes,) and returns a number. NaN counts as infinite.
    bounds : sequence of Axis or of (low, high), or ndarray of shape (axes, 2)
        The range of each axis.
    agents, iterations : int
        The number of agents, and the steps that they take.
    seed : int or numpy.random.Generator, optional
        Seeds everything that is random.
    start : array-like of shape (axes,), optional
        A point to evaluate first. The result is then no worse than it.
    two_draws : bool
        Blend each step with two independent weights, as the authors' code does. The blend then
        no longer sums to one, and pulls every agent towards the middle of the box.

    References
    ----------
    Sowmya, Premkumar and Jangir (2024), doi:10.1016/j.engappai.2023.107532, as coded in their
    MATLAB File Exchange entry 158066.

    Examples
    --------
    >>> found = nrbo(lambda x: (x[0] - 3) ** 2, [(-10, 10)], iterations=50, seed=0)
    >>> found.point.round(2), found.evaluations
    (array([3.]), 510)
    """
    if agents < 2 or iterations < 0:
        raise InputError(
            f"NRBO needs at least 2 agents and 0 iterations, not {agents} and {iterations}."
        )
    rng = np.random.default_rng(seed)
    problem = Problem(objective, bounds)
    positions, values = problem.scatter(agents, rng, start)
    # As in the authors' code, the worst point stays that of the start.
    worst = positions[values.argmax()].copy()
    for iteration in range(1, iterations + 1):
        delta = (1 - 2 * iteration / iterations) ** 5
        for agent, x in enumerate(positions):
            best = problem.best
            p, q = rng.choice(agents, 2, replace=False)
            rho = rng.random() * (best - x) + rng.random() * (positions[p] - positions[q])
            step = rho - _search_rule(x, best, worst, rho, rng)
            x1, x2 = x + step, best + step
            x3 = x - delta * (x2 - x1)
            u = rng.random(problem.size)
            v = rng.random(problem.size) if two_draws else u
            trial = u * (u * x1 + (1 - v) * x2) + (1 - v) * x3
            if rng.random() < TRAP_AVOIDANCE_RATE:
                trial = _avoid_trap(trial, x, best, positions.mean(axis=0), delta, rng)
            trial = trial.clip(-1, 1)
            value = problem.evaluate(trial)
            if value < values[agent]:
                positions[agent], values[agent] = trial, value
        problem.end_iteration()
    return problem.minimum()


def _search_rule(
    x: Vector, best: Vector, worst: Vector, rho: Vector, rng: np.random.Generator
) -> Vector:
    """Return a Newton-like step, with positions standing in for values of the function."""
    dx = rng.random(x.size) * np.abs(best - x)
    first = quotient(rng.standard_normal() * (best - worst) * dx, 2 * (best + worst - 2 * x))
    middle = np.mean(2 * x - first + rho)
    r1, r2 = rng.random(2)
    above, below = r1 * (middle + r1 * dx), r2 * (middle - r2 * dx)
    return quotient(rng.standard_normal() * (above - below) * dx, 2 * (above + below - 2 * x))


def _avoid_trap(
    trial: Vector, x: Vector, best: Vector, mean: Vector, delta: float, rng: np.random.Generator
) -> Vector:
    theta1, theta2 = rng.uniform(-1, 1), rng.uniform(-0.5, 0.5)
    mu1, mu2 = (3 * rng.random(), rng.random()) if rng.random() < 0.5 else (1.0, 1.0)
    base = trial if mu1 < 0.5 else best
    return base + theta1 * (mu1 * best - mu2 * x) + theta2 * delta * (mu1 * mean - mu2 * x)

"""Particle swarm optimisation."""

import numpy as np
from numpy.typing import ArrayLike

from frothscope.core import InputError
from frothscope.optimize._problem import Bounds, Minimum, Objective, Problem, Seed

#: The condition paper's c1 and c2, and their customary partner: 1.49445 = 0.729 x 2.05.
PULL = 1.49445
INERTIA = 0.729
#: A fifth of the box in one step.
TOP_SPEED = 0.4


def pso(
    objective: Objective,
    bounds: Bounds,
    *,
    particles: int = 30,
    iterations: int = 300,
    seed: Seed = None,
    start: ArrayLike | None = None,
    patience: int | None = None,
    tolerance: float = 1e-3,
) -> Minimum:
    """Minimise a function over a box with a particle swarm (condition paper, equation 3).

    It makes at most ``particles * (iterations + 1)`` evaluations; the defaults are the paper's.

    Parameters
    ----------
    objective : callable
        Takes a point of shape (axes,) and returns a number. NaN counts as infinite.
    bounds : sequence of Axis or of (low, high), or ndarray of shape (axes, 2)
        With a float32 array the swarm is float32 too, which halves its memory.
    particles, iterations : int
        The size of the swarm, and the most steps that it takes.
    seed : int or numpy.random.Generator, optional
        Seeds everything that is random.
    start : array-like of shape (axes,), optional
        A point to evaluate first. The result is then no worse than it.
    patience : int, optional
        Stop once this many iterations together have lowered the best value by no more than the
        fraction `tolerance`.
    tolerance : float
        See `patience`.

    Examples
    --------
    >>> pso(lambda x: (x[0] - 3) ** 2, [(-10, 10)], iterations=50, seed=0).point.round(2)
    array([3.])
    """
    if particles < 1 or iterations < 0:
        raise InputError(
            f"PSO needs at least 1 particle and 0 iterations, not {particles} and {iterations}."
        )
    if patience is not None and patience < 1:
        raise InputError(f"patience must be at least 1, not {patience}.")
    rng = np.random.default_rng(seed)
    problem = Problem(objective, bounds)
    positions, own_values = problem.scatter(particles, rng, start)
    own_best = positions.copy()
    velocities = TOP_SPEED * problem.uniform(particles, rng)
    for iteration in range(1, iterations + 1):
        # One particle at a time, so that a large one stays in the cache.
        for particle, (x, velocity) in enumerate(zip(positions, velocities, strict=True)):
            pulls = rng.random((2, problem.size), problem.dtype)
            pulls[0] *= own_best[particle] - x
            pulls[1] *= problem.best - x
            velocity *= INERTIA
            velocity += PULL * (pulls[0] + pulls[1])
            velocity.clip(-TOP_SPEED, TOP_SPEED, out=velocity)
            np.clip(x + velocity, -1, 1, out=x)
            value = problem.evaluate(x)
            if value < own_values[particle]:
                own_best[particle], own_values[particle] = x, value
        problem.end_iteration()
        if patience is not None and iteration >= patience:
            before, now = problem.history[-1 - patience], problem.history[-1]
            if before - now <= tolerance * abs(now):
                break
    return problem.minimum()

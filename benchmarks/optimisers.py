"""Compare NRBO and PSO with random search and pymoo's NRBO, on shifted test functions.

    python benchmarks/optimisers.py

Prints the median of the lowest value found; the true minimum is 0, and every method gets the same
number of evaluations. Each run moves the minimum to a random place, because NRBO is drawn to the
middle of the box, where test functions usually keep it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from pymoo.algorithms.soo.nonconvex.nrbo import NRBO
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from frothscope.optimize import nrbo, pso

Function = Callable[[np.ndarray], float]

#: Each function, and the half-width of its customary box.
FUNCTIONS: dict[str, tuple[Function, float]] = {
    "sphere": (lambda x: x @ x, 100),
    "Rosenbrock": (lambda x: np.sum(100 * (x[1:] - x[:-1] * (x[:-1] + 2)) ** 2 + x[:-1] ** 2), 30),
    "Rastrigin": (lambda x: np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)), 5.12),
}
#: Axes, agents, iterations and runs. The first is the ash paper's search, which varies widely.
SIZES = ((3, 10, 8, 200), (10, 20, 100, 7))


def our_nrbo(
    f: Function, box: np.ndarray, agents: int, iterations: int, seed: int, two_draws: bool = False
) -> float:
    return nrbo(f, box, agents=agents, iterations=iterations, seed=seed, two_draws=two_draws).value


def our_pso(f: Function, box: np.ndarray, agents: int, iterations: int, seed: int) -> float:
    return pso(f, box, particles=agents, iterations=iterations, seed=seed).value


def pymoo_nrbo(f: Function, box: np.ndarray, agents: int, iterations: int, seed: int) -> float:
    problem = FunctionalProblem(len(box), f, xl=box[:, 0], xu=box[:, 1])
    return minimize(problem, NRBO(pop_size=agents, max_iteration=iterations + 1), seed=seed).F[0]


def random_search(f: Function, box: np.ndarray, agents: int, iterations: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    return min(map(f, rng.uniform(*box.T, (agents * (iterations + 1), len(box)))))


METHODS = {
    "NRBO": our_nrbo,
    "NRBO, two draws": partial(our_nrbo, two_draws=True),
    "pymoo's NRBO": pymoo_nrbo,
    "PSO": our_pso,
    "random search": random_search,
}


def shifted(f: Function, shift: np.ndarray) -> Function:
    return lambda x: f(x - shift)


def main() -> None:
    print("| function | axes | evaluations |", " | ".join(METHODS), "|")
    print("|---" * (3 + len(METHODS)) + "|")
    rng = np.random.default_rng(1_000)
    for axes, agents, iterations, runs in SIZES:
        for name, (f, reach) in FUNCTIONS.items():
            box = np.tile([-reach, reach], (axes, 1))
            tasks = [shifted(f, shift) for shift in rng.uniform(-0.8, 0.8, (runs, axes)) * reach]
            medians = [
                np.median([method(t, box, agents, iterations, i) for i, t in enumerate(tasks)])
                for method in METHODS.values()
            ]
            cells = " | ".join(f"{median:.3g}" for median in medians)
            print(f"| {name} | {axes} | {agents * (iterations + 1)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.algorithms.soo.nonconvex.nrbo import NRBO
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from frothscope.core import InputError
from frothscope.optimize import Axis, nrbo, pso

MINIMISERS = {
    "nrbo": partial(nrbo, agents=10),
    "two-draws": partial(nrbo, agents=10, two_draws=True),
    "pso": partial(pso, particles=10),
}
each_minimiser = pytest.mark.parametrize("minimise", MINIMISERS.values(), ids=MINIMISERS)


def shifted_sphere(seed, axes):
    shift = np.random.default_rng([seed, 7]).uniform(-80, 80, axes)
    return lambda x: np.sum((x - shift) ** 2)


class Recorder:
    def __init__(self, function):
        self.function, self.points, self.values = function, [], []

    def __call__(self, point):
        self.points.append(point)
        self.values.append(self.function(point))
        return self.values[-1]


@each_minimiser
@given(seed=st.integers(0, 10**6), iterations=st.integers(0, 4))
def test_result_is_the_best_of_what_was_evaluated(minimise, seed, iterations):
    f = Recorder(lambda x: np.sin(x).sum())
    bounds = [(-3, 7), Axis(1e-6, 0.1, log=True), Axis(4.5, 9, integer=True), (2, 2)]
    found = minimise(f, bounds, iterations=iterations, seed=seed)
    points = np.array(f.points)
    assert found.evaluations == len(points) == 10 * (iterations + 1)
    assert found.value == min(f.values)
    assert np.array_equal(found.point, points[np.argmin(f.values)])
    assert np.array_equal(found.history, np.minimum.accumulate(f.values)[9::10])
    assert (points >= [-3, 1e-6, 5, 2]).all() and (points <= [7, 0.1, 9, 2]).all()
    assert np.array_equal(points[:, 2], points[:, 2].round())


@each_minimiser
def test_a_seed_repeats_a_search(minimise):
    a, b, other = (
        minimise(shifted_sphere(0, 3), [(-100, 100)] * 3, iterations=5, seed=seed).point
        for seed in (1, 1, 2)
    )
    assert np.array_equal(a, b) and not np.array_equal(a, other)


def test_decades_and_whole_numbers_get_equal_room():
    f = Recorder(np.sum)
    bounds = [Axis(1e-4, 1, log=True), Axis(1, 4, integer=True)]
    nrbo(f, bounds, agents=4000, iterations=0, seed=0)
    rates, counts = np.transpose(f.points)
    assert np.histogram(np.log10(rates), 4, (-4, 0))[0] == pytest.approx([1000] * 4, rel=0.1)
    assert np.bincount(counts.astype(int))[1:] == pytest.approx([1000] * 4, rel=0.1)


@each_minimiser
def test_beats_random_search_on_shifted_functions_at_the_papers_budget(minimise):
    ours, blind = [], []
    for seed in range(30):
        f = shifted_sphere(seed, 3)
        ours.append(minimise(f, [(-100, 100)] * 3, iterations=8, seed=seed).value)
        blind.append(min(map(f, np.random.default_rng(seed).uniform(-100, 100, (90, 3)))))
    assert np.median(ours) < np.median(blind) / 3


def test_nrbo_is_no_worse_than_pymoos():
    for seed in range(3):
        f = shifted_sphere(seed, 10)
        problem = FunctionalProblem(10, f, xl=-100, xu=100)
        peer = minimize(problem, NRBO(pop_size=15, max_iteration=41), seed=seed)
        ours = nrbo(f, [(-100, 100)] * 10, agents=15, iterations=40, seed=seed)
        assert ours.evaluations == peer.algorithm.evaluator.n_eval
        assert ours.value <= peer.F[0]


def test_two_draws_find_a_centred_minimum_but_miss_a_shifted_one():
    search = partial(nrbo, bounds=[(-100, 100)] * 10, agents=20, iterations=100, seed=0)
    assert search(lambda x: x @ x, two_draws=True).value < 1e-20
    f = shifted_sphere(0, 10)
    assert 10 * search(f).value < search(f, two_draws=True).value


@pytest.mark.parametrize("name", ["nrbo", "pso"])
def test_converges_on_mixed_axes(name):
    def f(x):
        return (np.log10(x[0]) + 3.3) ** 2 + (x[1] - 71) ** 2 / 1e3 + (x[2] + 4) ** 2

    bounds = [Axis(1e-6, 0.1, log=True), Axis(5, 100, integer=True), (-5, 5)]
    found = MINIMISERS[name](f, bounds, iterations=150, seed=0)
    assert found.point == pytest.approx([10**-3.3, 71, -4], rel=0.01)


@each_minimiser
def test_start_is_evaluated_first(minimise):
    f = Recorder(np.sum)
    bounds = [Axis(1e-4, 0.1, log=True), Axis(5, 100, integer=True), (3, 3)]
    minimise(f, bounds, iterations=0, start=[0.005, 70, 3])
    assert f.points[0] == pytest.approx([0.005, 70, 3])


@each_minimiser
def test_nan_never_wins(minimise):
    found = minimise(lambda x: x[0] if x[0] > 0 else np.nan, [(-1, 1)], iterations=10, seed=0)
    assert 0 < found.value < 0.2
    assert minimise(lambda x: np.nan, [(-1, 1)], iterations=2).value == np.inf


def test_pso_stops_on_a_stall_and_only_then():
    assert pso(lambda x: 1.0, [(0, 1)], particles=3, patience=4).evaluations == 3 * 5
    falling = iter(0.9 ** np.arange(100))
    found = pso(lambda x: next(falling), [(0, 1)], particles=3, iterations=20, patience=4)
    assert len(found.history) == 21


def test_a_float32_box_keeps_the_swarm_in_float32():
    f = Recorder(np.sum)
    pso(f, np.array([[-1, 1]] * 5, np.float32), particles=2, iterations=2)
    assert {point.dtype for point in f.points} == {np.dtype(np.float32)}


@each_minimiser
@pytest.mark.parametrize(
    ("bounds", "options", "words"),
    [
        ([], {}, "one .low, high. pair"),
        ([(1, 0)], {}, "low then high"),
        ([(0, np.inf)], {}, "finite"),
        ([Axis(0.2, 0.8, integer=True)], {}, "a value between"),
        ([Axis(0, 1, log=True)], {}, "positive"),
        ([(0, 1)], {"start": [2]}, "within the bounds"),
        ([(0, 1)], {"iterations": -1}, "at least"),
    ],
)
def test_bad_arguments_are_named(minimise, bounds, options, words):
    with pytest.raises(InputError, match=words):
        minimise(np.sum, bounds, **options)

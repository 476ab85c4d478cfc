import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge

from frothscope.models import Assays, Calibration, History, InputMatrix
from frothscope.models._candidates import CANDIDATES, LeastSquares
from frothscope.models._forest.forest import Forest

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(60, 9)), rng.normal(size=(20, 9))
Y = X[:, :2] ** 2 + X[:, 2:4] + rng.normal(0, 0.1, (60, 2))


def fitted(name):
    problem = LeastSquares(X, Y, trees=10, seed=0)
    return problem, list(CANDIDATES[name](problem))


def test_stored_trees_predict_as_scikit_learn_does():
    [forest] = fitted("trees")[1]
    oracle = ExtraTreesRegressor(10, max_features=0.35, random_state=0).fit(X, Y)
    for rows in (NEW, NEW[:1], X):
        np.testing.assert_allclose(forest(rows), oracle.predict(rows), atol=1e-12)


def test_trees_that_each_see_a_share_of_a_long_table_estimate_as_well():
    draw = np.random.default_rng(3)
    known, unseen = draw.normal(size=(2, 6000, 6))
    truths = [np.sin(2 * x[:, :1]) + x[:, 1:2] * x[:, 2:3] for x in (known, unseen)]
    labels = truths[0] + draw.normal(0, 0.3, truths[0].shape)
    [forest] = CANDIDATES["trees"](LeastSquares(known, labels, trees=40, seed=0))
    whole = ExtraTreesRegressor(40, max_features=0.35, min_samples_leaf=20, random_state=0)
    oracle = whole.fit(known, labels[:, 0]).predict(unseen)[:, None]
    assert np.std(forest(unseen) - truths[1]) < 1.05 * np.std(oracle - truths[1])


@pytest.mark.parametrize("field", ["roots", "children", "features"])
@pytest.mark.parametrize("index", [-1, 10**6])
def test_a_tree_that_points_outside_its_arrays_is_refused(field, index):
    arrays = dict(fitted("trees")[1][0])
    arrays[field].flat[0] = index
    with pytest.raises(ValueError, match="a tree"):
        Forest(**arrays)(NEW)


def test_ridge_and_pls_paths_match_separate_fits():
    np.testing.assert_allclose(fitted("ridge")[1][6](NEW), Ridge(100).fit(X, Y).predict(NEW))
    np.testing.assert_allclose(
        fitted("pls")[1][1](NEW), PLSRegression(2, scale=False).fit(X, Y).predict(NEW)
    )


def test_the_kernel_is_a_gaussian_process_mean():
    process = fitted("gaussian-process")[1][-1]  # sharpness 1, noise 0.03
    kernel = kernels.RBF(np.sqrt(0.5)) + kernels.DotProduct(0, "fixed")
    oracle = GaussianProcessRegressor(kernel, alpha=0.03, optimizer=None)
    oracle.fit((X - X.mean(0)) * process.input_scales, Y - Y.mean(0))
    expected = oracle.predict((NEW - X.mean(0)) * process.input_scales) + Y.mean(0)
    np.testing.assert_allclose(process(NEW), expected, atol=1e-8)


@pytest.mark.parametrize("count", [5, 25, 200])
def test_intervals_cover_nine_in_ten(count):
    draws = np.random.default_rng(count).normal(size=(300, count + 50))
    covered = [
        np.abs(d[count:]) <= Calibration.of_number(d[:count], np.arange(count)).margins[0]
        for d in draws
    ]
    assert 0.88 < np.mean(covered) < 0.94


def test_probabilities_match_how_often_they_come_true():
    draw = np.random.default_rng(1)
    truth = np.eye(3)[draw.integers(0, 3, 4000)]
    scores = truth + draw.normal(0, 0.6, truth.shape)
    chances = Calibration.of_classes(scores, truth, np.arange(4000)).probabilities(scores)
    for low in (0.1, 0.4, 0.7):
        band = (chances > low) & (chances < low + 0.2)
        assert truth[band].mean() == pytest.approx(chances[band].mean(), abs=0.04)


def test_history_waits_for_an_assay_and_restarts_after_a_gap():
    history = History(period_s=10, assay_delay_s=20)
    assays = Assays(np.array([0.0, 10, 500]), np.array([1.0, 3, 9]))
    past = history.past_assays(np.array([19.0, 20, 30, 400, 520]), assays)
    np.testing.assert_array_equal(past.last, [np.nan, 1, 3, np.nan, 9])
    assert past.level[-1] == 9
    times_s = np.array([0.0, 10, 500])
    inputs, eras = InputMatrix.of(np.c_[[1.0, 4, 9]]), np.zeros(3, int)
    steps = history.steps(inputs, times_s, history.before_s(times_s), eras, np.ones(3, bool))
    assert steps.array()[:, 0].tolist() == [0, 3, 0]


def test_inputs_worked_out_in_blocks_are_those_of_the_whole_array():
    draw = np.random.default_rng(2)
    values = np.where(draw.random((90_000, 7)) < 0.1, np.nan, draw.normal(size=(90_000, 7)))
    values[:, 3] = np.nan
    parts = InputMatrix.of_columns(list(values.T[:4]), len(values)), InputMatrix.of(values[:, 4:])
    rows, columns = draw.integers(len(values), size=85_000), draw.permutation(7)
    matrix = InputMatrix.beside(parts).take(rows).select(columns)
    frame, keys = pd.DataFrame(values[rows][:, columns]), draw.integers(300, size=len(rows))
    np.testing.assert_array_equal(matrix.by_rows(np.negative), -frame)
    np.testing.assert_array_equal(matrix.medians, medians := frame.median().fillna(0))
    np.testing.assert_allclose(
        matrix.filled(matrix.medians).means_by(keys), frame.fillna(medians).groupby(keys).mean()
    )

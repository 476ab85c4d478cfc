import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from frothscope.core import InputError
from frothscope.estimators import PSORVFLNClassifier, RandomLayer, RVFLNClassifier, RVFLNRegressor
from frothscope.estimators.rvfln._ridge import held_out_errors

FORMULAS = {
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "hard-limit": lambda z: np.where(z >= 0, 1.0, 0.0),
    "radial-basis": lambda z: np.exp(-(z**2)),
    "sine": np.sin,
}


def class_clouds(rows, features, *, separation, seed, classes=3):
    y = np.arange(rows) % classes
    centres = np.random.default_rng(99).normal(0, separation, (classes, features))
    return centres[y] + np.random.default_rng(seed).normal(size=(rows, features)), y


@pytest.mark.parametrize("activation", FORMULAS)
@pytest.mark.parametrize("direct_links", [False, True])
@pytest.mark.parametrize("rows", [12, 60])
def test_scores_follow_the_papers_equations(activation, direct_links, rows):
    X, y = class_clouds(rows, 5, separation=1, seed=0)
    model = RVFLNClassifier(
        hidden_units=20, activation=activation, alpha=0.1, direct_links=direct_links
    ).fit(X * 30 + 7, y)
    inputs = (X - X.mean(0)) / X.std(0) * np.sqrt(3 / 5)
    hidden = FORMULAS[activation](np.c_[inputs, np.ones(rows)] @ model.layer_.weights)
    hidden = np.c_[hidden, inputs] if direct_links else hidden
    expected = Ridge(0.1).fit(hidden, np.eye(3)[y]).predict(hidden)
    assert model.decision_function(X * 30 + 7) == pytest.approx(expected, abs=1e-8)


@given(rows=st.integers(6, 30), width=st.integers(1, 40), seed=st.integers(0, 99))
def test_held_out_errors_match_refitting(rows, width, seed):
    rng = np.random.default_rng(seed)
    columns, targets = rng.normal(3, 1, (rows, width)), rng.normal(5, 1, (rows, 2))
    fold = rng.permutation(np.arange(rows) % 4 - 1)
    expected = np.zeros((2, rows))
    for errors, alpha in zip(expected, (1e-3, 10), strict=True):
        for out in (fold == 0, fold == 1, fold == 2):
            fitted = Ridge(alpha).fit(columns[~out], targets[~out])
            errors[out] = np.mean((fitted.predict(columns[out]) - targets[out]) ** 2, axis=1)
    assert held_out_errors(columns, targets, fold, [1e-3, 10]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("classes", "components"), [(2, None), (3, 4)])
def test_layer_survives_storage_without_pickle(classes, components, tmp_path):
    X, y = class_clouds(30, 9, separation=1, seed=0, classes=classes)
    names = np.array(["low", "high", "medium"])[y]
    model = RVFLNClassifier(hidden_units=15, components=components).fit(X, names)
    np.savez(tmp_path / "layer.npz", allow_pickle=False, **dataclasses.asdict(model.layer_))
    with np.load(tmp_path / "layer.npz") as stored:
        layer = RandomLayer(**dict(stored) | {"activation": str(stored["activation"])})
    assert layer(X).shape == (30, classes)
    assert np.array_equal(layer(X), model.layer_(X))
    assert np.array_equal(model.classes_[layer(X).argmax(axis=1)], model.predict(X))
    with pytest.raises(InputError, match=r"\(rows, 9\)"):
        layer(X[:, :1])
    X[0, 0], X[1, 4] = np.nan, np.inf
    assert np.isnan(layer(X)[:2]).all() and np.isfinite(layer(X)[2:]).all()


def test_far_fewer_rows_than_neurons_or_features():
    model = RVFLNClassifier(random_state=0).fit(*class_clouds(48, 2000, separation=0.2, seed=0))
    assert model.score(*class_clouds(300, 2000, separation=0.2, seed=1)) > 0.97


def test_a_feature_that_wakes_up_does_not_swamp_the_rest():
    X, y = class_clouds(260, 100, separation=0.7, seed=0)
    X[:, :2] = 0
    X[0, 0] = 1e-9
    model = RVFLNClassifier(random_state=0).fit(X[:60], y[:60])
    X[:, :2] = 1
    assert model.score(X[60:], y[60:]) > 0.97


def test_regressor_learns_a_curve_in_any_units():
    X = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    y = 1e9 + np.sin(X[:, 0]) * X[:, 1]
    X = X * [1e-6, 1] + [0, 1e6]
    model = RVFLNRegressor(hidden_units=100, random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.99


def test_penalty_is_not_fooled_by_repeated_rows_of_a_group():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 6)
    X, y = rng.normal(size=(20, 8))[groups], rng.normal(size=20)[groups]
    model = RVFLNRegressor(hidden_units=50, random_state=0)
    assert model.fit(X, y).score(X, y) > 0.99
    assert model.fit(X, y, groups).score(X, y) < 0.5


@pytest.mark.parametrize("components", [None, 12])
def test_pso_improves_a_layer_that_is_too_small(components):
    train, test = (class_clouds(600, 20, separation=0.6, seed=s, classes=4) for s in (0, 1))
    settings = {"hidden_units": 4, "components": components, "random_state": 0}
    tuned = PSORVFLNClassifier(particles=10, iterations=25, **settings).fit(*train)
    assert tuned.tuned_ and (np.diff(tuned.history_) <= 0).all()
    assert tuned.score(*test) > RVFLNClassifier(**settings).fit(*train).score(*test) + 0.1


def test_with_few_rows_pso_does_no_harm():
    unseen = class_clouds(600, 200, separation=0.25, seed=99)
    gains = []
    for seed in range(8):
        X, y = class_clouds(36, 200, separation=0.25, seed=seed)
        model = PSORVFLNClassifier(particles=5, iterations=10, random_state=seed).fit(X, y)
        plain = RVFLNClassifier(random_state=seed).fit(X, y)
        assert model.history_[-1] < model.history_[0]
        assert np.array_equal(model.layer_(X), plain.layer_(X)) != model.tuned_
        gains.append(model.score(*unseen) - plain.score(*unseen))
    assert np.median(gains) == 0 and np.mean(gains) > -0.01


def test_pso_on_a_time_series_never_sees_the_latest_groups():
    X, y = class_clouds(80, 6, separation=1, seed=0)
    model = PSORVFLNClassifier(
        hidden_units=8, alpha=0.1, particles=4, iterations=3, ordered=True, random_state=0
    )
    history = model.fit(X, y, np.arange(80) // 4).history_
    y[60:] = (y[60:] + 1) % 3
    assert np.array_equal(model.fit(X, y, np.arange(80) // 4).history_, history)

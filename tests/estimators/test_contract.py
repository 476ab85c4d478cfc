import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from frothscope import estimators
from frothscope.core import InputError, MissingExtraError

TINY_ESTIMATORS = [
    estimators.CNNLSTMRegressor(hidden_units=16, learning_rate=0.02, epochs=15),
    estimators.NRBOCNNLSTMRegressor(agents=2, iterations=0, epochs=15, folds=1),
    estimators.RVFLNClassifier(hidden_units=20),
    estimators.RVFLNRegressor(hidden_units=20),
    estimators.PSORVFLNClassifier(hidden_units=20, particles=2, iterations=1),
]
each_estimator = pytest.mark.parametrize("tiny", TINY_ESTIMATORS, ids=lambda e: type(e).__name__)


def small_table():
    return np.random.default_rng(0).normal(size=(24, 5)), np.arange(24) % 3


@parametrize_with_checks(TINY_ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
def test_random_state_alone_decides_the_model(tiny):
    X, y = small_table()
    torch_state, threads = torch.get_rng_state(), torch.get_num_threads()
    models = [clone(tiny).set_params(random_state=seed).fit(X, y) for seed in (3, 3, 4)]
    a, b, other = (getattr(model, "decision_function", model.predict)(X) for model in models)
    assert np.array_equal(a, b) and not np.array_equal(a, other)
    assert torch.equal(torch.get_rng_state(), torch_state)
    assert torch.get_num_threads() == threads


@each_estimator
def test_groups_of_the_wrong_length_are_refused(tiny):
    with pytest.raises(InputError, match="each of 24 rows"):
        clone(tiny).fit(*small_table(), groups=[1, 2, 3])


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (estimators.CNNLSTMRegressor(window=0), "window"),
        (estimators.CNNLSTMRegressor(epochs=2.5), "epochs"),
        (estimators.CNNLSTMRegressor(learning_rate=0), "learning_rate"),
        (estimators.CNNLSTMRegressor(learning_rate=1e38, epochs=5), "diverged"),
        (estimators.NRBOCNNLSTMRegressor(agents=1), "2 agents"),
        (estimators.NRBOCNNLSTMRegressor(folds=0), "folds"),
        (estimators.RVFLNClassifier(activation="relu"), "sigmoid, hard-limit"),
        (estimators.RVFLNClassifier(alpha=0), "alpha"),
        (estimators.RVFLNRegressor(hidden_units=0), "hidden_units"),
        (estimators.PSORVFLNClassifier(particles=0), "1 particle"),
    ],
)
def test_bad_settings_are_named(estimator, words):
    with pytest.raises(InputError, match=words):
        estimator.fit(*small_table())


@pytest.mark.parametrize(
    ("estimator", "budgets"),
    [
        (estimators.NRBOCNNLSTMRegressor, estimators.NRBO_BUDGETS),
        (estimators.PSORVFLNClassifier, estimators.PSO_BUDGETS),
    ],
)
def test_budgets_are_constructor_arguments(estimator, budgets):
    settings = {name: estimator(**budget).get_params() for name, budget in budgets.items()}
    assert list(settings) == ["quick", "default", "paper"]
    assert settings["default"] == estimator().get_params()


def test_without_torch_a_model_predicts_and_training_names_the_extra(monkeypatch):
    X, y = small_table()
    model = estimators.CNNLSTMRegressor(epochs=1).fit(X, y)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert model.predict(X).shape == (24,)
    with pytest.raises(MissingExtraError, match=r"\[train\]"):
        model.fit(X, y)


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys
from frothscope.estimators import RandomLayer, causal_windows
assert "sklearn" not in sys.modules
from frothscope.estimators import *
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

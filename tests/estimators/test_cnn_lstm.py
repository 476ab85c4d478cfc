import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score
from torch import nn

from frothscope.core import InputError, onnx_session
from frothscope.estimators import (
    NRBO_BUDGETS,
    CNNLSTMRegressor,
    NRBOCNNLSTMRegressor,
    causal_windows,
)
from frothscope.estimators.cnn_lstm import _search
from frothscope.estimators.cnn_lstm._layers import LIFT, cnn_lstm_graph
from frothscope.estimators.cnn_lstm._regressor import start_training
from frothscope.optimize import Minimum


def dosing_tests(tests, seed, rows=4):
    """Return features that follow two doses, the ash that does too, and each row's test."""
    rng = np.random.default_rng(seed)
    doses = rng.uniform(-1, 1, (tests, 2))
    groups = np.repeat(np.arange(tests), rows)
    X = doses[groups] @ np.random.default_rng(99).normal(size=(2, 14))
    ash = 8 + doses @ [0.6, 0.4] + rng.normal(0, 0.04, tests)
    return X + rng.normal(0, 0.1, X.shape), ash[groups], groups


class StockNetwork(nn.Module):
    """The same network in stock layers. Weights that ours leaves out keep random values."""

    def __init__(self, weights, features):
        super().__init__()
        given = {name: torch.tensor(array) for name, array in weights.items()}
        self.convolution = nn.Conv1d(1, 32, 4)
        self.convolution.load_state_dict(
            {"weight": given["kernels"][:, None], "bias": given["kernel_bias"] + LIFT}
        )
        self.pool = nn.AvgPool1d(min(4, features), stride=1)
        self.layers = nn.ModuleList()
        for name, units in (("first", 128), ("second", len(given["output"]))):
            layer = nn.LSTM(given[f"{name}_input"].shape[1], units, batch_first=True)
            layer.bias_hh_l0.requires_grad_(False).zero_()
            stock = {"input": "weight_ih_l0", "bias": "bias_ih_l0", "recurrent": "weight_hh_l0"}
            for part, stock_name in stock.items():
                ours = given[f"{name}_{part}"].split(units) if f"{name}_{part}" in given else ()
                for rows, gate in zip(ours, (0, 3, 2, 1), strict=False):
                    getattr(layer, stock_name).data[gate * units : (gate + 1) * units] = rows
            self.layers.append(layer)
        self.output = nn.Linear(len(given["output"]), 1)
        self.output.load_state_dict({"weight": given["output"][None], "bias": given["output_bias"]})

    def forward(self, windows):
        signals = nn.functional.pad(windows.flatten(0, 1), (1, 2))[:, None]
        maps = self.pool(self.convolution(signals).relu()) - LIFT
        sequence = maps.transpose(1, 2).reshape(*windows.shape[:2], -1)
        for layer in self.layers:
            sequence = layer(sequence)[0]
        return self.output(sequence[:, -1])[:, 0]


def small_training(window, features, **settings):
    rng = np.random.default_rng(features)
    windows = rng.normal(50, 9, (12, window, features)).astype(np.float32)
    y = rng.normal(8, 2, 12)
    usual = {"hidden_units": 7, "learning_rate": 0.01, "l2": 0, "steps": 6, "batch_size": 12}
    return windows, y, *start_training(windows, y, seed=0, **usual | settings)


@given(runs=st.lists(st.sampled_from("ab"), min_size=1, max_size=12), window=st.integers(1, 5))
def test_windows_match_a_plain_loop(runs, window):
    X = np.arange(2 * len(runs)).reshape(-1, 2)
    expected = []
    for row, run in enumerate(runs):
        if row == 0 or run != runs[row - 1]:
            history = [X[row]] * window
        history = [*history[1:], X[row]]
        expected.append(history)
    assert np.array_equal(causal_windows(X, runs, window), expected)


@pytest.mark.parametrize(("window", "features"), [(1, 14), (1, 1), (3, 14), (2, 3), (2, 4)])
def test_graph_equals_the_training_network_and_stock_layers(window, features):
    windows, _, training, scaling = small_training(window, features)
    training.advance_to(6)
    windows[0] += 60  # far enough out for the ReLU to cut
    weights, inputs = training.weights(), scaling.inputs(windows)
    graph = cnn_lstm_graph(weights, scaling, window=window)
    (estimates,) = onnx_session(graph).run(None, {"windows": windows})
    stock = StockNetwork(weights, features)(torch.tensor(inputs)).detach().numpy()
    assert estimates == pytest.approx(scaling.estimates(training.predict(inputs)), abs=1e-4)
    assert estimates == pytest.approx(scaling.estimates(stock), abs=1e-4)
    assert {node.domain for node in onnx.load_from_string(graph).graph.node} == {""}


@pytest.mark.parametrize("window", [1, 2])
def test_training_takes_the_steps_of_stock_layers_and_adam(window, monkeypatch):
    monkeypatch.setattr("frothscope.estimators.cnn_lstm._training.DROPOUT", 0)
    windows, y, training, scaling = small_training(window, 6, l2=1e-3, learning_rate=0.03)
    inputs, targets = scaling.inputs(windows), torch.tensor(scaling.targets(y))
    stock = StockNetwork(training.weights(), 6)
    optimiser = torch.optim.Adam(stock.parameters(), 0.03)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, 5e-4 ** (1 / 5))
    for _ in range(6):
        optimiser.zero_grad()
        penalty = sum(p.square().sum() for name, p in stock.named_parameters() if "weight" in name)
        loss = nn.functional.mse_loss(stock(torch.tensor(inputs)), targets) + 1e-3 * penalty
        (loss / 2).backward()
        nn.utils.clip_grad_norm_(stock.parameters(), 1)
        optimiser.step()
        schedule.step()
    training.advance_to(2)
    training.advance_to(6)
    expected = stock(torch.tensor(inputs)).detach().numpy()
    assert training.predict(inputs) == pytest.approx(expected, abs=1e-3)


def test_units_and_large_offsets_change_nothing():
    X, y, _ = dosing_tests(10, seed=0)
    X = (X * 16).round()  # exact in float32, also with the offset
    model = CNNLSTMRegressor(epochs=10, random_state=0)
    plain = model.fit(X, y).predict(X)
    moved = model.fit(X + 1e5, y + 1e9).predict(X + 1e5) - 1e9
    tiny = model.fit(X * 1e-12, y * 1e-9).predict(X * 1e-12) * 1e9
    assert moved == pytest.approx(plain, abs=0.01)
    assert tiny == pytest.approx(plain, abs=0.01)


def test_constant_features_are_ignored_and_a_constant_target_is_returned():
    X, y, _ = dosing_tests(5, seed=0)
    X[:, 3] = 0.1
    model = CNNLSTMRegressor(epochs=3).fit(X, y)
    assert np.array_equal(model.predict(X), model.predict(X + 100 * np.eye(14)[3]))
    assert model.fit(X, np.full(20, 7.5)).predict(X).tolist() == [7.5] * 20


def test_a_window_learns_the_past_and_never_sees_the_future_or_another_group():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = np.roll(X[:, 0], 1)
    model = CNNLSTMRegressor(window=2, learning_rate=0.02, l2=1e-4, epochs=60, random_state=0)
    model.fit(X[:128], y[:128])
    assert r2_score(y[128:], model.predict(X)[128:]) > 0.9
    assert np.array_equal(model.predict(X)[:50], model.predict(X[:50]))
    groups = np.arange(300) // 100
    estimates = model.predict(X, groups)
    assert np.array_equal(estimates[100:200], model.predict(X[100:200]))
    assert np.array_equal(estimates, model.predict(causal_windows(X, groups, 2)))
    with pytest.raises(InputError, match=r"\(rows, 2, features\)"):
        model.predict(causal_windows(X, groups, 3))


def test_graph_gives_no_estimate_for_a_window_with_a_missing_value():
    X, y, _ = dosing_tests(2, seed=0)
    session = onnx_session(CNNLSTMRegressor(window=2, epochs=1).fit(X, y).graph_)
    X[1, 3], X[5, 0] = np.nan, np.inf
    (estimates,) = session.run(None, {"windows": causal_windows(np.float32(X), None, 2)})
    assert np.flatnonzero(np.isnan(estimates)).tolist() == [1, 2, 5, 6]


def test_a_long_table_is_predicted_like_its_rows():
    X, y, _ = dosing_tests(600, seed=0)
    model = CNNLSTMRegressor(epochs=1).fit(X[:20], y[:20])
    assert np.array_equal(model.predict(X)[-3:], [model.predict([row])[0] for row in X[-3:]])


def test_search_generalises_from_twenty_tests():
    model = NRBOCNNLSTMRegressor(**NRBO_BUDGETS["quick"] | {"iterations": 1}, random_state=0)
    model.fit(*dosing_tests(20, seed=1, rows=2))
    assert model.score(*dosing_tests(100, seed=2)[:2]) > 0.93
    assert len(model.history_) == 2 and model.history_[1] <= model.history_[0] < 0.2
    assert CNNLSTMRegressor(**model.best_params_).get_params().items() > model.best_params_.items()


def test_search_finds_no_skill_in_random_labels():
    X, _, groups = dosing_tests(20, seed=1, rows=2)
    X, y = X[::2][groups], np.random.default_rng(0).normal(size=20)[groups]
    model = NRBOCNNLSTMRegressor(agents=2, iterations=0, epochs=80, folds=3, random_state=0)
    assert model.fit(X, y, groups).history_[-1] > 0.9 * y.std()


def test_a_winner_on_one_hold_out_must_beat_the_first_guess_on_all_groups(monkeypatch):
    lucky = Minimum(np.array([1e-4, 5, 0.1]), 0.0, 1, np.zeros(1))
    monkeypatch.setattr(_search, "nrbo", lambda *args, **options: lucky)
    model = NRBOCNNLSTMRegressor(epochs=20, folds=1, random_state=0).fit(*dosing_tests(9, seed=0))
    assert tuple(model.best_params_.values()) == _search.FIRST_GUESS


def test_race_stops_a_hopeless_candidate_which_cannot_win(monkeypatch):
    trainings = []

    def watched(*rows, **settings):
        trainings.append(start_training(*rows, **settings))
        return trainings[-1]

    monkeypatch.setattr(_search, "start_training", watched)
    X, y, groups = dosing_tests(12, seed=0, rows=1)
    fold = np.where(groups < 3, 0, -1)
    race = _search._Race(X[:, None].astype(np.float32), y, fold, steps=200, seed=0)
    assert race(np.array([0.01, 30, 1e-3])) < race(np.array([1e-4, 5, 0.1]))
    assert [training._taken for training, _ in trainings] == [80, 20]
    assert all(len(training._targets) == 9 for training, _ in trainings)

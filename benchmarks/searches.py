"""Time the two papers' searches at the papers' sizes and budgets, beside plain implementations.

    python benchmarks/searches.py [nrbo | pso] [--scale 0.1 --whole]

The data are synthetic tables. Our searches run to the end. A plain search would take hours, so a
few of its steps are timed and scaled up, and its score is that of those few steps. `--whole` runs
it to the end, which gives a like-for-like score; `--scale` shrinks the tables to make that quicker.
"""

import argparse
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import nn

from frothscope.estimators import (
    NRBO_BUDGETS,
    PSO_BUDGETS,
    NRBOCNNLSTMRegressor,
    PSORVFLNClassifier,
    RVFLNClassifier,
)
from frothscope.optimize import Axis, nrbo, pso

#: A plain training's cost grows with its hidden units, so the timed ones span their range.
TIMED_HIDDEN_UNITS = (20, 52, 85)
TIMED_EPOCHS = 10
TIMED_PARTICLES = 6
ALPHAS = np.logspace(-2, 6, 17)


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray

    def rows(self, chosen: np.ndarray) -> "Table":
        return Table(*(column[chosen] for column in self))


def campaign(tests: int, frames: int, seed: int) -> Table:
    """Return 14 noisy features of each frame, and ash, which both follow two reagent doses."""
    physics, rng = np.random.default_rng(0), np.random.default_rng(seed)
    a, b = rng.uniform(-1, 1, (2, tests))
    causes = np.c_[a, b, a * a / 2, b * b / 2, a * b / 2, rng.normal(0, 0.25, (tests, 2))]
    groups = np.repeat(np.arange(tests), frames)
    X = (causes @ physics.normal(size=(7, 14)))[groups]
    X += rng.normal(size=X.shape) * physics.uniform(0.03, 0.5, 14)
    ash = 8 + 0.6 * a + 0.5 * b + 0.2 * a * b + rng.normal(0, 0.05, tests)
    return Table(X, ash[groups], groups)


def conditions(rows: int, features: int, seed: int) -> Table:
    """Return six overlapping classes, seen through many noisy, rectified mixtures of 48 causes."""
    physics, rng = np.random.default_rng(0), np.random.default_rng(seed)
    y = np.arange(rows) % 6
    causes = physics.normal(0, 0.45, (6, 48))[y] + rng.normal(size=(rows, 48))
    X = np.maximum(causes @ physics.normal(0, 48**-0.5, (48, features)), 0)
    return Table(X + rng.normal(0, 0.5, X.shape), y, np.arange(rows))


class PlainNetwork(nn.Module):
    """The ash paper's network in PyTorch's stock layers."""

    def __init__(self, hidden_units: int) -> None:
        super().__init__()
        convolution = nn.Conv1d(1, 32, 4)
        nn.init.kaiming_normal_(convolution.weight)
        self.cnn = nn.Sequential(
            nn.ZeroPad1d((1, 2)), convolution, nn.ReLU(), nn.AvgPool1d(4, 1), nn.Flatten()
        )
        self.first = nn.LSTM(352, 128, batch_first=True)
        self.second = nn.LSTM(128, hidden_units, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.25), nn.Linear(hidden_units, 1))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        sequence = self.cnn(rows[:, None])[:, None]
        return self.head(self.second(self.first(sequence)[0])[0][:, -1])


def plain_training(
    train: Table, rate: float, hidden_units: float, l2: float, epochs: int = 500
) -> Callable[[np.ndarray], np.ndarray]:
    torch.manual_seed(0)
    inputs, target = MinMaxScaler((-1, 1)), MinMaxScaler((-1, 1))
    X = torch.tensor(inputs.fit_transform(train.X), dtype=torch.float32)
    y = torch.tensor(target.fit_transform(train.y[:, None]), dtype=torch.float32)
    network = PlainNetwork(int(hidden_units))
    optimiser = torch.optim.Adam(network.parameters(), rate, weight_decay=l2)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, 5e-4 ** (1 / (epochs - 1)))
    for _ in range(epochs):
        for batch in torch.randperm(len(X)).split(128):
            optimiser.zero_grad()
            (nn.functional.mse_loss(network(X[batch]), y[batch]) / 2).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
        schedule.step()
    network.eval()

    def predict(rows: np.ndarray) -> np.ndarray:
        outputs = network(torch.tensor(inputs.transform(rows), dtype=torch.float32))
        return target.inverse_transform(outputs.detach().numpy())[:, 0]

    return predict


def rmse(predict: Callable[[np.ndarray], np.ndarray], table: Table) -> float:
    return float(np.sqrt(np.mean((predict(table.X) - table.y) ** 2)))


def compare_nrbo(scale: float, whole: bool) -> None:
    train, test = campaign(18, max(1, round(97 * scale)), seed=1), campaign(200, 5, seed=2)
    print(f"NRBO: {len(train.y)} rows of 18 tests, 10 agents, 8 iterations, 500 epochs")
    held_out = train.groups % 4 == 1
    inner, check = train.rows(~held_out), train.rows(held_out)
    plain_training(inner, 0.005, 70, 1e-6, epochs=2)  # imports and first-call set-up are not timed
    start = time.perf_counter()
    if whole:
        ranges = Axis(1e-4, 0.1, log=True), Axis(5, 100, integer=True), Axis(1e-6, 0.1, log=True)
        found = nrbo(lambda point: rmse(plain_training(inner, *point), check), ranges, seed=0)
        score = f"RMSE {rmse(plain_training(train, *found.point), test):.4f}"
        plain_s = time.perf_counter() - start
    else:
        for hidden_units in TIMED_HIDDEN_UNITS:
            plain_training(inner, 0.005, hidden_units, 1e-4, epochs=TIMED_EPOCHS)
        plain_s = (time.perf_counter() - start) / len(TIMED_HIDDEN_UNITS) / TIMED_EPOCHS * 500 * 90
        untuned = plain_training(train, 0.005, 70, 1e-6, epochs=60)
        score = f"RMSE {rmse(untuned, test):.4f} for one untuned training of 60 epochs"
    print(f"  plain       {plain_s:7.0f} s  {score}", flush=True)

    start = time.perf_counter()
    ours = NRBOCNNLSTMRegressor(**NRBO_BUDGETS["paper"], random_state=0).fit(*train)
    ours_s = time.perf_counter() - start
    score = f"RMSE {rmse(ours.predict, test):.4f}"
    print(f"  frothscope  {ours_s:7.0f} s  {score}, {plain_s / ours_s:.1f} x as fast")
    ridge = RidgeCV(ALPHAS).fit(train.X, train.y)
    print(f"  ridge regression       RMSE {rmse(ridge.predict, test):.4f}", flush=True)


def compare_pso(scale: float, whole: bool) -> None:
    rows, features, neurons = (round(size * scale) for size in (4800, 6220, 400))
    train, test = conditions(rows, features, seed=1), conditions(2400, features, seed=2)
    print(f"PSO: {rows} x {features}, {neurons} neurons, 30 particles, 300 iterations")
    scaler = StandardScaler().fit(train.X)
    seen, unseen = (
        np.c_[scaler.transform(table.X), np.ones(len(table.X))] * np.sqrt(3 / features)
        for table in (train, test)
    )
    targets = np.eye(6)[train.y]

    def solve(particle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = expit(seen @ particle.reshape(-1, neurons))
        return hidden, np.linalg.pinv(hidden) @ targets

    def fitness(particle: np.ndarray) -> float:
        return np.sqrt(np.mean((np.matmul(*solve(particle)) - targets) ** 2))

    box = np.tile([-1.0, 1.0], ((features + 1) * neurons, 1))
    budget = PSO_BUDGETS["paper"] if whole else {"particles": TIMED_PARTICLES, "iterations": 0}
    start = time.perf_counter()
    found = pso(fitness, box, **budget, seed=0)
    plain_s = (time.perf_counter() - start) / found.evaluations * 30 * 301
    scores = expit(unseen @ found.point.reshape(-1, neurons)) @ solve(found.point)[1]
    score = f"accuracy {np.mean(scores.argmax(axis=1) == test.y):.1%}"
    print(f"  plain       {plain_s:7.0f} s  {score} after {found.evaluations} evaluations")

    start = time.perf_counter()
    ours = PSORVFLNClassifier(hidden_units=neurons, **PSO_BUDGETS["paper"], random_state=0)
    ours.fit(*train)
    ours_s = time.perf_counter() - start
    score = f"accuracy {ours.score(test.X, test.y):.1%} after {len(ours.history_) - 1} iterations"
    print(f"  frothscope  {ours_s:7.0f} s  {score}, {plain_s / ours_s:.0f} x as fast")
    untuned = RVFLNClassifier(hidden_units=neurons, random_state=0).fit(*train)
    print(f"  without PSO            accuracy {untuned.score(test.X, test.y):.1%}", flush=True)
    if whole:
        ridge = RidgeClassifierCV(ALPHAS / features).fit(seen, train.y)
        print(f"  ridge regression       accuracy {ridge.score(unseen, test.y):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("search", nargs="?", choices=["nrbo", "pso"], help="default: both")
    parser.add_argument("--scale", type=float, default=1, help="share of the papers' table sizes")
    parser.add_argument("--whole", action="store_true", help="run the plain searches to the end")
    options = parser.parse_args()
    for name, compare in (("nrbo", compare_nrbo), ("pso", compare_pso)):
        if options.search in (None, name):
            compare(options.scale, options.whole)


if __name__ == "__main__":
    main()

"""The CNN-LSTM with its settings found by NRBO."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.estimators._budgets import NRBO_BUDGETS
from frothscope.estimators._estimator import RandomState, check_counts, generator
from frothscope.estimators._folds import assign_folds
from frothscope.estimators.cnn_lstm._regressor import (
    BATCH_SIZE,
    WindowRegressor,
    start_training,
    train_graph,
)
from frothscope.optimize import Axis, nrbo

#: Learning rate, hidden units and L2 penalty, in the paper's ranges.
RANGES = (Axis(1e-4, 0.1, log=True), Axis(5, 100, integer=True), Axis(1e-6, 0.1, log=True))
#: A sound setting, which the search has to beat.
FIRST_GUESS = (0.01, 70, 1e-3)
#: Shares of a training at which a candidate is scored. The learning rate falls so fast that 95 %
#: of its sum is spent by the last, so the rest of a training cannot change the ranking much.
CHECKPOINTS = (0.013, 0.04, 0.13, 0.4)
#: Before this many steps a score says little more than which learning rate is highest.
FEWEST_STEPS = 20
#: The share of candidates that go on from each checkpoint.
SURVIVING = 1 / 3
PLAY_OFF_FOLDS = 3

_DEFAULT = NRBO_BUDGETS["default"]


class NRBOCNNLSTMRegressor(WindowRegressor):
    """A CNN-LSTM whose learning rate, hidden units and L2 penalty NRBO finds (ash paper, 4.2).

    Candidates are scored on held-out groups, and those that fall behind are stopped early.
    The winner is trained again on all rows. `NRBO_BUDGETS` holds ready sets of arguments.

    Parameters
    ----------
    window : int
        As in `CNNLSTMRegressor`.
    agents, iterations : int
        The search tries ``agents * (iterations + 1)`` candidates.
    epochs : int
        Passes over the rows, in a whole training.
    max_steps : int or None
        Shortens each training to this many batches, which bounds the cost of a long table.
    folds : int
        Trainings behind each score. With more than 1, every group is held out once, which is far
        steadier when groups are few. With 1, a quarter of the groups is held out, and the winner
        must then beat a standard setting across all of them.
    ordered : bool
        The rows are a time series: score on the latest quarter of the groups, whatever `folds`.
    search : bool
        False trains the setting from which the search starts, to show what the search adds.
    random_state : int or numpy.random.RandomState, optional
        Seeds everything that is random.

    Attributes
    ----------
    graph_ : bytes
        As in `CNNLSTMRegressor`.
    best_params_ : dict
        The `learning_rate`, `hidden_units` and `l2` that won.
    history_ : ndarray of shape (iterations + 1,)
        The best held-out RMSE at the start and after each iteration. The search has chosen on it,
        so it flatters the model.
    """

    def __init__(
        self,
        *,
        window: int = 1,
        agents: int = _DEFAULT["agents"],
        iterations: int = _DEFAULT["iterations"],
        epochs: int = _DEFAULT["epochs"],
        max_steps: int | None = _DEFAULT["max_steps"],
        folds: int = _DEFAULT["folds"],
        ordered: bool = False,
        search: bool = True,
        random_state: RandomState = None,
    ) -> None:
        self.window = window
        self.agents = agents
        self.iterations = iterations
        self.epochs = epochs
        self.max_steps = max_steps
        self.folds = folds
        self.ordered = ordered
        self.search = search
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, then train on all rows.

        The arguments are those of `CNNLSTMRegressor.fit`. The search never splits a group;
        without `groups` it may split the rows anywhere.
        """
        check_counts(epochs=self.epochs, max_steps=self.max_steps, folds=self.folds)
        windows, targets = self._training_rows(X, y, groups)
        rng = generator(self.random_state)
        seed = int(rng.integers(2**31))
        steps = self.epochs * math.ceil(len(windows) / BATCH_SIZE)
        steps = min(steps, self.max_steps or steps)

        def race(folds: int) -> _Race:
            fold = assign_folds(groups, targets, folds=folds, ordered=self.ordered, rng=rng)
            return _Race(windows, targets, fold, steps=steps, seed=seed)

        winner = np.array(FIRST_GUESS)
        self.history_: NDArray[np.floating] = np.empty(0)
        if self.search:
            found = nrbo(
                race(self.folds),
                RANGES,
                agents=self.agents,
                iterations=self.iterations,
                seed=rng,
                start=FIRST_GUESS,
            )
            # The best of many candidates on a few groups is often only the luckiest.
            plays_off = self.folds == 1 and not self.ordered
            winner = (
                min(winner, found.point, key=race(PLAY_OFF_FOLDS)) if plays_off else found.point
            )
            self.history_ = found.history
        self.best_params_ = _named(winner)
        self.graph_ = train_graph(
            windows, targets, steps=steps, batch_size=BATCH_SIZE, seed=seed, **self.best_params_
        )
        return self


class _Race:
    """The search's objective: held-out RMSE, from trainings that stop once they fall behind."""

    def __init__(
        self,
        windows: NDArray[np.float32],
        y: NDArray[np.float64],
        fold: NDArray[np.intp],
        *,
        steps: int,
        seed: int,
    ) -> None:
        self._windows, self._y = windows, y
        self._held_out = [fold == number for number in range(fold.max() + 1)]
        # One seed for all, so that candidates differ by their settings and not by luck.
        self._settings = {"steps": steps, "batch_size": BATCH_SIZE, "seed": seed}
        stops = {max(round(share * steps), min(FEWEST_STEPS, steps)) for share in CHECKPOINTS}
        self._errors_at: dict[int, list[float]] = {stop: [] for stop in sorted(stops)}
        self._best = math.inf

    def __call__(self, point: NDArray[np.floating]) -> float:
        runs = [
            start_training(self._windows[~rows], self._y[~rows], **self._settings, **_named(point))
            for rows in self._held_out
        ]
        for stop, rivals in self._errors_at.items():
            misses = []
            for (training, scaling), rows in zip(runs, self._held_out, strict=True):
                training.advance_to(stop)
                outputs = training.predict(scaling.inputs(self._windows[rows]))
                misses.append(scaling.estimates(outputs) - self._y[rows])
            error = math.sqrt(np.mean(np.concatenate(misses) ** 2))
            if not math.isfinite(error):
                return math.inf
            rivals.append(error)
            if sum(rival < error for rival in rivals) >= SURVIVING * len(rivals):
                # The score so far still guides the search, but an unfinished run must not win.
                return max(error, math.nextafter(self._best, math.inf))
        self._best = min(self._best, error)
        return error


def _named(point: NDArray[np.floating]) -> dict[str, Any]:
    return {"learning_rate": float(point[0]), "hidden_units": int(point[1]), "l2": float(point[2])}

"""Every way to fit a model, by name."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from frothscope import estimators
from frothscope.estimators import Indices
from frothscope.models._examples import Examples, Fit
from frothscope.models._predictors import CnnLstm, Predictor, Rvfln

Budget = Literal["quick", "default", "paper"]

AUTO = "auto"
NRBO_CNN_LSTM = "nrbo-cnn-lstm"
CNN_LSTM = "cnn-lstm"
#: The ash paper's network, with its search and without.
CNN_LSTMS = frozenset({NRBO_CNN_LSTM, CNN_LSTM})
PSO_RVFLN = "pso-rvfln"
_CANDIDATES = ("ridge", "elastic-net", "pls", "gaussian-process", "trees", "rvfln")
METHODS = (AUTO, NRBO_CNN_LSTM, CNN_LSTM, PSO_RVFLN, *_CANDIDATES)
#: On recordings, a paper's method implies its recipe.
PAPER_RECIPES = {NRBO_CNN_LSTM: "ash-paper", CNN_LSTM: "ash-paper", PSO_RVFLN: "condition-paper"}


@dataclass(frozen=True)
class Method:
    """A method with its settings. Scaling and every search happen inside `fit`."""

    name: str
    budget: Budget = "default"
    #: Rows that the CNN-LSTM sees at once.
    window: int = 1
    activation: str = "sigmoid"
    seed: int = 0

    def fit(self, examples: Examples, columns: Indices | None = None) -> Fit:
        """Fit to all inputs, or to `columns` alone. For those, `auto` stands in for a paper's."""
        from frothscope.models._auto import fit_candidates  # predicting needs no scikit-learn

        examples = examples.aligned()
        # The cores go to the folds. On a busy computer, BLAS's threads wait for each other so
        # long that these small problems take minutes.
        with threadpool_limits(1):
            if self.name in PAPER_RECIPES and columns is None:
                return self._fit_paper(examples)
            names = (self.name,) if self.name in _CANDIDATES else ("mean", *_CANDIDATES)
            return fit_candidates(examples, names, seed=self.seed, columns=columns)

    def _fit_paper(self, examples: Examples) -> Fit:
        times_s = examples.layout.times_s
        if times_s is not None:
            examples = examples.take(np.argsort(times_s, kind="stable"))
        examples, fill = examples.filled()
        shared: dict[str, Any] = {"ordered": times_s is not None, "random_state": self.seed}
        function: CnnLstm | Rvfln
        if self.name in CNN_LSTMS:
            budget = estimators.NRBO_BUDGETS[self.budget]
            search = self.name == NRBO_CNN_LSTM
            fitted = estimators.NRBOCNNLSTMRegressor(
                window=self.window, search=search, **budget, **shared
            )
            windows = examples.inputs.array().reshape(len(examples.inputs), self.window, -1)
            fitted.fit(windows, examples.targets[:, 0], groups=examples.layout.groups)
            function = CnnLstm(graph=fitted.graph_, window=self.window)
            choices = {name: f"{value:.3g}" for name, value in fitted.best_params_.items()}
        else:
            budget = estimators.PSO_BUDGETS[self.budget]
            fitted = estimators.PSORVFLNClassifier(activation=self.activation, **budget, **shared)
            fitted.fit(
                examples.inputs.array(),
                examples.targets.argmax(axis=1),
                groups=examples.layout.groups,
            )
            function = Rvfln.of(fitted.layer_, np.eye(examples.targets.shape[1])[fitted.classes_])
            choices = {"activation": self.activation}
        if self.name != CNN_LSTM:
            choices["search"] = ", ".join(f"{name} {value}" for name, value in budget.items())
        convergence = tuple(float(score) for score in fitted.history_ if np.isfinite(score))
        return Fit(Predictor(fill=fill, function=function), choices, convergence)

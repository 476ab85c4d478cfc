"""How much work each search does: constructor arguments, by name."""

from typing import Any

#: For `NRBOCNNLSTMRegressor`, whose own defaults are "default".
NRBO_BUDGETS: dict[str, dict[str, Any]] = {
    "quick": {"agents": 3, "iterations": 2, "epochs": 150, "max_steps": 150, "folds": 3},
    "default": {"agents": 8, "iterations": 4, "epochs": 400, "max_steps": 800, "folds": 4},
    "paper": {"agents": 10, "iterations": 8, "epochs": 500, "max_steps": None, "folds": 1},
}

#: For `PSORVFLNClassifier`, whose own defaults are "default".
PSO_BUDGETS: dict[str, dict[str, Any]] = {
    "quick": {"particles": 10, "iterations": 20},
    "default": {"particles": 20, "iterations": 100},
    "paper": {"particles": 30, "iterations": 300},
}

"""From inputs and labels to a validated model."""

from frothscope.training._columns import froth_inputs
from frothscope.training._plan import TrainingPlan
from frothscope.training._retrain import refit, retrain
from frothscope.training._train import train

__all__ = ["TrainingPlan", "froth_inputs", "refit", "retrain", "train"]

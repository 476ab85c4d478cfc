"""From inputs and labels to a validated model, and from a model to estimates."""

from frothscope.training._model import Model, check_model_path, load_model
from frothscope.training._rows import Data, Opened, Reader, ReadOptions, Rows
from frothscope.training._scoring import LEAST_SCORED
from frothscope.training._train import train

__all__ = [
    "LEAST_SCORED",
    "Data",
    "Model",
    "Opened",
    "ReadOptions",
    "Reader",
    "Rows",
    "check_model_path",
    "load_model",
    "train",
]

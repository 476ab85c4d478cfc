"""From a model and its inputs to estimates."""

from frothscope.prediction._model import Measuring, Model, check_model_path, load_model
from frothscope.prediction._rows import Data, Opened, Reader, ReadOptions, Rows, Sheet
from frothscope.prediction._scoring import LEAST_SCORED, Scorer, usual_name
from frothscope.prediction._truth import Truth, read_truth

__all__ = [
    "LEAST_SCORED",
    "Data",
    "Measuring",
    "Model",
    "Opened",
    "ReadOptions",
    "Reader",
    "Rows",
    "Scorer",
    "Sheet",
    "Truth",
    "check_model_path",
    "load_model",
    "read_truth",
    "usual_name",
]

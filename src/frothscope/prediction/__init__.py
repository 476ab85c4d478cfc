"""From a model and its inputs to estimates."""

from frothscope.prediction._assays import reported_assays
from frothscope.prediction._fit import by_family, check_fit, revision_doubt
from frothscope.prediction._groups import MIN_GROUPS
from frothscope.prediction._historian import Historian
from frothscope.prediction._model import Measuring, Model, check_model_path, load_model
from frothscope.prediction._origins import Origins, in_view
from frothscope.prediction._process_values import delay_of
from frothscope.prediction._rows import Data, Opened, Reader, ReadOptions, Rows, Sheet
from frothscope.prediction._scoring import LEAST_SCORED, Scorer, usual_name
from frothscope.prediction._truth import Truth, read_truth

__all__ = [
    "LEAST_SCORED",
    "MIN_GROUPS",
    "Data",
    "Historian",
    "Measuring",
    "Model",
    "Opened",
    "Origins",
    "ReadOptions",
    "Reader",
    "Rows",
    "Scorer",
    "Sheet",
    "Truth",
    "by_family",
    "check_fit",
    "check_model_path",
    "delay_of",
    "in_view",
    "load_model",
    "read_truth",
    "reported_assays",
    "revision_doubt",
    "usual_name",
]

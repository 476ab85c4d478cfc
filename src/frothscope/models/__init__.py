"""Tables in, estimates out. Nothing here sees a picture."""

from frothscope.estimators import Indices, Split, SplitRules, split
from frothscope.models._examples import Examples, Fit
from frothscope.models._history import Assays, Delay, History
from frothscope.models._joint import JointRange
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._methods import (
    AUTO,
    CNN_LSTM,
    CNN_LSTMS,
    METHODS,
    NRBO_CNN_LSTM,
    PAPER_RECIPES,
    PSO_RVFLN,
    Budget,
    Method,
)
from frothscope.models._predictors import Predictor, outputs_of
from frothscope.models._record import Record
from frothscope.models._scores import Scores, class_scores, confusion, mean_by, number_scores
from frothscope.models._sensor import Calibrated, Inputs, Observations, Sensor
from frothscope.models._single_input import fit_single_input
from frothscope.models._stored import Graph, Stored, read_file, write_file
from frothscope.models._trust import Calibration, KnownRange, LabelRange, quantity_of

__all__ = [
    "AUTO",
    "CNN_LSTM",
    "CNN_LSTMS",
    "METHODS",
    "NRBO_CNN_LSTM",
    "PAPER_RECIPES",
    "PSO_RVFLN",
    "Assays",
    "Budget",
    "Calibrated",
    "Calibration",
    "Delay",
    "Examples",
    "Fit",
    "Floats",
    "Graph",
    "History",
    "Indices",
    "InputMatrix",
    "Inputs",
    "JointRange",
    "KnownRange",
    "LabelRange",
    "Method",
    "Observations",
    "Predictor",
    "Record",
    "Scores",
    "Sensor",
    "Split",
    "SplitRules",
    "Stored",
    "class_scores",
    "confusion",
    "fit_single_input",
    "mean_by",
    "number_scores",
    "outputs_of",
    "quantity_of",
    "read_file",
    "split",
    "write_file",
]

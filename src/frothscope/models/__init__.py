"""Tables in, estimates out. Nothing here sees a picture."""

from frothscope.models._examples import Examples, Fit
from frothscope.models._history import Assays, History
from frothscope.models._methods import (
    AUTO,
    METHODS,
    NRBO_CNN_LSTM,
    PAPER_RECIPES,
    PSO_RVFLN,
    Budget,
    Method,
)
from frothscope.models._predictors import Floats, Predictor
from frothscope.models._record import Record
from frothscope.models._sensor import Calibrated, Inputs, Observations, Sensor
from frothscope.models._stored import Graph, Stored, read_file, write_file
from frothscope.models._trust import Calibration, KnownRange, quantity_of

__all__ = [
    "AUTO",
    "METHODS",
    "NRBO_CNN_LSTM",
    "PAPER_RECIPES",
    "PSO_RVFLN",
    "Assays",
    "Budget",
    "Calibrated",
    "Calibration",
    "Examples",
    "Fit",
    "Floats",
    "Graph",
    "History",
    "Inputs",
    "KnownRange",
    "Method",
    "Observations",
    "Predictor",
    "Record",
    "Sensor",
    "Stored",
    "quantity_of",
    "read_file",
    "write_file",
]

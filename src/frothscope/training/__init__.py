"""From inputs and labels to a validated model, and from a model to estimates."""

from frothscope.training._model import Model, load_model
from frothscope.training._rows import Data, Opened, Reader, ReadOptions, Rows
from frothscope.training._train import train

__all__ = ["Data", "Model", "Opened", "ReadOptions", "Reader", "Rows", "load_model", "train"]

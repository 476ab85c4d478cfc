"""Retraining a camera's models on its history, and finding those that it has."""

from frothscope.live._retrain._files import ModelFiles
from frothscope.live._retrain._retrainer import Retrainer

__all__ = ["ModelFiles", "Retrainer"]

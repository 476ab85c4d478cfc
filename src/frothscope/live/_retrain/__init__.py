"""Retraining a camera's models on its history."""

from frothscope.live._retrain._retrainer import Retrainer

__all__ = ["Retrainer"]

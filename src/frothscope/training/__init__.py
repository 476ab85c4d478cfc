"""From inputs and labels to a validated model."""

from frothscope.training._train import train

__all__ = ["train"]

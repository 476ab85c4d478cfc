"""A simulated bank of cells, with models trained on the spot and some history."""

from frothscope.live._demo._plant import demo_plant

__all__ = ["demo_plant"]

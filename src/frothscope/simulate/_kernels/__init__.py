"""Compiled loops of the simulator. Every index wraps round, as the froth is a tile."""

from frothscope.simulate._kernels._foam import cushions, pack, raise_domes
from frothscope.simulate._kernels._light import add_reflection, add_riders, develop, pick_layers

__all__ = [
    "add_reflection",
    "add_riders",
    "cushions",
    "develop",
    "pack",
    "pick_layers",
    "raise_domes",
]

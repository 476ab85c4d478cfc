"""Bounded minimisers that need no derivatives, and know nothing about froth."""

from frothscope.optimize._nrbo import nrbo
from frothscope.optimize._problem import Axis, Minimum
from frothscope.optimize._pso import pso

__all__ = ["Axis", "Minimum", "nrbo", "pso"]

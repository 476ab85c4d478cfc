"""Compiled pixel loops."""

from frothscope.imaging.motion._kernels._blocks import PITCH, WINDOW, refine_blocks, search_blocks

__all__ = ["PITCH", "WINDOW", "refine_blocks", "search_blocks"]

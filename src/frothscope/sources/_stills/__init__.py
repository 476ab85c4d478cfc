"""Stills, stacks and folders of them."""

from frothscope.sources._stills._frames import STILL_SUFFIXES, is_stack, probe_stills, still_frames
from frothscope.sources._stills._order import in_frame_order

__all__ = ["STILL_SUFFIXES", "in_frame_order", "is_stack", "probe_stills", "still_frames"]

"""Cameras as a run of takes. A camera's process imports little else, so that it stays small."""

from frothscope.live.cameras._capture import Source, capture
from frothscope.live.cameras._simulated import STATE_COUNT, simulated_take
from frothscope.live.cameras._take import Plan, Take

__all__ = ["STATE_COUNT", "Plan", "Source", "Take", "capture", "simulated_take"]

"""Single pictures with true masks, drawn from the whole range of froths, cameras and faults."""

from frothscope.simulate.stills._compose import Still, random_still, random_wall

__all__ = ["Still", "random_still", "random_wall"]

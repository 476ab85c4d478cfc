"""Compiled loops of the segmentation."""

from frothscope.imaging.segmentation._kernels._basins import (
    enlarge_labels,
    flood_from_sinks,
    follow_pull,
    inward_pull,
    mark_sinks,
    sole_neighbours,
)
from frothscope.imaging.segmentation._kernels._regions import enclosing_diameters, trace_regions

__all__ = [
    "enclosing_diameters",
    "enlarge_labels",
    "flood_from_sinks",
    "follow_pull",
    "inward_pull",
    "mark_sinks",
    "sole_neighbours",
    "trace_regions",
]

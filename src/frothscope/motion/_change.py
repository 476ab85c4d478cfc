"""What changes in the froth once its motion is taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from frothscope.motion._match import Match
from frothscope.motion._reduce import Floats, Reduced, local_mean


@dataclass(frozen=True)
class Change:
    """Two pictures of the same froth, compared."""

    likeness: float
    burst_share: float


def compare(first: Reduced, last: Reduced, path: Sequence[Match]) -> Change | None:
    """Compare two pictures along the matches that lead from one to the other."""
    rows, columns = first.smooth.shape
    places = np.dstack(np.indices((rows, columns), np.float32)[::-1])
    kept = np.ones((rows, columns), bool)
    for step in path:
        kept &= _read(step.usable.astype(np.float32), places) > 0.5
        places += _read(step.blocks.astype(np.float32), places / 16 - 0.47, cv2.BORDER_REPLICATE)
    kept &= _read(last.inside.astype(np.float32), places) > 0.5
    if kept.mean() < 0.05:
        return None
    a, b = first.detail, _read(last.detail, places)
    likeness = local_mean(a * b, 7) / np.sqrt(local_mean(a * a, 7) * local_mean(b * b, 7) + 1e-3)
    return Change(float(likeness[kept].mean().clip(0, 1)), float((likeness[kept] < 0.5).mean()))


def _read(image: Floats, places: Floats, border: int = cv2.BORDER_CONSTANT) -> Floats:
    return np.asarray(cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=border))

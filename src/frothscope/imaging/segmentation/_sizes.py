"""Sizes and shapes of the bubbles in any label image, corrected for those that the border cuts."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError
from frothscope.imaging.segmentation import _kernels
from frothscope.imaging.segmentation._kernels import _regions as column

Values = NDArray[np.float64]

#: A disc cut at a random place is this much wider than its visible part, averaged by area.
_WHOLE_TO_CUT = 1.18
#: A sliver says little about the bubble that it is a part of.
_MOST_WHOLE_TO_CUT = 1.7


@dataclass(frozen=True)
class BubbleSizes:
    """One entry for each bubble in view, in the order of their labels."""

    labels: NDArray[np.int64]
    #: Visible area, and its centre.
    areas_px2: Values
    x_px: Values
    y_px: Values
    #: False where the border or the mask cuts the bubble.
    whole: NDArray[np.bool_]
    #: Equal-area diameter. For a cut bubble it is an estimate of the whole one's.
    diameters_px: Values
    #: Diameter of the least circle round the centres of its pixels.
    enclosing_diameters_px: Values
    #: Ratio of the axes of the ellipse with the same second moments.
    elongations: Values
    #: How many bubbles this one stands for: 0 if it is cut or under the least diameter, and more
    #: the less room it has to lie wholly in view (Miles and Lantuéjoul).
    number_weights: Values
    #: Share of the froth that bubbles cover, and that those above the least diameter cover.
    cover: float
    resolved_cover: float
    #: Smaller bubbles are found only now and then, so nothing by number includes them.
    least_diameter_px: float

    @property
    def count(self) -> int:
        """Bubbles of which at least the least diameter's area is in view, cut ones included."""
        return int(np.count_nonzero(self.areas_px2 >= np.pi / 4 * self.least_diameter_px**2))

    @property
    def weighed(self) -> NDArray[np.bool_]:
        """The bubbles that sizes by number rest on."""
        return self.number_weights > 0

    @property
    def d32_px(self) -> float:
        """Sauter diameter, which is the mean diameter by area."""
        return float(np.average(self.diameters_px, weights=self.areas_px2))

    @property
    def circularities(self) -> Values:
        """Equal-area diameter over enclosing diameter: 1 for a disc, 0.8 for a square."""
        return self.diameters_px / np.maximum(self.enclosing_diameters_px, self.diameters_px)

    def by_number_px(self, shares: ArrayLike) -> Values:
        """Return the diameters below which these shares of the bubbles lie."""
        weighed = self.weighed
        return _quantiles(self.diameters_px[weighed], self.number_weights[weighed], shares)

    def by_area_px(self, shares: ArrayLike) -> Values:
        """Return the diameters below which these shares of the bubbles' area lie."""
        return _quantiles(self.diameters_px, self.areas_px2, shares)


def bubble_sizes(
    labels: NDArray[np.integer],
    *,
    mask: NDArray[np.bool_] | None = None,
    froth: NDArray[np.bool_] | None = None,
    pixel_px: float = 1.0,
    least_diameter_px: float = 0.0,
    are_round: bool = False,
) -> BubbleSizes:
    """Measure every region of a label image.

    Parameters
    ----------
    labels : ndarray of shape (rows, columns)
        One positive integer for each bubble, and 0 elsewhere.
    mask : ndarray of the same shape, optional
        The pixels to measure. Its edge cuts bubbles as the border does.
    froth : ndarray of the same shape, optional
        The part of `mask` that is not open pulp, which the cover is a share of.
    pixel_px : float
        Width of one pixel of `labels` in the picture, if they were found on a smaller copy.
    least_diameter_px : float
        Smaller bubbles are left out of the count and of the sizes by number.
    are_round : bool
        Whether the regions follow the bubbles' outlines, as a watershed's do not. The shape of a
        cut one then tells its whole size.
    """
    if labels.ndim != 2 or labels.dtype.kind not in "iu" or not labels.size:
        raise InputError(
            f"Labels must be a 2-D array of integers, not {labels.dtype} {labels.shape}."
        )
    if mask is not None and mask.shape != labels.shape:
        raise InputError(f"The mask is {mask.shape}, but the labels are {labels.shape}.")
    grid = np.ascontiguousarray(labels, np.int32)
    if mask is not None:
        grid = np.where(mask, grid, np.int32(column.OUTSIDE))
    regions, runs = _kernels.trace_regions(grid, max(int(grid.max()), 0), mask is not None)
    present = np.flatnonzero(regions[:, column.AREA])
    table = regions[present].T
    areas, cuts = table[column.AREA].astype(float), np.hypot(*table[[column.CUT_X, column.CUT_Y]])
    visible, whole = 2 * np.sqrt(areas / np.pi), cuts == 0
    x, y, xx, xy, yy = table[column.X : column.YY + 1] / areas
    # 1 / 12 is the variance of a pixel itself.
    xx, xy, yy = xx - x * x + 1 / 12, xy - x * y, yy - y * y + 1 / 12
    mean, difference = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)

    widths = table[column.RIGHT] - table[column.LEFT] + 1
    heights = table[column.BOTTOM] - table[column.TOP] + 1
    measured_area = grid.size if mask is None else max(int(mask.sum()), 1)
    weights = np.zeros(len(areas))
    weights[whole] = measured_area / _room(widths[whole], heights[whole], grid.shape, mask)
    enclosing = _kernels.enclosing_diameters(np.ascontiguousarray(table[column.LAST_RUN]), runs)
    diameters = _as_discs(visible, cuts) if are_round else _completed(visible, whole, weights)
    diameters_px = diameters * pixel_px
    resolved = diameters_px >= least_diameter_px
    froth_area = measured_area if froth is None else max(np.count_nonzero(froth | (grid > 0)), 1)
    return BubbleSizes(
        labels=present,
        areas_px2=areas * pixel_px**2,
        x_px=(x + 0.5) * pixel_px - 0.5,
        y_px=(y + 0.5) * pixel_px - 0.5,
        whole=whole,
        diameters_px=diameters_px,
        enclosing_diameters_px=enclosing * pixel_px,
        elongations=np.sqrt((mean + difference) / (mean - difference)),
        number_weights=weights * resolved,
        cover=float(areas.sum() / froth_area),
        resolved_cover=float(areas[resolved].sum() / froth_area),
        least_diameter_px=least_diameter_px,
    )


def _room(
    widths: NDArray, heights: NDArray, shape: tuple[int, ...], mask: NDArray[np.bool_] | None
) -> Values:
    """Return the number of places in which each bubble would lie wholly in view."""
    if mask is None:
        return (shape[1] - widths - 1.0) * (shape[0] - heights - 1.0)
    # Within a mask a bubble is taken for a disc, which fits wherever the edge is a radius away.
    step = max(1, round(min(shape) / 256))
    coarse = np.pad(mask[::step, ::step], 1).view(np.uint8)
    distances = cv2.distanceTransform(coarse, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    clearances = np.sort(distances[coarse > 0] - 0.5) * step
    radii = (widths + heights) / 4 + 0.5
    places = (len(clearances) - np.searchsorted(clearances, radii)) * step**2
    return np.maximum(places, 0.05 * np.count_nonzero(mask))


def _as_discs(visible: Values, cuts: Values) -> Values:
    """Return the diameters of the discs that a straight cut of each length leaves that much of."""
    angles = np.linspace(np.pi, 0.1, 60)  # half of the arc that is left
    shares = (angles - np.sin(angles) * np.cos(angles)) / np.pi
    growth = np.interp(cuts / visible, np.sin(angles) / np.sqrt(shares), 1 / np.sqrt(shares))
    return visible * np.minimum(growth, _MOST_WHOLE_TO_CUT)


def _completed(visible: Values, whole: NDArray[np.bool_], weights: Values) -> Values:
    """Give each cut bubble the mean diameter of the whole bubbles that it could be a part of.

    Leaving cut bubbles out would lose the largest, which decide d32 and are seldom whole. A bubble
    of diameter d is cut with a chance proportional to d, and then shows any given area with a
    density near 1 / d², so it is weighted by 1 / d.
    """
    order = np.argsort(visible[whole])
    sizes, counts = visible[whole][order], weights[whole][order]
    means = np.cumsum(counts[::-1])[::-1] / np.cumsum((counts / sizes)[::-1])[::-1]
    parts = visible[~whole]
    first = np.searchsorted(sizes, parts)
    diameters = visible.copy()
    diameters[~whole] = np.where(first < len(sizes), np.r_[means, 0][first], _WHOLE_TO_CUT * parts)
    return diameters


def _quantiles(values: Values, weights: Values, shares: ArrayLike) -> Values:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(np.asarray(shares) * weights.sum(), below, values[order])

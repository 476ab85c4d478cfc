"""Training pictures and their answers, from the simulator and from nothing else."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.segmentation import SHARP_LEAST_PX, network_input
from frothscope.simulate import random_still, random_wall

SIDE_PX = 288
#: What each pixel of blur adds to the least diameter.
LEAST_PER_BLUR = 3.5


class Source(NamedTuple):
    """One sort of training picture."""

    share: float
    #: A kind of `random_still`, or "wall".
    kind: str
    #: Range of the main bubbles' diameter.
    diameters_px: tuple[float, float]
    #: Chance that it is rendered small and enlarged, as the segmenter enlarges a small picture.
    enlarged: float = 0.15
    #: Chance that it is rendered large and shrunk, which gives bubbles of a pixel or two.
    shrunk: float = 0
    clutter: float = 0.45


SOURCES = (
    Source(0.11, "glossy", (14, 125)),
    Source(0.055, "glossy", (55, 150), clutter=0.9),
    Source(0.01, "glossy", (120, 260), enlarged=1),
    Source(0.04, "glossy", (3, 14), shrunk=0.3),
    Source(0.03, "glossy", (7, 26), enlarged=1),
    Source(0.15, "rushing", (14, 125)),
    Source(0.03, "rushing", (45, 150), clutter=0.9),
    Source(0.07, "pale", (22, 150), clutter=0.55),
    Source(0.045, "pale", (5, 24), enlarged=0.3),
    Source(0.03, "watery", (6, 100)),
    Source(0.15, "flat", (8, 56), enlarged=0.85, clutter=0.06),
    Source(0.025, "flat", (4, 30), clutter=0.15),
    Source(0.055, "fine", (5, 20), clutter=0.6),
    Source(0.025, "fine", (2.2, 5), enlarged=0, shrunk=1, clutter=0.7),
    Source(0.03, "milky", (4, 14), clutter=0.6),
    Source(0.035, "milky", (1.8, 5), enlarged=0, shrunk=1, clutter=0.85),
    Source(0.11, "wall", (1, 1), enlarged=0.2, shrunk=0.25),
)


def picture(seed: int) -> tuple[NDArray[np.float16], NDArray[np.float16]]:
    """Return what the network is given, and what it should answer."""
    rng = np.random.default_rng(seed)
    source = SOURCES[rng.choice(len(SOURCES), p=[source.share for source in SOURCES])]
    diameter_px, zoom = float(np.exp(rng.uniform(*np.log(source.diameters_px)))), 1.0
    if rng.random() < source.enlarged:
        zoom = float(rng.choice([2, 2, rng.uniform(1.1, 2.2)]))
    elif rng.random() < source.shrunk:
        zoom = rng.uniform(0.55, 0.75)
    seed, size_px = int(rng.integers(2**62)), (round(SIDE_PX / zoom),) * 2
    if source.kind == "wall":
        still = random_wall(seed, size_px=size_px)
    else:
        still = random_still(
            seed,
            size_px=size_px,
            diameter_px=max(diameter_px / zoom, 3),
            kind=source.kind,
            clutter=source.clutter,
        )

    def full(plane: NDArray, method: int = cv2.INTER_NEAREST_EXACT) -> NDArray:
        return cv2.resize(plane, (SIDE_PX, SIDE_PX), interpolation=method)

    grey = cv2.cvtColor(still.rgb, cv2.COLOR_RGB2GRAY)
    planes = network_input(full(grey, cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA))
    # A view of another shape, or with other things in it, is standardised otherwise.
    planes[0] = planes[0] * rng.lognormal(0, 0.15) + rng.normal(0, 0.2)
    least_px = np.hypot(SHARP_LEAST_PX, LEAST_PER_BLUR * zoom * full(still.blur_px))
    froth, pulp = (full(mask.view(np.uint8)) for mask in (still.froth, still.pulp))
    maps = targets(full(still.labels), froth, pulp, least_px)
    return planes.astype(np.float16), maps.astype(np.float16)


def targets(labels: NDArray, froth: NDArray, pulp: NDArray, least_px: NDArray) -> NDArray:
    """Return what the network should answer, in the order of its maps, at half size."""
    y, x = np.indices(labels.shape, np.float32)
    areas = np.maximum(np.bincount(labels.ravel()), 1)

    def spread(values: NDArray) -> NDArray[np.float32]:
        return values.astype(np.float32).take(labels)

    def halved(plane: NDArray) -> NDArray[np.float32]:
        half = (SIDE_PX // 2,) * 2
        return cv2.resize(np.asarray(plane, np.float32), half, interpolation=cv2.INTER_AREA)

    dx, dy = (spread(np.bincount(labels.ravel(), p.ravel()) / areas) - p for p in (x, y))
    diameter = spread(2 * np.sqrt(areas / np.pi))
    bubble = (labels > 0).astype(np.float32)
    clearness = diameter / least_px
    # The pull fades near the centre, where its direction cannot be told, and in hopeless fines.
    pull = bubble * np.clip(5 * clearness - 1.75, 0, 1)
    pull /= np.maximum(np.sqrt(dx * dx + dy * dy), 0.15 * diameter)
    edge = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0

    cover, fines = halved(bubble), halved(bubble * np.clip(2.75 - 2.5 * clearness, 0, 1))
    # A narrow gap is of the same class as the bubbles round it.
    fines_near, cover_near = (plane + 0.01 * cv2.blur(plane, (9, 9)) for plane in (fines, cover))
    fine = np.minimum(fines_near / (cover_near + 1e-6), 1)
    froth, pulp = halved(froth), halved(pulp)
    return np.stack(
        [
            halved(dx * pull),
            halved(dy * pull),
            cover,
            halved(bubble * np.log2(diameter)) / np.maximum(cover, 0.1),
            np.log2(halved(least_px)),
            froth * (1 - fine),
            froth * fine,
            pulp,
            1 - froth - pulp,
            halved(edge & (clearness > 0.5)),
        ]
    )

"""Training batches, cut from the simulator's pictures and from nothing else."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.segmentation import network_input
from frothscope.simulate import random_still, random_wall

SIDE_PX = 256
#: To save rendering time, each picture is cut several times while it is in the pool.
POOL = 500
NEW_PER_BATCH = 1
#: (crops, side): many small crops give variety, and a few large ones show whole large bubbles.
BATCHES = ((8, 128), (8, 128), (4, 192))


class Source(NamedTuple):
    """One sort of training picture."""

    share: float
    #: A kind of `random_still`, or "wall".
    kind: str
    #: Range of the main bubbles' diameter.
    diameters_px: tuple[float, float]
    #: Chance that it is rendered small and enlarged, as the segmenter enlarges a small picture.
    enlarged: float


def targets(labels: NDArray[np.int32], froth: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return what the network should answer, in the order of its maps, at half size."""
    y, x = np.indices(labels.shape, np.float32)
    areas = np.maximum(np.bincount(labels.ravel()), 1)

    def spread(values: NDArray) -> NDArray[np.float32]:
        return values.astype(np.float32).take(labels)

    dx, dy = (spread(np.bincount(labels.ravel(), p.ravel()) / areas) - p for p in (x, y))
    radius = spread(np.sqrt(areas / np.pi))
    bubble = (labels > 0).astype(np.float32)
    # The pull fades near the centre, where its direction cannot be told.
    length = np.maximum(np.sqrt(dx * dx + dy * dy), 0.3 * radius)
    numbers = labels.astype(np.float32)
    edge = cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    pull = bubble / length
    maps = [dx * pull, dy * pull, bubble, edge, bubble * np.log2(2 * radius), froth]
    area = {"dsize": None, "fx": 0.5, "fy": 0.5, "interpolation": cv2.INTER_AREA}
    halved = np.stack([cv2.resize(plane.astype(np.float32), **area) for plane in maps])
    halved[4] /= np.maximum(halved[2], 0.1)
    return halved


def picture(
    rng: np.random.Generator, sources: Sequence[Source]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    chosen = rng.choice(len(sources), p=[source.share for source in sources])
    _, kind, diameters_px, enlarged = sources[chosen]
    diameter_px = float(np.exp(rng.uniform(*np.log(diameters_px))))
    zoom = rng.choice([2, 2, rng.uniform(1.1, 2.2)]) if rng.random() < enlarged else 1
    seed, size_px = int(rng.integers(2**62)), (round(SIDE_PX / zoom),) * 2
    if kind == "wall":
        still = random_wall(seed, size_px=size_px)
    else:
        still = random_still(seed, size_px=size_px, diameter_px=diameter_px / zoom, kind=kind)

    def full(plane: NDArray, method: int = cv2.INTER_NEAREST_EXACT) -> NDArray:
        return cv2.resize(plane, (SIDE_PX, SIDE_PX), interpolation=method)

    grey = full(cv2.cvtColor(still.rgb, cv2.COLOR_RGB2GRAY), cv2.INTER_CUBIC)
    return network_input(grey), targets(full(still.labels), full(still.froth.view(np.uint8)))


def crop(
    rng: np.random.Generator, planes: NDArray, maps: NDArray, side: int
) -> tuple[NDArray, ...]:
    """Cut a window, mirror it at random, and vary its contrast as a wider view would."""
    top, left = rng.integers((SIDE_PX - side) // 2 + 1, size=2)
    planes = planes[:, 2 * top : 2 * top + side, 2 * left : 2 * left + side].copy()
    maps = maps[:, top : top + side // 2, left : left + side // 2].copy()
    planes[0] = planes[0] * rng.lognormal(-0.05, 0.2) + rng.normal(0, 0.25)
    for component, axis in enumerate((2, 1)):
        if rng.random() < 0.5:
            planes, maps = np.flip(planes, axis), np.flip(maps, axis)
            maps[component] *= -1
    if rng.random() < 0.5:
        planes, maps = planes.swapaxes(1, 2), maps.swapaxes(1, 2)[[1, 0, 2, 3, 4, 5]]
    return planes, maps


def batches(
    seed: int, sources: Sequence[Source]
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Yield (planes, maps) without end."""
    rng = np.random.default_rng(seed)
    pool = [picture(rng, sources) for _ in range(40)]
    while True:
        for count, side in BATCHES:
            pool = pool[-POOL:] + [picture(rng, sources) for _ in range(NEW_PER_BATCH)]
            chosen = rng.choice(len(pool), count, replace=False)
            planes, maps = zip(*(crop(rng, *pool[i], side) for i in chosen), strict=True)
            yield np.stack(planes), np.stack(maps)

"""What both trainings share. Neither touches PyTorch's random state or thread settings."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[NDArray[np.intp]]:
    """Yield row numbers, epoch after shuffled epoch.

    An epoch's batches are of even size, since a last one of a row or two would jolt the weights.
    """
    while True:
        yield from np.array_split(rng.permutation(rows), -(-rows // size))

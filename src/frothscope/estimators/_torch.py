"""What both trainings share. Both leave PyTorch's random state and thread settings as they were."""

from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep small steps on one core. On a busy computer, threads mostly wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)

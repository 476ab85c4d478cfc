"""Short names for the random draws that the ranges of the stills are written in."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

_T = TypeVar("_T")


class Dice:
    """A seeded source of draws."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def even(self, least: float, most: float) -> float:
        return least + (most - least) * self.rng.random()

    def log(self, least: float, most: float) -> float:
        return float(least * (most / least) ** self.rng.random())

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sometimes(self, probability: float, least: float, most: float) -> float:
        return self.even(least, most) if self.chance(probability) else 0.0

    def pick(self, choices: Sequence[_T]) -> _T:
        return choices[int(self.rng.integers(len(choices)))]

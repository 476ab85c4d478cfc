"""What every estimator here does with its constructor arguments."""

from numbers import Integral

import numpy as np
from sklearn.utils import check_random_state

from frothscope.core import InputError

RandomState = int | np.random.RandomState | None


def generator(random_state: RandomState) -> np.random.Generator:
    """Return a private generator for scikit-learn's `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def check_counts(**counts: int | None) -> None:
    """Raise unless each value that is given is a whole number from 1 up."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"{name} must be a whole number from 1 up, not {count!r}.")

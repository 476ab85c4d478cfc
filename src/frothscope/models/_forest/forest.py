"""A fitted forest."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from frothscope.models._forest._kernels import leaf_sums
from frothscope.models._matrix import Floats
from frothscope.models._stored import Array, Stored


class Forest(Stored):
    """Trees laid end to end. A leaf is its own child."""

    kind: Literal["forest"] = "forest"
    roots: Array
    children: Array
    features: Array
    thresholds: Array
    values: Array

    @model_validator(mode="after")
    def _check_walk_is_safe(self) -> Self:
        """The walk itself checks no index."""
        count, indices = self.features.size, (self.roots, self.children, self.features)
        if not (
            self.features.shape == self.thresholds.shape == self.values.shape[:-1] == (count,)
            and (self.roots.ndim, self.children.shape) == (1, (count, 2))
            and all(array.dtype == np.int32 and array.min() >= 0 for array in indices)
            and self.thresholds.dtype == self.values.dtype == np.float64
            and max(self.roots.max(), self.children.max()) < count
        ):
            raise ValueError("a tree's nodes do not fit together")
        if (self.children < np.arange(count)[:, None]).any():
            raise ValueError("a tree has a loop")
        return self

    def __call__(self, inputs: Floats) -> Floats:
        if self.features.max() >= inputs.shape[1]:
            raise ValueError("a tree asks for an input that there is not")
        columns = np.ascontiguousarray(inputs.T, np.float32)  # as the trees saw them
        trees = self.roots, self.children, self.features, self.thresholds, self.values
        return leaf_sums(columns, *trees).T / len(self.roots)

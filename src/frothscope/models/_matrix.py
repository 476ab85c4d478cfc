"""Rows of inputs that are worked out when asked for.

A month of readings, with each input's changes beside it, would fill a gigabyte for every copy.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from frothscope.estimators import Indices

Floats = NDArray[np.float64]

_BLOCK_ROWS, _BLOCK_CELLS = 1024, 500_000


@dataclass(frozen=True, eq=False)
class InputMatrix:
    """(rows, inputs), NaN where missing. Only `array` and the blocks take memory."""

    #: Returns a new array of the given rows and columns.
    _read: Callable[[Indices, Indices], Floats]
    _rows: Indices
    _columns: Indices

    @classmethod
    def read_by(
        cls, read: Callable[[Indices, Indices], Floats], shape: tuple[int, ...]
    ) -> "InputMatrix":
        return cls(read, np.arange(shape[0]), np.arange(shape[1]))

    @classmethod
    def of(cls, values: Floats) -> "InputMatrix":
        return cls.read_by(partial(_cells, np.asarray(values, np.float64)), values.shape)

    @classmethod
    def of_columns(cls, arrays: Sequence[Floats], rows: int) -> "InputMatrix":
        def read(rows: Indices, columns: Indices) -> Floats:
            block = np.empty((len(columns), len(rows)))
            for column, out in zip(columns.tolist(), block, strict=True):
                arrays[column].take(rows, out=out, mode="wrap")  # the default mode copies twice
            return block.T

        return cls.read_by(read, (rows, len(arrays)))

    @classmethod
    def beside(cls, parts: Sequence["InputMatrix"]) -> "InputMatrix":
        edges = np.cumsum([0, *(part.shape[1] for part in parts)])

        def read(rows: Indices, columns: Indices) -> Floats:
            block = np.empty((len(rows), len(columns)), order="F")
            for part, (start, end) in zip(parts, pairwise(edges), strict=True):
                if (own := (columns >= start) & (columns < end)).any():
                    block[:, own] = part.at(rows, columns[own] - start)
            return block

        return cls.read_by(read, (len(parts[0]), edges[-1]))

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._rows), len(self._columns)

    def at(self, rows: Indices | slice, columns: Indices | slice = slice(None)) -> Floats:
        return self._read(self._rows[rows], self._columns[columns])

    def array(self) -> Floats:
        return np.ascontiguousarray(self.at(slice(None)))

    def take(self, rows: ArrayLike) -> "InputMatrix":
        return replace(self, _rows=self._rows[np.asarray(rows)])

    def select(self, columns: Indices | NDArray[np.bool_]) -> "InputMatrix":
        return replace(self, _columns=self._columns[columns])

    def changed(self, change: Callable[[Floats, Indices, Indices], Floats]) -> "InputMatrix":
        """Return other values. `change` gets a block to keep, with its rows and its columns."""
        return self.read_by(lambda rows, at: change(self.at(rows, at), rows, at), self.shape)

    def filled(self, fill: Floats) -> "InputMatrix":
        """Return it with each column's missing values set to its `fill`."""

        def change(block: Floats, _: Indices, columns: Indices) -> Floats:
            np.copyto(block, fill[columns], where=np.isnan(block))
            return block

        return self.changed(change)

    def row_blocks(self) -> Iterator[Floats]:
        for start in range(0, max(len(self), 1), _BLOCK_ROWS):
            yield self.at(slice(start, start + _BLOCK_ROWS))

    def by_rows(self, work: Callable[[Floats], ArrayLike]) -> NDArray:
        """Return `work` of all rows. It must treat each row on its own."""
        # On such small blocks, further threads of BLAS mostly wait, and at full load.
        with threadpool_limits(1, "blas") if len(self) > _BLOCK_ROWS else nullcontext():
            return np.concatenate([work(block) for block in self.row_blocks()])

    def by_columns(self, work: Callable[[Floats], ArrayLike]) -> NDArray:
        """Return `work` of all columns. It must treat each column on its own."""
        step = _BLOCK_CELLS // max(len(self), 1) + 1
        starts = range(0, max(self.shape[1], 1), step)
        blocks = (self.at(slice(None), slice(start, start + step)) for start in starts)
        return np.concatenate([work(block) for block in blocks], axis=-1)

    @cached_property
    def medians(self) -> Floats:
        """Of each column's values; zero where it has none."""

        def of_block(block: Floats) -> Floats:
            ranked = np.sort(block.T)  # with NaN last; far quicker than nanmedian
            counts = len(block) - np.isnan(ranked).sum(axis=1)
            middle = np.take_along_axis(ranked, np.c_[(counts - 1) // 2, counts // 2], axis=1)
            return np.where(counts, middle.mean(axis=1), 0.0)

        return self.by_columns(of_block)

    def means_by(self, keys: Indices) -> Floats:
        """Return the mean of the rows of each distinct key, in the keys' sorted order."""
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sums = self.take(order).by_columns(lambda block: np.add.reduceat(block, starts))
        return np.divide(sums, np.diff(starts, append=len(keys))[:, None], order="C")


def _cells(values: Floats, rows: Indices, columns: Indices) -> Floats:
    is_all = np.array_equal(columns, np.arange(values.shape[1]))
    return values[rows] if is_all else values[np.ix_(rows, columns)]

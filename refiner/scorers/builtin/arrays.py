"""What the built-in networks are made of. One `forward` serves numpy, for scoring, and torch, for training."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

Array = Any
"""Of numpy or of torch."""


class Runs(NamedTuple):
    """A table's rows in consecutive groups, some of which may be empty."""

    lengths: Array
    owner: Array
    """The group of each row."""
    starts: Array

    @classmethod
    def of(cls, lengths: Array) -> Self:
        return cls(lengths, np.arange(len(lengths)).repeat(lengths), lengths.cumsum() - lengths)


class Numpy:
    """The operations in which numpy and torch differ."""

    def linear(self, weights: Array, *inputs: Array) -> Array:
        """Of the inputs side by side. The last row of the weights is the bias."""
        start = inputs[0].shape[1]
        product = inputs[0] @ weights[:start]
        for table in inputs[1:]:
            product += table @ weights[start : (start := start + table.shape[1])]
        product += weights[-1]
        return product

    def layer(self, weights: Array, *inputs: Array) -> Array:
        return self.relu(self.linear(weights, *inputs))

    def relu(self, table: Array) -> Array:
        return np.maximum(table, 0)

    def join(self, *tables: Array) -> Array:
        return np.concatenate(tables, axis=1)

    def take(self, table: Array, rows: Array) -> Array:
        """For each row of `rows`, the rows that it names, side by side."""
        return table.take(rows, axis=0).reshape(len(rows), -1)

    def mean(self, table: Array, runs: Runs) -> Array:
        return self._reduce(np.add, table, runs) / np.maximum(runs.lengths, 1).astype(np.float32)[:, None]

    def max(self, table: Array, runs: Runs) -> Array:
        return self._reduce(np.maximum, table, runs)

    def product(self, left: Array, right: Array) -> Array:
        """Either may be a constant."""
        return left @ right

    def noise(self, table: Array) -> Array:
        """Dropout, in training."""
        return table

    def _reduce(self, operation: np.ufunc, table: Array, runs: Runs) -> Array:
        if runs.lengths.all():
            return operation.reduceat(table, runs.starts)
        reduced, full = np.zeros((len(runs.lengths), table.shape[1]), np.float32), runs.lengths > 0
        reduced[full] = operation.reduceat(table, runs.starts[full])
        return reduced


def stacked(parts: Sequence[object], name: str, width: int = 1, dtype: type = np.uint32) -> Array:
    """One table from the flat tables that the parts hold under this name."""
    joined = b"".join(map(attrgetter(name), parts))
    return np.frombuffer(joined, dtype).reshape(-1, width).astype(np.int64)


def one_hot(parts: Sequence[object], name: str, features: Mapping[str, int]) -> Array:
    """`features` has the number of values that each column takes."""
    rows, sizes = stacked(parts, name, len(features), np.uint8), np.array(list(features.values()))
    hot = np.zeros((len(rows), sizes.sum()), np.float32)
    hot.put(rows + (sizes.cumsum() - sizes) + np.arange(0, hot.size, hot.shape[1])[:, None], 1)
    return hot

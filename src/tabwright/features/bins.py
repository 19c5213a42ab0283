"""Numbers as bytes: 0 is missing, 1 to 255 are ranges of values in rising order."""

from functools import cached_property

import numpy as np

from tabwright.common.plain import Plain, require_array
from tabwright.features.compiled import by_column, compiled

EDGES = 254
# Edges follow ranks mostly and values a little, so that a long tail is not one bin.
VALUE_SHARE = 0.12


class Binner(Plain, frozen=True):
    edges: np.ndarray  # (columns, 256), padded with infinity

    @classmethod
    def fit(cls, sample: np.ndarray) -> Binner:
        edges = np.full((sample.shape[1], 256), np.inf, np.float32)
        for row, column in zip(edges, np.sort(sample.T, axis=1), strict=True):
            found = _edges_of(column[: np.searchsorted(column, np.nan)])
            row[: len(found)] = found
        return cls(edges)

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        bins = np.empty(numbers.shape[::-1], np.uint8)
        _search(by_column(numbers), self.edges, bins)
        return bins.T

    @cached_property
    def counts(self) -> np.ndarray:
        """How many bins each column has."""
        return (np.isfinite(self.edges).sum(axis=1) + 1).astype(np.float32)

    def check(self, width: int) -> None:
        require_array("bin edges", self.edges, np.float32, width, 256)


def _edges_of(ordered: np.ndarray) -> np.ndarray:
    steps = np.flatnonzero(ordered[1:] != ordered[:-1])
    edges = ordered[steps] / 2 + ordered[steps + 1] / 2
    if len(edges) <= EDGES:
        return edges
    # A value that many rows share takes one bin, however many they are.
    rank = np.cumsum(np.minimum(np.diff(steps, prepend=-1), len(ordered) / EDGES))
    value = edges.astype(np.float64) - edges[0]
    position = (1 - VALUE_SHARE) * rank / rank[-1] + VALUE_SHARE * value / value[-1]
    return edges[np.unique(np.searchsorted(position, np.arange(1, EDGES + 1) / (EDGES + 1)))]


@compiled
def _search(numbers: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    for column in range(numbers.shape[0]):
        for row in range(numbers.shape[1]):
            value = numbers[column, row]
            below = np.uint64(0)
            for shift in range(8):
                step = np.uint64(128 >> shift)
                below += step * np.uint64(edges[column, below + step - np.uint64(1)] < value)
            bins[column, row] = (below + np.uint64(1)) * np.uint64(value == value)

"""A weighted sum of Laplace kernels around centres, and its evaluator."""

import numpy as np

from tabwright.common.plain import Plain, require_array
from tabwright.features.compiled import compiled, vectorised
from tabwright.model.elementary import decay

TILE = 256  # centres that stay in the first-level cache while rows pass


class Kernel(Plain, frozen=True):
    centres: np.ndarray  # (dimensions, centres)
    weights: np.ndarray  # (outputs, centres)
    bias: np.ndarray

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(matrix), len(self.bias)))
        _weighted_sums(np.array(matrix, np.float32, order="C"), self.centres, self.weights, sums)
        return sums + self.bias

    @property
    def nanoseconds(self) -> float:
        return 0.02 * self.centres.size + 0.06 * self.weights.size + 0.15 * self.centres.shape[1]

    def check(self, width: int) -> int:
        require_array("kernel centres", self.centres, np.float32, width, None)
        require_array("kernel weights", self.weights, np.float32, None, self.centres.shape[1])
        require_array("kernel bias", self.bias, np.float32, len(self.weights))
        return len(self.weights)


def similarities(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """exp(-distance) between two sets of rows, as (points, centres)."""
    result = np.empty((len(points), len(centres)))
    _all_pairs(np.array(points, np.float32, order="C"), np.array(centres.T, np.float32, order="C"), result)
    return result


@compiled
def _tile(
    points: np.ndarray, row: int, centres: np.ndarray, first: int, count: int, near: np.ndarray
) -> None:
    """Distances come from differences: expanding the square would lose the small ones to rounding."""
    near.fill(0)
    whole = len(centres) // 4 * 4
    for axis in range(0, whole, 4):
        a, b, c, d = points[row, axis], points[row, axis + 1], points[row, axis + 2], points[row, axis + 3]
        for index in range(count):
            at = np.uint64(first + index)
            e, f = centres[axis, at] - a, centres[axis + 1, at] - b
            g, h = centres[axis + 2, at] - c, centres[axis + 3, at] - d
            near[index] += (e * e + f * f) + (g * g + h * h)
    for axis in range(whole, len(centres)):
        a = points[row, axis]
        for index in range(count):
            e = centres[axis, np.uint64(first + index)] - a
            near[index] += e * e
    for index in range(count):
        near[index] = decay(np.sqrt(near[index]))


@compiled
def _all_pairs(points: np.ndarray, centres: np.ndarray, result: np.ndarray) -> None:
    near = np.empty(TILE, np.float32)
    for first in range(0, centres.shape[1], TILE):
        count = min(TILE, centres.shape[1] - first)
        for row in range(len(points)):
            _tile(points, row, centres, first, count, near)
            for index in range(count):
                result[row, np.uint64(first + index)] = near[index]


@vectorised
def _weighted_sums(points: np.ndarray, centres: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    near = np.empty(TILE, np.float32)
    for first in range(0, centres.shape[1], TILE):
        count = min(TILE, centres.shape[1] - first)
        for row in range(len(points)):
            _tile(points, row, centres, first, count, near)
            for output in range(len(weights)):
                total = 0.0  # in 64 bits: large weights of opposite signs cancel
                for index in range(count):
                    total += np.float64(near[index]) * weights[output, np.uint64(first + index)]
                sums[row, output] += total

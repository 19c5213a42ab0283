"""A support vector machine, in libsvm's layout, and its evaluator."""

from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from tabwright.common.plain import Plain, require, require_array

CHUNK_CELLS = 1 << 19  # in the kernel values, or the duels, of the rows that are evaluated together


class SupportVectors(Plain, frozen=True):
    """One decision value; or, where three or more classes duel in pairs, a score for each."""

    holds_rows: ClassVar[bool] = True

    vectors: np.ndarray  # (vectors, dimensions), in order of class
    starts: np.ndarray  # (classes + 1): where each class's vectors begin; two entries if there are no duels
    weights: np.ndarray  # (rivals, vectors): a vector's weight in the duel with each other class
    bias: np.ndarray  # one for each duel
    gamma: float | None  # of the RBF kernel; None for the linear one

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        chunks = len(matrix) * max(len(self.vectors), 2 * len(self.bias)) // CHUNK_CELLS
        return np.concatenate([self._scores(rows) for rows in np.array_split(matrix, 1 + chunks)])

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        kernel = self._kernel(rows.astype(np.float64))
        sums = np.stack([kernel[:, a:b] @ self.weights[:, a:b].T for a, b in pairwise(self.starts)], axis=1)
        classes = sums.shape[1]
        if classes == 1:
            return sums[:, 0] + self.bias
        first, second = np.triu_indices(classes, 1)
        margins = np.zeros((len(rows), classes, classes))
        margins[:, first, second] = sums[:, first, second - 1] + sums[:, second, first] + self.bias
        margins[:, second, first] = -margins[:, first, second]
        # As in scikit-learn: the duels won, and the margins squeezed so that they only break ties.
        total = margins.sum(axis=2)
        return (margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))

    def _kernel(self, rows: np.ndarray) -> np.ndarray:
        products = rows @ self._precise.T
        if self.gamma is None:
            return products
        squares = (rows**2).sum(axis=1, keepdims=True) + (self._precise**2).sum(axis=1) - 2 * products
        return np.exp(-self.gamma * np.maximum(squares, 0))

    @cached_property
    def _precise(self) -> np.ndarray:
        return self.vectors.astype(np.float64)

    @property
    def nanoseconds(self) -> float:
        each = 1 if self.gamma is None else 6
        return 0.05 * (self.vectors.size + self.weights.size) + each * len(self.vectors) + 15 * len(self.bias)

    def check(self, width: int) -> int:
        require_array("support vectors", self.vectors, np.float32, None, width)
        require_array("class starts", self.starts, np.int32, None)
        classes = len(self.starts) - 1
        spans = classes > 0 and self.starts[0] == 0 and self.starts[-1] == len(self.vectors)
        require(spans and (np.diff(self.starts) >= 0).all(), "class starts should rise through the vectors")
        require_array("vector weights", self.weights, np.float64, max(classes - 1, 1), len(self.vectors))
        require_array("duel bias", self.bias, np.float64, max(classes * (classes - 1) // 2, 1))
        return classes

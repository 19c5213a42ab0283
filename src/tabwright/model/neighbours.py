"""A table of training rows, of which the nearest vote."""

from typing import ClassVar, Literal

import numpy as np

from tabwright.common.plain import Plain, require, require_array, require_indices
from tabwright.features.compiled import compiled
from tabwright.features.lesson import output_count

TILE = 512  # stored rows whose distances stay in the first-level cache


class Neighbours(Plain, frozen=True):
    holds_rows: ClassVar[bool] = True

    rows: np.ndarray  # (dimensions, rows)
    answers: np.ndarray  # class codes, or values
    weights: np.ndarray
    classes: int  # 0 for regression
    count: int
    power: Literal[1, 2]  # Manhattan or Euclidean distance
    by_distance: bool  # whether a vote is divided by its distance; then exact matches decide alone

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        nearest = np.zeros((len(matrix), self.count), np.int64)
        distances = np.full(nearest.shape, np.inf)
        _find(np.array(matrix, np.float64, order="C"), self.rows, self.power == 1, nearest, distances)
        votes = self.weights[nearest].astype(np.float64)
        if self.by_distance:
            exact = distances == 0
            votes *= np.where(exact[:, :1], exact, (distances + exact) ** (-1 / self.power))
        totals = votes.sum(axis=1, keepdims=True)
        if not self.classes:
            return (votes * self.answers[nearest]).sum(axis=1, keepdims=True) / totals
        shares = np.zeros((len(matrix), self.classes))
        np.add.at(shares, (np.arange(len(matrix))[:, None], self.answers[nearest]), votes)
        return shares[:, -output_count(self.classes) :] / totals

    @property
    def nanoseconds(self) -> float:
        return 0.08 * self.rows.size + 0.5 * self.rows.shape[1] + 50 * self.count

    def check(self, width: int) -> int:
        require_array("stored rows", self.rows, np.float32, width, None)
        rows = self.rows.shape[1]
        require_array("stored answers", self.answers, np.int32 if self.classes else np.float32, rows)
        require_array("stored weights", self.weights, np.float32, rows)
        require(0 < self.count <= rows, "the number of neighbours should lie between 1 and that of the rows")
        if self.classes:
            require_indices("stored classes", self.answers, self.classes)
        return output_count(self.classes)


@compiled
def _find(
    points: np.ndarray, rows: np.ndarray, manhattan: bool, nearest: np.ndarray, distances: np.ndarray
) -> None:
    """Each point's nearest rows in order, with their sums of powers. Of equally near rows, the first wins."""
    sums = np.empty(TILE)
    for first in range(0, rows.shape[1], TILE):
        count = min(TILE, rows.shape[1] - first)
        for point in range(len(points)):
            sums.fill(0)
            for axis in range(len(rows)):
                value = points[point, axis]
                for index in range(count):
                    gap = abs(rows[axis, np.uint64(first + index)] - value)
                    sums[index] += gap if manhattan else gap * gap
            for index in range(count):
                place = nearest.shape[1] - 1
                if sums[index] < distances[point, place]:
                    while place and sums[index] < distances[point, place - 1]:
                        distances[point, place] = distances[point, place - 1]
                        nearest[point, place] = nearest[point, place - 1]
                        place -= 1
                    distances[point, place], nearest[point, place] = sums[index], first + index

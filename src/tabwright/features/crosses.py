"""Arithmetic between pairs of number columns: relations that trees can only approach in steps."""

import numpy as np

from tabwright.common.plain import Plain, require_array, require_indices
from tabwright.features.compiled import by_column, compiled
from tabwright.features.encoding import Batch, Encoding

OPERATIONS = DIFFERENCE, SUM, PRODUCT, RATIO = range(4)
LARGEST = np.float32(1e37)


class Crosses(Plain, frozen=True):
    terms: np.ndarray  # (crosses, 3): operation, left column, right column

    def __call__(self, batch: Batch) -> np.ndarray:
        crossed = np.empty((len(self.terms), len(batch)), np.float32)
        _cross(by_column(batch.numbers), self.terms, crossed)
        return crossed.T

    @property
    def nanoseconds(self) -> float:
        return 0.3 * len(self.terms)

    def check(self, encoding: Encoding) -> int:
        require_array("crosses", self.terms, np.int32, None, 3)
        require_indices("crossed columns", self.terms[:, 1:], encoding.number_width)
        return len(self.terms)


@compiled
def _cross(numbers: np.ndarray, terms: np.ndarray, crossed: np.ndarray) -> None:
    for index in range(len(terms)):
        operation, left, right = terms[index, 0], terms[index, 1], terms[index, 2]
        for row in range(numbers.shape[1]):
            a, b = numbers[left, row], numbers[right, row]
            if operation == DIFFERENCE:
                value = a - b
            elif operation == SUM:
                value = a + b
            elif operation == PRODUCT:
                value = a * b
            else:
                value = a / b
            crossed[index, row] = value if abs(value) < LARGEST else np.float32(np.nan)

"""Trees that bin their input themselves."""

import numpy as np

from tabwright.common.plain import Plain
from tabwright.features.bins import Binner
from tabwright.model.forest import Forest


class BinnedForest(Plain, frozen=True):
    binner: Binner
    forest: Forest

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return self.forest(self.binner(matrix))

    @property
    def nanoseconds(self) -> float:
        return 3 * len(self.binner.edges) + self.forest.nanoseconds

    def check(self, width: int) -> int:
        self.binner.check(width)
        return self.forest.check(width)

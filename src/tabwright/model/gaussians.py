"""Gaussian naive Bayes: a bell curve for each class and column."""

import numpy as np

from tabwright.common.plain import Plain, require, require_array
from tabwright.features.lesson import output_count


class Gaussians(Plain, frozen=True):
    """Gives logits. They are differences of large numbers where a variance is tiny, so all is in 64 bits."""

    means: np.ndarray  # (classes, columns)
    precisions: np.ndarray  # 1 / variance
    bias: np.ndarray  # the log of each class's prior and of its curves' heights

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        curves = zip(self.means, self.precisions, strict=True)
        logits = (
            self.bias - np.column_stack([(matrix - mean) ** 2 @ precision for mean, precision in curves]) / 2
        )
        return logits if len(self.bias) > 2 else np.diff(logits)

    @property
    def nanoseconds(self) -> float:
        return 1.5 * self.means.size

    def check(self, width: int) -> int:
        require_array("class means", self.means, np.float64, None, width)
        require_array("class precisions", self.precisions, np.float64, *self.means.shape)
        require_array("class priors", self.bias, np.float64, len(self.means))
        require(len(self.bias) > 1, "naive Bayes should have two classes or more")
        return output_count(len(self.bias))

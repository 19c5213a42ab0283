"""The view of a classic pipeline: impute, scale, one-hot encode, then select or project."""

import numpy as np

from tabwright.common.plain import Plain, require_array, require_indices
from tabwright.features.encoding import Batch, Encoding
from tabwright.features.targets import TextScores

LIMIT = 1e30  # leaves room for sums of such values in 32 bits


class Preprocessing(Plain, frozen=True):
    """It computes in 64 bits and ends in 32, when large raw values have lost their offset."""

    texts: tuple[TextScores, ...]  # count as numbers, after the batch's own
    fill: np.ndarray  # for a missing number
    centre: np.ndarray
    factor: np.ndarray
    commonest: np.ndarray  # the code for a missing category
    one_hot: np.ndarray  # (flags, 2): a category column and one of its codes
    kept: np.ndarray | None = None  # by univariate selection
    components: np.ndarray | None = None  # (columns + 1, components); the last row is the offset

    def __call__(self, batch: Batch) -> np.ndarray:
        return self.reduce(self.encode(batch, raw_numbers(batch, [text(batch) for text in self.texts])))

    def encode(self, batch: Batch, numbers: np.ndarray) -> np.ndarray:
        """Scaled numbers, then a flag for each level. A level that training did not see sets none."""
        scaled = (np.where(np.isnan(numbers), self.fill, numbers) - self.centre) * self.factor
        codes = np.where(batch.codes == batch.encoding.levels, self.commonest, batch.codes)
        return np.hstack([scaled, codes[:, self.one_hot[:, 0]] == self.one_hot[:, 1]])

    def reduce(self, matrix: np.ndarray) -> np.ndarray:
        if self.kept is not None:
            matrix = matrix[:, self.kept]
        if self.components is not None:
            matrix = matrix @ self.components[:-1] + self.components[-1]
        return matrix.clip(-LIMIT, LIMIT).astype(np.float32, order="F")

    @property
    def nanoseconds(self) -> float:
        projection = 0 if self.components is None else 0.05 * self.components.size
        return (
            5 * len(self.fill) + 3 * len(self.one_hot) + projection + sum(t.nanoseconds for t in self.texts)
        )

    def check(self, encoding: Encoding) -> int:
        width = encoding.number_width + sum(text.check(encoding) for text in self.texts)
        for name in ("fill", "centre", "factor"):
            require_array(f"a pipeline's {name}", getattr(self, name), np.float64, width)
        require_array("commonest codes", self.commonest, np.int32, len(encoding.levels))
        require_array("one-hot codes", self.one_hot, np.int32, None, 2)
        require_indices("one-hot columns", self.one_hot[:, 0], len(encoding.levels))
        width += len(self.one_hot)
        if self.kept is not None:
            require_array("kept columns", self.kept, np.int32, None)
            require_indices("kept columns", self.kept, width)
            width = len(self.kept)
        if self.components is not None:
            require_array("principal components", self.components, np.float64, width + 1, None)
            width = self.components.shape[1]
        return width


def raw_numbers(batch: Batch, text_scores: list[np.ndarray]) -> np.ndarray:
    return np.hstack([batch.numbers, *text_scores], dtype=np.float64)

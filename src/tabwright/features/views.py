"""A view is the matrix that one member sees: shared columns, then columns of its own."""

from typing import Literal

import numpy as np

from tabwright.common.plain import Plain, require_array, require_indices
from tabwright.features.bins import Binner
from tabwright.features.compiled import side_by_side
from tabwright.features.crosses import Crosses
from tabwright.features.encoding import Batch, Encoding
from tabwright.features.scaling import Scaler
from tabwright.features.targets import TargetMeans, TextScores

Shared = Literal["bins", "dense", "straight", "ranked"]
Extra = Crosses | TargetMeans | TextScores


class View(Plain, frozen=True):
    """Bytes for trees, or scaled floats for the other learners."""

    shared: Shared  # the matrix of the batch that it starts from
    finish: Binner | Scaler  # puts the extras in the same form
    extras: tuple[Extra, ...] = ()
    columns: np.ndarray | None = None  # the shared columns that are kept; all if None

    def __call__(self, batch: Batch) -> np.ndarray:
        return self.assemble(batch, [extra(batch) for extra in self.extras])

    def assemble(self, batch: Batch, extra_values: list[np.ndarray]) -> np.ndarray:
        """The view with given values for the extras, which on training rows are cross-fitted."""
        shared = getattr(batch, self.shared)
        if self.columns is not None:
            shared = shared.T[self.columns].T
        if not extra_values:
            return shared
        return side_by_side([shared, self.finish(side_by_side(extra_values))])

    @property
    def nanoseconds(self) -> float:
        """The modelled cost of a row, beyond the shared columns."""
        finish = 3 * len(self.finish.edges if isinstance(self.finish, Binner) else self.finish.centre)
        return finish + sum(extra.nanoseconds for extra in self.extras)

    def check(self, encoding: Encoding) -> int:
        """Validate stored indices and shapes, and return the view's width."""
        width = encoding.bins_width if self.shared == "bins" else encoding.dense_width
        if self.columns is not None:
            require_array("kept columns", self.columns, np.int32, None)
            require_indices("kept columns", self.columns, width)
            width = len(self.columns)
        own = sum(extra.check(encoding) for extra in self.extras)
        self.finish.check(own)
        return width + own

"""Training rows with their target: all that a label-aware feature may learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tabwright.features.encoding import Batch, Encoding

Crossing = tuple[np.ndarray, np.ndarray]  # rows to learn from, rows to apply the result to
SUMMARIES = 8
CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Lesson:
    source: Batch
    rows: np.ndarray  # of the source. They are gathered on demand, as a large table has no room for a copy.
    y: np.ndarray  # class codes, or the standardised target
    classes: int  # 0 for regression
    weights: np.ndarray  # with a mean near one
    split: Callable[[], list[Crossing]]

    @property
    def outputs(self) -> int:
        return output_count(self.classes)

    @property
    def encoding(self) -> Encoding:
        return self.source.encoding

    @cached_property
    def batch(self) -> Batch:
        return self.source.take(self.rows)

    def take(self, chosen: np.ndarray | slice) -> Batch:
        return self.source.take(self.rows[chosen])

    def map(self, function: Callable[[Batch, slice], np.ndarray], order: Literal["C", "F"]) -> np.ndarray:
        """A matrix for all rows, from a function of a chunk and its place among them."""
        step = CHUNK_CELLS // (self.encoding.dense_width + len(self.encoding.levels))
        if len(self.y) <= step:
            return np.asarray(function(self.batch, slice(None)), order=order)
        for first in range(0, len(self.y), step):
            chunk = slice(first, first + step)
            part = function(self.take(chunk), chunk)
            if not first:
                matrix = np.empty((len(self.y), part.shape[1]), part.dtype, order)
            matrix[chunk] = part
        return matrix

    @cached_property
    def crossings(self) -> list[Crossing]:
        """Inner folds, which obey the run's groups and time order."""
        return self.split()

    @cached_property
    def targets(self) -> np.ndarray:
        """(rows, outputs): the value, the second class's flag, or a flag for each class."""
        column = self.y[:, None]
        return (column if self.classes <= 2 else column == np.arange(self.classes)).astype(np.float32)

    @cached_property
    def summaries(self) -> np.ndarray:
        """The target, centred, in a few columns: many classes are mixed by fixed random signs."""
        centred = self.targets - np.average(self.targets, axis=0, weights=self.weights)
        if centred.shape[1] > SUMMARIES:
            centred = centred @ np.random.default_rng(0).choice([-1.0, 1.0], (centred.shape[1], SUMMARIES))
        return centred.astype(np.float32)

    def cross_fit(self, width: int, encode: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Each row's values as learned from other rows. A row with nothing before it gets zeros."""
        values = np.zeros((len(self.y), width), np.float32, order="F")
        for learn, apply in self.crossings:
            values[apply] = encode(learn, apply)
        return values


def output_count(classes: int) -> int:
    return classes if classes > 2 else 1

"""A sample of labelled rows, each with a blend that did not train on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabwright.data import Column, Rows
from tabwright.insight.scored import thin
from tabwright.model.blend import Blend
from tabwright.model.hybrids import Swaps, predict_hybrids, used_columns
from tabwright.model.model import Model

MOST_ROWS = 20_000
MOST_CELLS = 2_000_000
# Modelled nanoseconds, beyond the members' own, to make and encode a hybrid row and read out its prediction.
ROW_COST, COLUMN_COST, LETTER_COST, OUTPUT_COST = 200, 25, 25, 100


def sample_size(model: Model) -> int:
    return int(np.clip(MOST_CELLS // max(model.blend.encoding.dense_width, 1), 100, MOST_ROWS))


def row_cost(blend: Blend, rows: Rows) -> float:
    """The modelled nanoseconds for a hybrid of rows like these."""
    members = sum(member.nanoseconds for part in blend.parts for member in part.members)
    letters = sum(text.nbytes for text in rows.texts) / len(rows)
    reading = COLUMN_COST * blend.encoding.bins_width + LETTER_COST * letters
    return ROW_COST + reading + members + OUTPUT_COST * len(blend.constant)


@dataclass(frozen=True)
class Probe:
    model: Model
    blends: tuple[Blend, ...]
    rows: Rows
    truth: np.ndarray
    weights: np.ndarray
    folds: np.ndarray  # each row's, among the blends

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def columns(self) -> list[Column]:
        return used_columns(self.model.schema)

    @cached_property
    def nanoseconds(self) -> float:
        return row_cost(self.blends[0], self.rows)

    def thinned(self, size: int) -> Probe:
        chosen, weights = thin(self.truth, self.weights, size)
        rows, truth, folds = self.rows.take(chosen), self.truth[chosen], self.folds[chosen]
        return replace(self, rows=rows, truth=truth, weights=weights, folds=folds)

    def predict(self, own: np.ndarray, donors: np.ndarray, swaps: Swaps) -> np.ndarray:
        """Probabilities or values of hybrids, each by the blend that did not train on its own row."""
        outputs = np.empty((len(own), len(self.model.blend.constant)))
        for fold, blend in enumerate(self.blends):
            at = np.flatnonzero(self.folds[own] == fold)
            pairs = (self.rows, own[at]), (self.rows, donors[at])
            outputs[at] = predict_hybrids(blend, *pairs, lambda chunk, at=at: swaps(at[chunk]))  # type: ignore[misc]
        return self.model.readout(outputs)

    def predict_swapping(self, own: np.ndarray, donors: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """As `predict`, with one column from each donor."""
        every = np.arange(len(self.columns))[:, None]
        return self.predict(own, donors, lambda chunk: every == columns[chunk])

    @cached_property
    def untouched(self) -> np.ndarray:
        own = np.arange(len(self))
        return self.predict_swapping(own, own, np.zeros_like(own))

"""Predictions beside the truth, and the ways in which they are sampled."""

from dataclasses import dataclass

import numpy as np

from tabwright.data.infer import sample_rows
from tabwright.search.metrics import Estimate, Metric

MOST_ROWS = 100_000
MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Scored:
    truth: np.ndarray  # class codes, or values
    read_out: np.ndarray  # (rows, classes) probabilities, or values
    decided: np.ndarray  # class codes, or values
    weights: np.ndarray
    positions: np.ndarray  # in the user's table
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray) -> Scored:
        columns = (self.truth, self.read_out, self.decided, self.weights, self.positions, self.groups)
        return Scored(*(column if column is None else column[rows] for column in columns))  # type: ignore[arg-type]

    def bounded(self) -> Scored:
        return self.take(sample_rows(len(self), min(MOST_ROWS, MOST_CELLS // self.read_out[0].size)))

    def predicted(self, metric: Metric) -> np.ndarray:
        return self.decided if metric.needs == "labels" else self.read_out

    def estimate(self, metric: Metric) -> Estimate:
        return metric.estimate(self.truth, self.predicted(metric), self.weights, self.groups)


def thin(truth: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """About `size` sorted positions, and their weights.

    Rare classes are sampled more densely and weighted less, so that a score is still defined.
    """
    if len(truth) <= size:
        return np.arange(len(truth)), weights
    strata = np.zeros(len(truth), np.int16) if truth.dtype.kind == "f" else truth.astype(np.int16)
    counts = np.bincount(strata)
    least = size // (4 * int(np.count_nonzero(counts))) or 1
    quotas = np.minimum(np.maximum(counts * size // len(truth), least), counts)
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(counts[:-1]))
    picks = (own[sample_rows(len(own), quota)] for own, quota in zip(members, quotas, strict=True))
    chosen = np.sort(np.concatenate(list(picks)))
    return chosen, weights[chosen] * (counts / np.maximum(quotas, 1))[strata[chosen]]


def by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` positions, each as often as its weight says. With equal weights and their count, each once."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) * weights.sum() / count)

"""Made-up rows that resemble the training rows column by column. A model file holds no real ones."""

import numpy as np
import pyarrow as pa

from tabwright.data import Column, ColumnProfile, Kind, Profile, Rows, Schema

DECILES = np.arange(1, 10) / 10


def typical_rows(schema: Schema, profile: Profile, count: int) -> Rows:
    """Each column is spread evenly over its deciles or levels, and its gaps, then shuffled on its own."""
    rng = np.random.default_rng(0)
    seen = {column.name: column for column in profile.columns}

    def block(kind: Kind, dtype: type) -> np.ndarray:
        columns = [rng.permutation(_spread(c, seen[c.name], count)) for c in schema.of_kind(kind)]
        return np.array(columns, dtype).reshape(len(columns), count).T

    texts = tuple(pa.array([""] * count) for _ in schema.of_kind("text"))
    return Rows(block("number", np.float32), block("category", np.int32), block("date", np.float64), texts)


def _spread(column: Column, seen: ColumnProfile, count: int) -> np.ndarray:
    present = count - round((seen.missing or 0) * count) if seen.shares else 0
    ranks = (np.arange(present) + 0.5) / max(present, 1)
    if column.kind == "category":
        return np.r_[_codes(column, seen, ranks), [len(column.levels)] * (count - present)]
    deciles = DECILES[(ranks * len(DECILES)).astype(int)]
    at = np.searchsorted(np.cumsum(seen.shares[:-2]), deciles - 1e-3)  # shares are rounded
    return np.r_[np.array(seen.edges)[at], [np.nan] * (count - present)]


def _codes(column: Column, seen: ColumnProfile, ranks: np.ndarray) -> np.ndarray:
    """The levels too rare to be in the profile share what the others leave."""
    rare = len(column.levels) - len(seen.shares)
    shares = np.r_[seen.shares, np.full(rare, max(1 - sum(seen.shares), 0) / max(rare, 1))]
    return np.searchsorted(np.cumsum(shares[:-1]), ranks)

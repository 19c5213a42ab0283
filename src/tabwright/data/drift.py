"""How far each column of a new table has moved from the training rows."""

import numpy as np
import pandas as pd
lazy from scipy.special import chdtri

from tabwright.data.profiling import ColumnProfile, Profile, column_values
from tabwright.data.rows import Rows
from tabwright.data.schema import Schema

DRIFTED = 0.2  # the customary index of a large shift
FALSE_ALARM = 0.001  # the chance, for each column, that sampling alone counts as drift


def drift(trained: Profile, schema: Schema, rows: Rows) -> pd.DataFrame:
    """For each column in use, the most moved first: `drift`, `missing`, `missing_in_training`, `drifted`.

    `drift` is the population stability index over the profile's bins, with one more for gaps. A column has
    `drifted` if that is large, and larger than samples of these sizes could make it by chance.
    """
    values, found = column_values(schema, rows), []
    for column in (column for column in trained.columns if column.name in values):
        before, now = _trained_shares(column) * trained.sampled_rows, _counts(column, values[column.name])
        used = (before >= 0.5) | (now > 0)
        index = _stability_index(before[used], now[used])
        noise = chdtri(max(used.sum() - 1, 1), FALSE_ALARM) * (1 / trained.sampled_rows + 1 / len(rows))
        found.append((column.name, index, now[-1] / len(rows), column.missing, index > max(DRIFTED, noise)))
    frame = pd.DataFrame(found, columns=["column", "drift", "missing", "missing_in_training", "drifted"])
    return frame.set_index("column").sort_values("drift", ascending=False, kind="stable")


def _trained_shares(column: ColumnProfile) -> np.ndarray:
    """Of all rows: the profile's bins, then values in none of them, then gaps."""
    missing = column.missing or 0.0
    return np.r_[np.r_[column.shares, max(1 - sum(column.shares), 0)] * (1 - missing), missing]


def _counts(column: ColumnProfile, values: np.ndarray) -> np.ndarray:
    present, rest = values[~np.isnan(values)], len(column.shares)
    bins = np.searchsorted(column.edges, present) if column.edges else np.clip(present, 0, rest)
    counts = np.bincount(bins.astype(np.intp), minlength=rest + 1) if rest else [len(present)]
    return np.r_[counts, len(values) - len(present)]


def _stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """Each side gets a tenth of a row in each bin at the smaller size, so that an empty bin stays finite."""
    floor = 0.1 / min(before.sum(), now.sum())
    p, q = before / before.sum() + floor, now / now.sum() + floor
    return float((q - p) @ np.log(q / p))

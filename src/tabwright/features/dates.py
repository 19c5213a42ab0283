"""Dates as numbers: elapsed time, places in the calendar, and the gaps between date columns."""

from itertools import combinations

import numpy as np

DAY = 86_400
PARTS = 6
PAIRED = 5  # date columns between which gaps are taken


def date_width(columns: int) -> int:
    return PARTS * columns + len(_pairs(columns))


def date_features(seconds: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Time counts from each column's origin, which keeps it precise in 32 bits."""
    missing = np.isnan(seconds)
    day = (np.where(missing, 0, seconds) // DAY).astype("datetime64[D]")
    month, year = day.astype("datetime64[M]"), day.astype("datetime64[Y]")
    calendar = [
        month.astype(np.int64) % 12,
        (day - year).astype(np.int64),
        (day - month).astype(np.int64),
        (day.astype(np.int64) + 3) % 7,  # Monday is 0
        seconds % DAY / 3600,
    ]
    blocks = [(seconds - origins) / DAY, *(np.where(missing, np.nan, part) for part in calendar)]
    blocks += [(seconds[:, [a]] - seconds[:, [b]]) / DAY for a, b in _pairs(seconds.shape[1])]
    return np.hstack(blocks).astype(np.float32, order="F")


def _pairs(columns: int) -> list[tuple[int, int]]:
    return list(combinations(range(min(columns, PAIRED)), 2))

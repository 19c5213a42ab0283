"""A table as the arrays that models are fitted on and predict from."""

import itertools
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabwright.data.cells import joined


@dataclass(frozen=True, eq=False)
class Rows:
    """One block for each kind of column, in the order of `schema.of_kind`. Blocks are column-major."""

    numbers: np.ndarray  # float32 (n, p); NaN for a gap, otherwise finite
    codes: np.ndarray  # int32 (n, p); len(levels) for a gap, one more for an unseen level
    dates: np.ndarray  # float64 (n, p); seconds since 1970 in UTC, NaN for a gap
    texts: tuple[pa.Array, ...] = ()  # a gap is the empty string
    notes: tuple[str, ...] = ()  # what deserves a warning

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, indices: Any) -> Rows:
        """The rows at these positions, under this mask or in this slice."""
        rows = np.arange(*indices.indices(len(self))) if isinstance(indices, slice) else np.asarray(indices)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        numbers, codes, dates = (
            block.T.take(rows, axis=1).T for block in (self.numbers, self.codes, self.dates)
        )
        return Rows(numbers, codes, dates, tuple(text.take(rows) for text in self.texts), self.notes)


def fingerprint(rows: Rows, y: np.ndarray | None = None) -> str:
    """A checksum of the values, which tells whether a run is resumed on the data it began with."""
    blocks = [rows.numbers.T, rows.codes.T, rows.dates.T, np.empty(0) if y is None else y]
    sums = [zlib.crc32(np.ascontiguousarray(block).ravel().data) for block in blocks]
    text_sum = 0
    for text in rows.texts:
        text_sum = zlib.crc32(joined(text, "\0"), text_sum)
    return f"{len(rows):x}-" + "".join(f"{checksum:08x}" for checksum in (*sums, text_sum))


def row_hashes(rows: Rows, y: np.ndarray | None = None, count: int | None = None) -> np.ndarray:
    """For each of the first `count` rows, 64 bits that are equal for equal rows under one schema."""
    columns = [*rows.numbers.T, *rows.codes.T, *rows.dates.T, *([] if y is None else [y])]
    strings = (text[:count].to_numpy(zero_copy_only=False) for text in rows.texts)
    texts = (pd.util.hash_array(column, categorize=False) for column in strings)
    hashes = np.zeros(len(rows.numbers[:count]), np.uint64)
    for column in itertools.chain((column[:count] for column in columns), texts):
        if column.dtype.kind == "f":  # zero and NaN each have several spellings in bits
            column = np.where(np.isnan(column), np.nan, column + 0).view(f"u{column.itemsize}")
        hashes += column.astype(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes

"""A table as the arrays that models are fitted on and predict from."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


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

    def take(self, indices: Any) -> "Rows":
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
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar("\0", text.type)
        )
        text_sum = zlib.crc32(joined[0].as_buffer(), text_sum)
    return f"{len(rows):x}-" + "".join(f"{checksum:08x}" for checksum in (*sums, text_sum))

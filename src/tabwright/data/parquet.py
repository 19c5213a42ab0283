"""Parquet files. A large one stays on disk, and is read a column at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import pyarrow.parquet as pq

from tabwright.data.frames import from_arrow
from tabwright.data.limits import batch_rows, check_shape
from tabwright.data.options import ReadOptions
from tabwright.data.spelling import Habits
from tabwright.data.table import Table
from tabwright.errors import DataError

LOADED_CELLS = 20_000_000  # files with more are left on disk


def read_parquet(path: Path, origin: str, options: ReadOptions, rows: int | None) -> Iterator[Table]:
    """The file as one table, or in tables of `rows` rows."""
    file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    length, habits = file.metadata.num_rows, Habits(options)
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    check_shape(origin, rows=0 if rows else length, columns=len(names))
    if rows and length:
        for batch in file.iter_batches(batch_rows(rows, len(names)), columns=names):
            yield from_arrow(pa.table(batch), origin, habits)
    elif length * len(names) <= LOADED_CELLS:
        yield from_arrow(file.read(names), origin, habits)
    else:
        yield Table(
            tuple(names), [partial(_load, file, name, origin) for name in names], length, origin, habits
        )


def _load(file: Any, name: str, origin: str) -> pa.ChunkedArray:
    try:
        return file.read([name])[name]
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"Column {name!r} of {origin} cannot be read: {error}") from None

"""Tables from objects in memory. Their values are viewed, not copied."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabwright.data.cells import Cells
from tabwright.data.limits import check_shape
from tabwright.data.spelling import Habits
from tabwright.data.table import Table
from tabwright.errors import DataError


def from_memory(source: Any, habits: Habits) -> Table:
    if isinstance(source, pd.DataFrame):
        names = tuple(map(str, np.asarray(source.columns).tolist()))
        return Table(names, _pandas_columns(source), len(source), "the data frame", habits)
    if isinstance(source, Mapping):
        return _from_mapping(source, habits)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        return from_records(source, "the list of rows", habits)
    if hasattr(source, "toarray"):
        raise DataError("A sparse matrix is not accepted. Pass a dense one, such as X.toarray().")
    if hasattr(source, "columns") and hasattr(source, "__arrow_c_stream__"):
        return from_arrow(pa.table(source), "the data frame", habits)
    return _from_array(source, habits)


def from_arrow(arrow: pa.Table, origin: str, habits: Habits) -> Table:
    return Table(tuple(arrow.column_names), arrow.columns, arrow.num_rows, origin, habits)


def from_records(records: Sequence[Mapping], origin: str, habits: Habits, known: Iterable[str] = ()) -> Table:
    """One row from each mapping. A key that a row lacks is a gap, as is one of `known` that all rows lack."""
    keys = dict.fromkeys(known)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise DataError(f"In {origin}, row {number}: {record!r:.80} is not a set of names and values.")
        keys.update(record)
    check_shape(origin, columns=len(keys))
    columns = [np.fromiter((record.get(key) for record in records), object, len(records)) for key in keys]
    return Table(tuple(map(str, keys)), columns, len(records), origin, habits)


def _from_mapping(source: Mapping, habits: Habits) -> Table:
    """Columns by name, or one row if the values are scalars."""
    if not any(map(pd.api.types.is_list_like, source.values())):
        return from_records([source], "the row", habits)
    try:
        return from_memory(pd.DataFrame(source), habits)
    except ValueError as error:
        raise DataError(f"The columns do not make a table: {error}") from None


def _pandas_columns(frame: pd.DataFrame) -> list[Cells]:
    # The public ways to a column build a Series for each, which costs more than predicting a row.
    columns: list[Cells] = [None] * frame.shape[1]
    for block in frame._mgr.blocks:
        values = block.values
        if values.ndim == 1:
            columns[block.mgr_locs.as_array[0]] = values
        else:
            for row, position in enumerate(block.mgr_locs.as_array.tolist()):
                columns[position] = values[row]
    return columns


def _from_array(source: Any, habits: Habits) -> Table:
    if isinstance(source, np.ma.MaskedArray) or getattr(getattr(source, "dtype", None), "names", None):
        return from_memory(pd.DataFrame(source), habits)
    try:
        array = np.asarray(source)
    except ValueError:
        raise DataError("The rows have different lengths.") from None
    if array.dtype.kind == "U" and not isinstance(source, np.ndarray):
        array = np.array(source, object)  # NumPy would spell the numbers out
    if array.ndim == 0:
        raise DataError(
            f"Expected a path, a data frame, an array or a list of rows, not {type(source).__name__}."
        )
    if array.ndim != 2:
        raise DataError(
            f"Expected a 2D array of rows and columns, but got shape {array.shape}. Reshape your data: "
            "reshape(-1, 1) makes one column, and reshape(1, -1) one row."
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported: give the real and imaginary parts a column each.")
    rows, width = array.shape
    check_shape("the array", rows=rows, columns=width)
    return Table(tuple(map(str, range(width))), list(array.T), rows, "the array", habits, unnamed=width)

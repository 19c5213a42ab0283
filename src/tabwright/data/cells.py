"""One column's values, whichever library holds them, as an Arrow array of a few plain types."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Cells = Any  # a 1-D NumPy array, a pandas extension array, or an Arrow array (chunked or not)

FEW_ROWS = 32  # up to here, going value by value in Python is quicker than setting up Arrow
_READY = (pa.DoubleArray, pa.FloatArray, pa.lib.IntegerArray, pa.BooleanArray, pa.DictionaryArray)
_MAX_STRING_BYTES = 2**31 - 1


def to_arrow(cells: Cells) -> pa.Array:
    """Booleans, numbers, strings, dates, nested values, or a dictionary of those."""
    if isinstance(cells, pd.arrays.ArrowExtensionArray):
        cells = cells.__arrow_array__()
    elif not isinstance(cells, (pa.Array, pa.ChunkedArray)):
        cells = _from_python(cells)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else _combined(cells)
    return cells if is_string(cells) else _plain(cells)


def to_values(cells: Cells) -> pa.Array:
    """As `to_arrow`, with a categorical column replaced by its values."""
    array = to_arrow(cells)
    return to_arrow(array.dictionary).take(array.indices) if is_categorical(array) else array


def to_strings(cells: Cells) -> pa.Array:
    array = to_values(cells)
    if is_string(array):
        return array
    return _spelled(array.to_pylist()) if pa.types.is_nested(array.type) else array.cast(pa.string())


def to_list(cells: Cells) -> list:
    """A few values as Python scalars, equal to those that `factorize` gives."""
    values = None
    if isinstance(cells, np.ndarray):
        values = cells.tolist()
    elif isinstance(cells, pd.Categorical):
        values = [cells.categories.array[code] if code >= 0 else None for code in cells.codes.tolist()]
    if values and all(type(value) is str for value in values):
        return values
    array = to_values(cells)
    return (to_strings(array) if array.type.num_fields else array).to_pylist()


def factorize(cells: Cells) -> tuple[np.ndarray, pa.Array]:
    """Each row's position among the distinct values, and those values. A gap is at position -1."""
    if isinstance(cells, pd.Categorical):
        return cells.codes, to_arrow(cells.categories.array)
    array = to_arrow(cells)
    if not is_categorical(array):
        array = (to_strings(array) if pa.types.is_nested(array.type) else array).dictionary_encode()
    indices = array.indices
    if indices.null_count:
        indices = pc.fill_null(indices.cast(pa.int32()), -1)
    return indices.to_numpy(), to_arrow(array.dictionary)


def value_counts(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The distinct values that occur, and how often."""
    positions, distinct = factorize(cells)
    counts = np.bincount(positions.astype(np.intp) + 1, minlength=len(distinct) + 1)[1:]
    return distinct.filter(counts > 0), counts[counts > 0]


def take(cells: Cells, rows: np.ndarray) -> Cells:
    if isinstance(cells, np.ndarray | pd.api.extensions.ExtensionArray):
        return cells[rows]
    return to_arrow(cells).take(rows)


def is_plain_numeric(cells: Cells) -> bool:
    """Whether NumPy can copy these values straight into an array of floats."""
    return type(cells) is np.ndarray and cells.dtype.kind in "fiub"


def is_string(array: pa.Array) -> bool:
    return isinstance(array, (pa.StringArray, pa.LargeStringArray))


def is_categorical(array: pa.Array) -> bool:
    return isinstance(array, pa.DictionaryArray)


def is_date(array: pa.Array) -> bool:
    return isinstance(array, (pa.TimestampArray, pa.Date32Array, pa.Date64Array))


def is_numeric(array: pa.Array) -> bool:
    return isinstance(array, (pa.lib.IntegerArray, pa.lib.FloatingPointArray, pa.BooleanArray))


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    """Which strings hold the regular expression; False for a gap."""
    return pc.fill_null(pc.match_substring_regex(strings, pattern), False).to_numpy(zero_copy_only=False)


def tidied(strings: pa.Array) -> pa.Array:
    """Trimmed, and with one Unicode form for what looks the same."""
    if not pc.all(pc.string_is_ascii(strings)).as_py():
        strings = pc.utf8_normalize(strings, "NFKC")
    return pc.utf8_trim_whitespace(strings)


def joined(strings: pa.Array, separator: str) -> pa.Buffer:
    as_one_list = pa.LargeListArray.from_arrays([0, len(strings)], strings)
    return pc.binary_join(as_one_list, pa.scalar(separator, strings.type))[0].as_buffer()


def _from_python(cells: Cells) -> pa.Array:
    if isinstance(cells, pd.Categorical):
        codes, levels = factorize(cells)
        return pa.DictionaryArray.from_arrays(codes, levels, mask=codes < 0)
    if isinstance(cells, pd.arrays.PeriodArray):
        cells = cells.to_timestamp()
    elif isinstance(cells, pd.arrays.IntervalArray):
        return _spelled(cells)
    elif isinstance(cells, (pd.arrays.SparseArray, pd.arrays.NumpyExtensionArray)):
        cells = np.asarray(cells)
    try:
        return pa.array(cells, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError, UnicodeError:  # mixed or odd values: read as text
        return _spelled(cells)


def _spelled(values: Any) -> pa.Array:
    texts = [None if pd.isna(value) is True else str(value).encode(errors="replace") for value in values]
    return pa.array(texts, pa.string())


def _combined(chunks: pa.ChunkedArray) -> pa.Array:
    if chunks.type == pa.string() and chunks.get_total_buffer_size() > _MAX_STRING_BYTES:
        chunks = chunks.cast(pa.large_string())
    return chunks.combine_chunks()


def _plain(array: pa.Array) -> pa.Array:
    kind = array.type
    if isinstance(array, _READY):
        return array
    if pa.types.is_null(kind) or pa.types.is_float16(kind) or pa.types.is_decimal(kind):
        return array.cast(pa.float64())
    if pa.types.is_duration(kind):
        return pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_string_view(kind):
        return array.cast(pa.large_string())
    if is_date(array) or pa.types.is_nested(kind):
        return array
    values = array.to_pylist()
    return _spelled(value.decode(errors="replace") if isinstance(value, bytes) else value for value in values)

"""Named columns, held as their source gave them and read on demand."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabwright.data import cells as cell_arrays
from tabwright.data.cells import Cells, factorize, to_arrow, to_values
from tabwright.data.dates import DATE_ORDER, parse_dates
from tabwright.data.labels import identity, is_gap, listing, name_key, spell
from tabwright.data.limits import check_shape
from tabwright.data.numerals import DECIMAL_MARK, parse_numbers
from tabwright.data.spelling import Ambiguous, Clues, Habits, Parsed, Question
from tabwright.errors import DataError, suggestion


@dataclass(eq=False, repr=False)
class Table:
    """A table that is never changed, and never changes its source."""

    names: tuple[str, ...]
    columns: Sequence[Cells | Callable[[], Cells]]  # a function loads a column that was left on disk
    length: int
    origin: str
    habits: Habits = field(default_factory=Habits)
    untyped: bool = False  # every cell is a string because the format knows nothing else
    unnamed: int = 0  # this many leading columns came from an array, and are named by position
    notes: tuple[str, ...] = ()  # what the reader left out
    first_row: int = 1  # the number, in messages, of the first row of `columns`
    chosen: np.ndarray | None = None  # the rows of `columns` that this table consists of, if not all

    def __post_init__(self) -> None:
        check_shape(self.origin, rows=self.length, columns=len(self.names))
        self._by_name = dict(zip(self.names, self.columns, strict=True))
        if len(self._by_name) < len(self.names):
            repeated = listing([name for name, count in Counter(self.names).items() if count > 1])
            raise DataError(f"{self.origin} has more than one column named {repeated}. Rename them.")

    def __len__(self) -> int:
        return self.length if self.chosen is None else len(self.chosen)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.names):,} columns from {self.origin}>"

    def match(self, name: object) -> str | None:
        """The one column that `name` means, whatever its letter case and spaces, or None."""
        if str(name) in self._by_name:
            return str(name)
        return self._by_key.get(name_key(name))

    def find(self, name: object) -> str:
        """As `match`, with an error in place of None."""
        if (found := self.match(name)) is not None:
            return found
        hint = suggestion(name, self.names) or f" Its columns are {listing(self.names)}."
        raise DataError(f"{self.origin} has no column {name!r}.{hint}")

    def cells(self, name: str) -> Cells:
        """The values of the column with exactly this name."""
        column = self._by_name[name]
        if callable(column):
            column = column()
        return column if self.chosen is None else cell_arrays.take(column, self.chosen)

    def take(self, rows: Any) -> Table:
        """The rows at these positions, or under this mask. No values are copied."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(rows))):
            return self
        return replace(self, chosen=rows if self.chosen is None else self.chosen[rows])

    def select(self, names: Iterable[object]) -> pd.DataFrame:
        """These columns as the user wrote them."""
        columns = {name: _to_pandas(self.cells(name)) for name in map(self.find, names)}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def with_column(self, name: object, values: Any) -> Table:
        """This table with a column added, or replaced if it has one of that name."""
        column = _as_cells(values)
        if isinstance(column, np.ndarray) and column.ndim != 1:
            raise DataError(f"{name!r} must be one column of values, but has shape {column.shape}.")
        if len(column) != len(self):
            raise DataError(f"{name!r} has {len(column):,} values, but {self.origin} has {len(self):,} rows.")
        own = self._by_name if self.chosen is None else {known: self.cells(known) for known in self.names}
        columns = own | {str(name): column}
        return replace(
            self, names=tuple(columns), columns=list(columns.values()), length=len(self), chosen=None
        )

    def numbers(self, name: object) -> np.ndarray:
        """A column that must hold numbers, as float64 with NaN for gaps."""
        name = self.find(name)
        return self._strict(name, self.parse_numbers(name), "a number")

    def order(self, name: object) -> np.ndarray:
        """A column of dates or numbers with no gaps, as float64 that sorts the rows in time."""
        name = self.find(name)
        parsed = None if cell_arrays.is_date(to_values(self.cells(name))) else self.parse_numbers(name)
        if parsed is None or len(parsed.unreadable) > np.isfinite(parsed.values).sum():
            parsed = self.parse_dates(name)
        times = self._strict(name, parsed, "a date or a number")
        if len(gaps := np.flatnonzero(np.isnan(times))):
            raise DataError(f"{self.locate(name, gaps[0])} is missing, but every row needs a time.")
        return times

    def keys(self, name: object) -> np.ndarray:
        """Codes 0, 1, ... in order of first appearance, equal where the values are. Gaps share one code."""
        positions, distinct = factorize(self.cells(self.find(name)))
        if not pa.types.is_integer(distinct.type):
            levels = ["" if is_gap(value) else identity(spell(value)) for value in distinct.to_pylist()]
            positions = pd.factorize(np.array([*levels, ""], object))[0][positions]  # gaps are at position -1
        return pd.factorize(positions)[0].astype(np.int64)

    def parse_numbers(self, name: str, trained: str | None = None, cells: Cells = None) -> Parsed:
        """Read a column (or its `cells`, if at hand) as numbers. `trained` is its mark in training."""
        cells = self.cells(name) if cells is None else cells
        clues = self._clues(name, DECIMAL_MARK, self.habits.options.decimal, trained)
        return self._settle(name, DECIMAL_MARK, parse_numbers, cells, clues)

    def parse_dates(self, name: str, trained: str | None = None) -> Parsed:
        """Read a column as dates. `trained` is its order of day and month in training."""
        clues = self._clues(name, DATE_ORDER, self.habits.options.date_order, trained)
        return self._settle(name, DATE_ORDER, parse_dates, self.cells(name), clues)

    def row_number(self, row: int) -> int:
        """Where a row stands in the source, counting from 1 below the header."""
        return self.first_row + int(row if self.chosen is None else self.chosen[row])

    def locate(self, name: str, row: int) -> str:
        """The opening of a message about one cell: the file, column, row and value."""
        value = to_values(self.cells(name))[int(row)].as_py()
        shown = "the value" if value is None else f"{value!r:.80}"
        return f"In {self.origin}, column {name!r}, row {self.row_number(row)}: {shown}"

    def _clues(self, name: str, question: Question, stated: str | None, trained: str | None) -> Clues:
        return Clues(self.habits, stated, self.habits.settled.get((name, question)), trained)

    def _settle(self, name: str, question: Question, parse: Callable, cells: Cells, clues: Clues) -> Parsed:
        """Parse, and hold the column's later rows to the convention that these follow."""
        try:
            parsed = parse(cells, clues)
        except Ambiguous as doubt:
            raise DataError(f"{self.locate(name, doubt.row)} {doubt}") from None
        if parsed.convention:
            self.habits.settled[name, question] = parsed.convention
        return parsed

    def _strict(self, name: str, parsed: Parsed, expected: str) -> np.ndarray:
        if len(parsed.unreadable):
            raise DataError(f"{self.locate(name, parsed.unreadable[0])} is not {expected}.")
        return parsed.values.astype(np.float64)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        keys = [name_key(name) for name in self.names]
        counts = Counter(keys)
        return {key: name for key, name in zip(keys, self.names, strict=True) if counts[key] == 1}


def _as_cells(values: Any) -> Cells:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series | pd.Index):
        return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if isinstance(values, pd.api.extensions.ExtensionArray) or hasattr(values, "null_count"):
        return values.to_arrow() if hasattr(values, "to_arrow") else values  # polars has the former
    array = np.asarray(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        array = np.array(values, object)  # NumPy would spell None and NaN out
    return array[:, 0] if array.shape[1:] == (1,) else array


def _to_pandas(cells: Cells) -> Any:
    if isinstance(cells, np.ndarray | pd.api.extensions.ExtensionArray):
        return cells
    array = to_arrow(cells)
    exact = array.null_count and cell_arrays.is_numeric(array)  # NumPy would turn whole numbers into floats
    return pd.arrays.ArrowExtensionArray(array) if exact else array.to_pandas()

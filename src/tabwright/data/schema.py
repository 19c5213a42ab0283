"""What each column was in training, and so how it is read ever after."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data.cells import FEW_ROWS, Cells, factorize, is_plain_numeric, tidied, to_list, to_strings
from tabwright.data.labels import GAP_WORDS, Vocabulary, listing
from tabwright.data.numerals import without_unit
from tabwright.data.rows import Rows
from tabwright.data.spelling import Parsed
from tabwright.data.table import Table
from tabwright.errors import DataError, suggestion

Kind = Literal["number", "category", "date", "text", "ignored"]
KINDS: tuple[Kind, ...] = get_args(Kind)

LARGEST = float(np.finfo(np.float32).max)  # infinity, and anything else beyond this, is read as this
_HOPELESS = 10  # this many unreadable cells and no readable one: the column is not what it was
_THREADED_ROWS = 20_000
_GAPS = pa.array(sorted({spelling for word in GAP_WORDS for spelling in (word, word.upper())} | {"NaN"}))


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    reason: str
    levels: tuple[str, ...] = ()  # of a category, commonest first
    convention: str | None = None  # the decimal mark or date order in training, if the values depended on one
    unit: str | None = None  # that followed every number in training

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.levels)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    array_width: int = 0  # if trained on an array without names, its width with the target and weights

    def of_kind(self, kind: Kind) -> list[Column]:
        return list(self._by_kind[kind])

    def read(self, table: Table) -> Rows:
        """The table's features as arrays, read the way they were in training."""
        reader = _Reader(table, self.locate(table))
        kinds = self._by_kind
        return Rows(
            reader.numbers(kinds["number"]),
            reader.codes(kinds["category"]),
            reader.dates(kinds["date"]),
            tuple(map(reader.text, kinds["text"])),
            tuple(reader.notes),
        )

    def locate(self, table: Table) -> dict[str, str]:
        """For each column in use, its name in the table."""
        if table.unnamed and table.unnamed == len(self.columns):
            return {column.name: name for column, name in zip(self.columns, table.names, strict=False)}
        if table.unnamed not in (0, self.array_width):
            raise DataError(
                f"The array has {table.unnamed} features, but the model is expecting {len(self.columns)} "
                "features as input, in the order of training."
            )
        return self._used if self._used.keys() <= set(table.names) else self._locate_loosely(table)

    def _locate_loosely(self, table: Table) -> dict[str, str]:
        trained = {column.name for column in self.columns}
        found = {}
        for name in self._used:
            match = table.match(name)
            if match is not None and (match == name or match not in trained):  # "a" cannot also be "A"
                found[name] = match
        if missing := [name for name in self._used if name not in found]:
            hint = suggestion(missing[0], set(table.names) - trained)
            raise DataError(f"{table.origin} lacks columns that the model needs: {listing(missing)}.{hint}")
        return found

    @cached_property
    def _by_kind(self) -> dict[Kind, tuple[Column, ...]]:
        return {kind: tuple(column for column in self.columns if column.kind == kind) for kind in KINDS}

    @cached_property
    def _used(self) -> dict[str, str]:
        return {column.name: column.name for column in self.columns if column.kind != "ignored"}


class _Reader:
    """Fills the blocks of one `Rows`, and collects its notes."""

    def __init__(self, table: Table, names: dict[str, str]) -> None:
        self.table, self.names = table, names
        self.notes = list(table.notes)

    def numbers(self, columns: tuple[Column, ...]) -> np.ndarray:
        block = np.empty((len(columns), len(self.table)), np.float32)
        with np.errstate(over="ignore"):
            if self.table.untyped and len(self.table) >= _THREADED_ROWS:
                with ThreadPoolExecutor(pa.cpu_count()) as threads:  # Arrow parses without the GIL
                    for index, parsed in enumerate(threads.map(self._parse, columns)):
                        block[index] = self._values(self.names[columns[index].name], parsed, "a number")
            else:
                for index, column in enumerate(columns):
                    cells = self.table.cells(name := self.names[column.name])
                    plain = is_plain_numeric(cells)
                    block[index] = (
                        cells if plain else self._values(name, self._parse(column, cells), "a number")
                    )
        if block.size and (np.fmax.reduce(block, None) > LARGEST or np.fmin.reduce(block, None) < -LARGEST):
            self._clip(columns, block)
        return block.T

    def codes(self, columns: tuple[Column, ...]) -> np.ndarray:
        block = np.empty((len(columns), len(self.table)), np.int32)
        for index, column in enumerate(columns):
            name = self.names[column.name]
            block[index], any_unseen = encode(self.table.cells(name), column.vocabulary)
            if any_unseen and len(unseen := np.flatnonzero(block[index] == column.vocabulary.unseen)):
                self.notes.append(
                    f"{self.table.locate(name, unseen[0])} was not seen in training. "
                    f"Unseen categories are in {self._share(len(unseen))}."
                )
        return block.T

    def dates(self, columns: tuple[Column, ...]) -> np.ndarray:
        block = np.empty((len(columns), len(self.table)))
        for index, column in enumerate(columns):
            name = self.names[column.name]
            block[index] = self._values(name, self.table.parse_dates(name, column.convention), "a date")
        return block.T

    def text(self, column: Column) -> pa.Array:
        text = tidied(to_strings(self.table.cells(self.names[column.name])))
        return pc.fill_null(pc.if_else(pc.is_in(text, _GAPS), None, text), "")

    def _parse(self, column: Column, cells: Cells = None) -> Parsed:
        name = self.names[column.name]
        cells = self.table.cells(name) if cells is None else cells
        cells = without_unit(cells, column.unit) if column.unit else cells
        return self.table.parse_numbers(name, column.convention, cells)

    def _values(self, name: str, parsed: Parsed, expected: str) -> np.ndarray:
        if count := len(parsed.unreadable):
            problem = f"{self.table.locate(name, parsed.unreadable[0])} is not {expected}"
            if count >= _HOPELESS and np.isnan(parsed.values).all():
                raise DataError(f"{problem}, nor is any other value of the column.")
            self.notes.append(f"{problem}. Such values are read as missing, in {self._share(count)}.")
        return parsed.values

    def _share(self, count: int) -> str:
        return f"{count:,} of {len(self.table):,} rows ({100 * count / len(self.table):.3g}%)"

    def _clip(self, columns: tuple[Column, ...], block: np.ndarray) -> None:
        for column, values in zip(columns, block, strict=True):
            if count := np.count_nonzero(np.isinf(values)):
                np.clip(values, -LARGEST, LARGEST, out=values)
                self.notes.append(
                    f"In {self.table.origin}, column {column.name!r}: infinite or huge values are read as "
                    f"plus or minus {LARGEST:.1e}, in {self._share(int(count))}."
                )


def encode(cells: Cells, vocabulary: Vocabulary) -> tuple[np.ndarray | list[int], bool]:
    """Each cell's code, and whether any may be unseen."""
    if len(cells) <= FEW_ROWS:
        codes = vocabulary.codes(to_list(cells))
        return codes, vocabulary.unseen in codes
    positions, distinct = factorize(cells)
    codes = vocabulary.codes(distinct.to_pylist())
    return np.array([*codes, vocabulary.missing], np.int32).take(positions), vocabulary.unseen in codes

"""Deciding what each column is, from its values alone: names and file formats play no part."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data import cells as arrays
from tabwright.data.dates import looks_like_date
from tabwright.data.labels import GAP_WORDS, TRUTH_WORDS, merge_spellings
from tabwright.data.limits import MAX_LEVELS
from tabwright.data.numerals import ZERO_PADDED, cast_plain, common_unit, fold, numeric_share, without_unit
from tabwright.data.schema import KINDS, Column, Kind, Schema
from tabwright.data.table import Table
from tabwright.errors import DataError, SettingsError, suggestion

SAMPLE_ROWS = 4096
_MOSTLY = 0.9  # with this share of numbers or dates, the other cells count as slips
_ALL_BUT = 0.95  # the share of distinct values that makes a row id, allowing for duplicate rows
_COUNTER_ROWS = 30  # in a smaller table, distinct whole numbers may well be measurements
_COUNTER = "row id: distinct whole numbers that run through their range"
_YES_OR_NO = "yes or no, read as 1 or 0"
_MAYBE_THOUSANDS = r",\d{3}$"
_WORD_BREAK = r"\S\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"


def infer_schema(
    table: Table,
    *,
    exclude: Iterable[object] = (),
    ignore: Iterable[object] = (),
    types: Mapping[Any, str] | None = None,
) -> Schema:
    """Type every column but those in `exclude`. `ignore` and `types` are the user's word, and final."""
    if not len(table):
        raise DataError(f"{table.origin} has no rows.")
    excluded = set(map(table.find, exclude))
    stated = {table.find(name): _known_kind(name, kind) for name, kind in (types or {}).items()}
    stated.update(dict.fromkeys(map(table.find, ignore), "ignored"))
    columns = [
        _as_stated(table, name, stated[name]) if name in stated else _infer(table, name)
        for name in table.names
        if name not in excluded
    ]
    if all(column.kind == "ignored" for column in columns):  # a counter is better than nothing
        columns = [
            replace(c, kind="number", reason="numbers") if c.reason == _COUNTER else c for c in columns
        ]
    return Schema(tuple(columns), table.unnamed)


@lru_cache(maxsize=4)
def sample_rows(length: int, size: int) -> np.ndarray:
    """Sorted positions, one from each of `size` equal stretches; always the same ones."""
    if length <= size:
        return np.arange(length)
    edges = np.linspace(0, length, size + 1).astype(np.intp)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def _known_kind(name: object, kind: str) -> Kind:
    for known in KINDS:
        if kind == known:
            return known
    raise SettingsError(
        f"The type of {name!r} must be one of {', '.join(KINDS)}, not {kind!r}.{suggestion(kind, KINDS)}"
    )


def _as_stated(table: Table, name: str, kind: Kind) -> Column:
    column = Column(name, kind, "as you asked")
    if kind == "category":
        return replace(column, levels=_levels(table.cells(name))[0])
    if kind in ("number", "date"):
        parsed = table.parse_numbers(name) if kind == "number" else table.parse_dates(name)
        return replace(column, convention=parsed.convention)
    return column


def _infer(table: Table, name: str) -> Column:
    cells = table.cells(name)
    if arrays.is_plain_numeric(cells):
        return _number(name, cells)
    if getattr(getattr(cells, "dtype", None), "kind", "") == "c":
        raise DataError(f"Complex data not supported: column {name!r} of {table.origin}.")
    array = arrays.to_arrow(cells)
    if arrays.is_categorical(array):
        return _category(name, array, "categorical in the source")
    if arrays.is_numeric(array):
        return _number(name, table.parse_numbers(name, cells=array).values)
    if arrays.is_date(array):
        return _date(table, name)
    if not arrays.is_string(array):
        return Column(name, "ignored", "holds lists or objects")
    return _from_strings(table, name, array)


def _are_plain_numbers(table: Table, sample: pa.Array) -> bool:
    """The usual case, settled without a closer look: wide files have thousands of such columns."""
    values = None if table.habits.separator == ";" or table.habits.decimal == "," else cast_plain(sample)
    if values is None or not _is_plainly_a_feature(values[:64]):
        return False
    has_fractions = any(value % 1 > 0 for value in values[:64].tolist())
    return has_fractions or not arrays.matches(sample, ZERO_PADDED).any()


def _from_strings(table: Table, name: str, strings: pa.Array) -> Column:
    sample = _sample(strings, SAMPLE_ROWS)
    if _are_plain_numbers(table, sample):
        return Column(name, "number", "numbers")
    sample = _folded(sample, strings)
    if not len(sample):
        return _category(name, strings, "marks of absence")
    if unit := common_unit(sample):
        parsed = table.parse_numbers(name, cells=without_unit(strings, unit))
        column = _number(name, parsed.values, f"numbers in {unit}")
        return replace(column, convention=parsed.convention, unit=unit)
    share = numeric_share(sample)
    if share and arrays.matches(sample, ZERO_PADDED).any() and not _is_prose(sample):
        return _codes_or_labels(name, strings, sample, "zero-padded codes")
    if _are_numbers(sample, share):
        return _written_number(table, name, strings, sample, share)
    few = _sample(sample, 50).to_pylist()
    if share < 1 - _MOSTLY and sum(map(looks_like_date, few)) >= _MOSTLY * len(few):
        return _date(table, name)
    if _is_prose(sample):
        return Column(name, "text", "mostly distinct values of several words")
    mix = f"a mix of numbers ({share:.0%}) and words, all read as labels"
    return _codes_or_labels(name, strings, sample, mix if share else "repeated labels")


def _are_numbers(sample: pa.Array, share: float) -> bool:
    """Whether the words among these values, if any, are slips or stand-ins rather than levels."""
    if share == 1:
        return True
    distinct, words = _count_distinct(sample), (1 - share) * len(sample)
    if share >= _MOSTLY:
        return distinct > 10 or words < 5
    return share >= 0.5 and distinct > max(words + 10, len(sample) / 4)


def _codes_or_labels(name: str, strings: pa.Array, sample: pa.Array, reason: str) -> Column:
    if _count_distinct(sample) >= max(_ALL_BUT * len(sample), 5):
        filled = strings.drop_null()
        if 2 * len(filled) > len(strings) and _count_distinct(filled) >= _ALL_BUT * len(filled):
            return Column(name, "ignored", "row id: a different code in each row")
    return _category(name, strings, reason)


def _sample(array: pa.Array, size: int) -> pa.Array:
    return array if len(array) <= size else array.take(sample_rows(len(array), size))


def _folded(sample: pa.Array, strings: pa.Array) -> pa.Array:
    """The sample without its gaps. If that leaves little, a new one from all the values there are."""
    filled = fold(sample).drop_null()
    if len(sample) < len(strings) and len(filled) < len(sample) / 8:
        return _sample(fold(strings.drop_null()).drop_null(), len(sample))
    return filled


def _count_distinct(array: pa.Array) -> int:
    return len(array.unique())


def _is_prose(sample: pa.Array) -> bool:
    distinct = _count_distinct(sample)
    is_varied = distinct > max(len(sample) / 2, 8)
    if distinct > 100 and not is_varied:  # long values that repeat, such as comments copied across rows
        is_varied = pc.mean(pc.utf8_length(sample)).as_py() > 50
    return is_varied and arrays.matches(sample, _WORD_BREAK).mean() > 0.5


def _written_number(table: Table, name: str, strings: pa.Array, sample: pa.Array, share: float) -> Column:
    reason = f"a mix of numbers ({share:.1%}) and words; the words are read as missing"
    if share == 1:
        reason = _YES_OR_NO if set(sample[:64].to_pylist()) <= TRUTH_WORDS.keys() else "numbers"
    # Parse the whole column only if its first rows leave a doubt.
    head = strings if arrays.matches(sample, _MAYBE_THOUSANDS).mean() > 0.2 else strings[:SAMPLE_ROWS]
    parsed = table.parse_numbers(name, cells=head)
    if len(head) < len(strings) and not _is_plainly_a_feature(parsed.values):
        parsed = table.parse_numbers(name, cells=strings)
    return replace(_number(name, parsed.values, reason), convention=parsed.convention)


def _number(name: str, values: np.ndarray, reason: str = "numbers") -> Column:
    if not _is_plainly_a_feature(values[:64]):
        if why := _why_uninformative(values):
            return Column(name, "ignored", why)
        if _is_counter(values):
            return Column(name, "ignored", _COUNTER)
    return Column(name, "number", _YES_OR_NO if values.dtype == bool else reason)


def _is_plainly_a_feature(head: np.ndarray) -> bool:
    """Whether these first values already rule out a constant and a counter."""
    distinct = {value for value in head.tolist() if value == value}
    return len(distinct) > 1 and (len(distinct) < len(head) or any(value % 1 for value in distinct))


def _why_uninformative(values: np.ndarray) -> str | None:
    if (values == values[0]).all():
        return "the same value in every row"
    return "empty" if np.isnan(values).all() else None


def _is_counter(values: np.ndarray) -> bool:
    """Whole numbers so close together that measurements would have repeated."""
    length, span = len(values), float(values.max()) - float(values.min())
    if length < _COUNTER_ROWS or values.dtype == bool or not span < length * min(10, length / 20):
        return False
    offsets = values.astype(np.float64) - float(values.min())
    seen = np.zeros(int(span) + 1, bool)
    seen[offsets.astype(np.intp)] = True
    return np.count_nonzero(seen) == length and not (values % 1).any()


def _date(table: Table, name: str) -> Column:
    parsed = table.parse_dates(name)
    if reason := _why_uninformative(parsed.values):
        return Column(name, "ignored", reason)
    return Column(name, "date", "dates", convention=parsed.convention)


def _category(name: str, cells: arrays.Cells, reason: str) -> Column:
    levels, counted = _levels(cells)
    if not levels:
        return Column(name, "ignored", "empty")
    if len(levels) == 1 and counted == len(cells):
        return Column(name, "ignored", "the same value in every row")
    return Column(name, "category", reason, levels)


def _levels(cells: arrays.Cells) -> tuple[tuple[str, ...], int]:
    """The commonest levels, and how many rows have one of them."""
    distinct, counts = arrays.value_counts(cells)
    if len(distinct) > 2 * MAX_LEVELS:  # bound the work done value by value
        ranking = pa.table({"count": -counts, "text": fold(arrays.to_strings(distinct))})
        top = pc.select_k_unstable(ranking, 2 * MAX_LEVELS, [("count", "ascending"), ("text", "ascending")])
        distinct, counts = distinct.take(top), counts[top.to_numpy()]
    merged = merge_spellings(distinct.to_pylist(), counts.tolist())
    kept = [(level, count) for level, count in merged if level.casefold() not in GAP_WORDS][:MAX_LEVELS]
    return tuple(level for level, _ in kept), sum(count for _, count in kept)

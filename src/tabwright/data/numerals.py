"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data.cells import (
    FEW_ROWS,
    Cells,
    factorize,
    is_numeric,
    is_plain_numeric,
    is_string,
    matches,
    tidied,
    to_strings,
    to_values,
)
from tabwright.data.labels import NO_VALUE_WORDS, TRUTH_WORDS
from tabwright.data.spelling import Clues, Parsed, Question, choose

DECIMAL_MARK = Question(
    (".", ","), "could hold a decimal mark or a thousands separator", "Pass --decimal . or --decimal ,"
)
ZERO_PADDED = r"^\s*0\d+\s*$"

_NO_VALUE = pa.array(sorted(NO_VALUE_WORDS))
_WORDS = TRUTH_WORDS | {word: float(word) for word in ("inf", "+inf", "-inf", "infinity", "-infinity")}
_WORD_KEYS, _WORD_VALUES = pa.array(list(_WORDS)), pa.array(list(_WORDS.values()))
_PYTHON_NUMBERS = frozenset({int, float, bool, type(None)})
_UNIT = r"^[+-]?[\d.,]*\d (?P<unit>[^\d\s]{1,10})$"
_APOSTROPHE = "\u2019"
_CURRENCY = "[$€£¥₹]"
_REWRITES = (  # a quick sign that the rewrite is needed, its pattern, its replacement
    ("\u2212", "\u2212", "-"),
    (_CURRENCY, rf"\s*{_CURRENCY}\s*", ""),
    (r"\)$", r"^\((.+)\)$", r"-\1"),
    (r"\d-$", r"^(.+)-$", r"-\1"),
)


def _pattern(mark: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}([{thousands} '{_APOSTROPHE}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return rf"^[+-]?((\d+|{in_threes}|{in_lakhs})([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?( ?%)?$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_COMPILED = {mark: re.compile(pattern, re.IGNORECASE) for mark, pattern in _PATTERNS.items()}


def parse_numbers(cells: Cells, clues: Clues) -> Parsed:
    """A column as floats or integers, without a copy if it already is one of those."""
    if is_plain_numeric(cells):
        return Parsed(cells)
    if _are_few_python_numbers(cells):
        return Parsed(cells.astype(np.float64))
    if not (isinstance(cells, pa.ChunkedArray) and cells.type == pa.string()):  # spare a file's chunks a copy
        cells = to_values(cells)
        if is_numeric(cells):
            return Parsed(_floats(cells) if cells.null_count else cells.to_numpy(zero_copy_only=False))
        cells = to_strings(cells)
    return (
        _parse_plain(cells, clues)
        or _parse_plain(folded := fold(cells), clues)
        or _parse_written(folded, clues)
    )


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if they prove just one."""
    proven: set[str] = set()
    for cell in islice((cell for cell in cells if "." in cell or "," in cell), 1000):
        marks = [mark for mark, pattern in _COMPILED.items() if pattern.match(cell.strip())]
        proven.update(marks if len(marks) == 1 else ())
    return proven.pop() if len(proven) == 1 else None


def numeric_share(folded: pa.Array) -> float:
    """The share of these values that are numbers in either convention."""
    if cast_plain(folded) is not None:
        return 1.0
    text = _bare(folded)
    is_word = pc.is_in(text, _WORD_KEYS).to_numpy(zero_copy_only=False)
    is_number = matches(text, "|".join(_PATTERNS.values()))
    return 1.0 if (is_word | is_number).all() else float(is_number.mean())


def common_unit(folded: pa.Array) -> str | None:
    """The unit that follows every one of these numbers, as in "70.5 kg"."""
    if not re.match(_UNIT, folded[0].as_py()):
        return None
    units = pc.struct_field(pc.extract_regex(folded, _UNIT), "unit").unique()
    return units[0].as_py() if len(units) == 1 else None


def without_unit(cells: Cells, unit: str) -> Cells:
    array = to_values(cells)
    return pc.replace_substring_regex(fold(array), rf" ?\Q{unit}\E$", "") if is_string(array) else array


def looks_numeric(cell: str) -> bool:
    return any(pattern.match(cell.strip()) for pattern in _COMPILED.values())


def fold(strings: pa.Array) -> pa.Array:
    """Trimmed lower-case strings, null where the cell says that it has no value."""
    folded = pc.utf8_lower(tidied(strings)).cast(pa.string())
    return pc.if_else(pc.is_in(folded, _NO_VALUE), None, folded)


def unreadable_rows(folded: pa.Array, values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(folded.is_valid().to_numpy(zero_copy_only=False) & np.isnan(values))


def _are_few_python_numbers(cells: Cells) -> bool:
    is_few = isinstance(cells, np.ndarray) and len(cells) <= FEW_ROWS
    return is_few and _PYTHON_NUMBERS.issuperset(map(type, cells))


def cast_plain(strings: pa.Array) -> np.ndarray | None:
    """The numbers, if all are written as programs write them."""
    try:
        if len(strings) > 256:
            _floats(strings[:64])  # a failing cast is slow on a long column
        return _floats(strings)
    except pa.ArrowInvalid:
        return None


def _parse_plain(strings: pa.Array, clues: Clues) -> Parsed | None:
    """The quick way, for a column with nothing but digits and the decimal mark that is expected."""
    mark = clues.stated or clues.settled or _likely_mark(clues, has_comma=False)
    if mark != "." and _holds(strings, "."):
        return None
    if mark == "," and _holds(strings, ","):
        values = cast_plain(pc.replace_substring(strings, ",", "."))
        return None if values is None else Parsed(values, convention=",")
    return None if (values := cast_plain(strings)) is None else Parsed(values)


def _holds(strings: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(strings, mark)).as_py())


def _parse_written(folded: pa.Array, clues: Clues) -> Parsed:
    positions, distinct = factorize(folded)
    text = _bare(pa.concat_arrays([distinct, pa.nulls(1, distinct.type)]))  # gaps are at position -1
    readings = {mark: _read(text, mark)[positions] for mark in _PATTERNS}
    mark = choose(DECIMAL_MARK, readings, clues, _likely_mark(clues, has_comma=_holds(text, ",")))
    values = readings[mark or "."]
    return Parsed(values, unreadable_rows(folded, values), mark)


def _bare(text: pa.Array) -> pa.Array:
    """Without currency signs, and with the minus sign in front."""
    for sign, pattern, replacement in _REWRITES:
        if matches(text, sign).any():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _likely_mark(clues: Clues, *, has_comma: bool) -> str | None:
    """How to read 1.234 or 1,234 in a column where no other value decides."""
    habits = clues.habits
    if habits.separator == "," and not has_comma:
        return habits.decimal or "."
    # Semicolons are the sign of a country that writes thousands with a point.
    usual = "." if habits.separator == "," or not (has_comma or habits.separator == ";") else None
    return habits.decimal or clues.trained or usual


def _read(text: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark]), text, None)
    digits = pc.replace_substring_regex(digits, rf"[^\de+\-{mark}]", "")
    numbers = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
    numbers = pc.if_else(pc.ends_with(text, "%"), pc.divide(numbers, 100.0), numbers)
    return _floats(pc.coalesce(numbers, _WORD_VALUES.take(pc.index_in(text, _WORD_KEYS))))


def _floats(array: pa.Array) -> np.ndarray:
    return pc.cast(array, pa.float64(), safe=False).to_numpy(zero_copy_only=False)

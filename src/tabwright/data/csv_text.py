"""Frames as CSV that a spreadsheet will not run."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data.cells import joined, to_arrow

_BLOCK_CELLS = 1_000_000
_FORMULA = r"(?s)^\s*(=.|[-+@].*[^-+@\s])"  # a bare sign is not one
_NUMBER = r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?%?\s*$"


def csv_blocks(frames: Iterable[pd.DataFrame], separator: str) -> Iterator[bytes]:
    """The first frame's names and every frame's rows, as UTF-8."""
    for index, frame in enumerate(frames):
        if index == 0:
            yield _lines(pd.DataFrame([list(map(str, frame.columns))]), separator)
        step = max(_BLOCK_CELLS // frame.shape[1], 1)
        for start in range(0, len(frame), step):
            yield _lines(frame.iloc[start : start + step], separator)


def defuse(text: str) -> str:
    """One value as CSV holds it: behind an apostrophe if a spreadsheet would evaluate it."""
    return _defused(pa.array([text]))[0].as_py()


def _lines(frame: pd.DataFrame, separator: str) -> bytes:
    gap = '""' if frame.shape[1] == 1 else ""  # an empty line would be skipped by readers
    fields = [pc.fill_null(_field(column, separator), gap) for _, column in frame.items()]
    lines = to_arrow(pc.binary_join_element_wise(*fields, separator))
    return joined(lines, "\n").to_pybytes() + b"\n"


def _field(column: pd.Series, separator: str) -> pa.Array:
    if column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    if column.dtype.kind == "f":  # Arrow writes 1.0 as 1
        digits = pa.array(column).cast(pa.string())
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-"))
        return pc.if_else(is_whole, pc.binary_join_element_wise(digits, ".0", ""), digits)
    text = pa.array(column.astype(str).where(column.notna()), from_pandas=True).cast(pa.string())
    return _quoted(_defused(text), separator)


def _defused(text: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would evaluate."""
    runs = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    # A semicolon or tab would start a new cell, perhaps a formula, where spreadsheets split on those.
    needed = pc.match_substring_regex(text, rf'[{separator};\t"\r\n]')
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(needed, wrapped, text)

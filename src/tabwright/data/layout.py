"""Finding the table in a sheet or a delimited file: under its title, above its totals, between empty rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabwright.data.cells import is_string, to_arrow
from tabwright.data.dates import looks_like_date
from tabwright.data.numerals import looks_numeric

Grid = Sequence[Sequence[str]]

TOP_ROWS = 100  # the header is looked for among these
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)
_UNNAMED = "Unnamed: "  # as pandas calls such columns, so that a frame and its file agree


def find_header(grid: Grid) -> int:
    """The position of the row of names, in a grid that is not blank."""
    filled = [_count_filled(row) for row in grid]
    width = max(filled)
    rows = [index for index, count in enumerate(filled) if count]
    for index in rows:
        if not _is_preamble(grid, index, filled, width):
            return index
    return rows[0]


def column_names(header: Sequence[str]) -> list[str]:
    return [name.strip() or f"{_UNNAMED}{position}" for position, name in enumerate(header)]


def holds_values(row: Sequence[str]) -> bool:
    return any(looks_numeric(cell) or looks_like_date(cell) for cell in row)


def drop_blanks(arrow: pa.Table) -> pa.Table:
    """The table without its empty rows, and without empty columns that have no name."""
    blank = np.arange(arrow.num_rows)
    for column in arrow.itercolumns():
        blank = blank[_is_blank(column if len(blank) == arrow.num_rows else column.take(blank))]
        if not len(blank):
            break
    if len(blank):
        arrow = arrow.filter(np.isin(np.arange(arrow.num_rows), blank, invert=True))
    names = arrow.column_names
    unused = {i for i, name in enumerate(names) if name.startswith(_UNNAMED) and _is_blank(arrow[i]).all()}
    return arrow.select([i for i in range(len(names)) if i not in unused]) if unused else arrow


def drop_repeated_headers(arrow: pa.Table) -> pa.Table:
    """The table without the headers of files that were appended to it."""
    names = arrow.column_names
    if len(names) < 2 or holds_values(names[:2]):
        return arrow
    repeated = pc.fill_null(pc.and_(pc.equal(arrow[0], names[0]), pc.equal(arrow[1], names[1])), False)
    return arrow.filter(pc.invert(repeated)) if pc.any(repeated).as_py() else arrow


def drop_total(arrow: pa.Table, origin: str) -> tuple[pa.Table, tuple[str, ...]]:
    """The table without a last row of totals, and a note if it had one."""
    if arrow.num_rows < 3:
        return arrow, ()
    for column in arrow.itercolumns():
        label = column[-1].as_py()
        if label is None:
            continue
        if (
            isinstance(label, str)
            and _TOTAL.fullmatch(label.strip())
            and pc.index(column[:-1], label).as_py() < 0
        ):
            return arrow[:-1], (f"The last row of {origin} is labelled {label!r}, and was left out.",)
        break
    return arrow, ()


def _count_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_preamble(grid: Grid, index: int, filled: list[int], width: int) -> bool:
    """Whether a row is a title, or a line such as "Exported, 1 May", and not the header."""
    count, first = filled[index], grid[index][0].strip()
    if count == width:  # in a table of two columns, width tells nothing
        return width == 2 and first.endswith(":")
    if 2 * count > width and (count > 2 or not first):
        return False
    below = zip(grid[index + 1 :], filled[index + 1 :], strict=True)
    names_follow = any(2 * other > width and other > count and not holds_values(row) for row, other in below)
    return names_follow or (count == 1 and (bool(first) or width > 2))


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    array = to_arrow(column)
    blank = pc.fill_null(pc.utf8_is_space(array), True) if is_string(array) else array.is_null()
    return blank.to_numpy(zero_copy_only=False)

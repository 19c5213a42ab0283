"""One sheet of a workbook."""

import zipfile
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import fastexcel

from tabwright.data import layout
from tabwright.data.cells import is_string
from tabwright.data.frames import from_arrow
from tabwright.data.labels import name_key
from tabwright.data.numerals import decimal_mark
from tabwright.data.options import ReadOptions
from tabwright.data.spelling import Habits
from tabwright.data.streams import ZIP_SIGNATURE, signature
from tabwright.data.table import Table
from tabwright.errors import DataError, suggestion

_PACKAGE_FILES = {"[Content_Types].xml", "mimetype"}  # Office's and OpenDocument's


def is_workbook(path: Path) -> bool:
    start = signature(path)
    if start.startswith(ZIP_SIGNATURE):
        with zipfile.ZipFile(path) as archive:
            return not _PACKAGE_FILES.isdisjoint(archive.namelist())
    return start.startswith(b"\xd0\xcf\x11\xe0")


def read_excel(path: Path, origin: str, options: ReadOptions) -> Table:
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheet, grid = _choose_sheet(book, origin, options.sheet)
        top = layout.find_header(grid)
        body = book.load_sheet(sheet, header_row=None, skip_rows=top + 1, schema_sample_rows=None).to_arrow()
    except fastexcel.FastExcelError as error:
        raise DataError(f"{origin} cannot be read as a workbook: {str(error).splitlines()[0]}") from None
    origin = f"{origin} (sheet {sheet!r})"
    arrow = pa.table([_whole(column) for column in body.columns], names=layout.column_names(grid[top]))
    arrow, notes = layout.drop_total(layout.drop_blanks(arrow), origin)
    written = chain.from_iterable(c[:100].drop_null().to_pylist() for c in body.columns if is_string(c))
    return replace(from_arrow(arrow, origin, Habits(options, decimal_mark(written))), notes=notes)


def _choose_sheet(book: Any, origin: str, wanted: str | int | None) -> tuple[str, layout.Grid]:
    """The sheet asked for, or else the only one that holds a table; and its first rows."""
    names = book.sheet_names if wanted is None else [_find_sheet(book.sheet_names, wanted, origin)]
    grids = {name: grid for name in names if (grid := _top_rows(book, name))}
    tables = [name for name, grid in grids.items() if len(grid) > 1 and len(grid[0]) > 1] or list(grids)
    if not tables:
        raise DataError(
            f"{origin} is empty." if wanted is None else f"Sheet {names[0]!r} of {origin} is empty."
        )
    if len(tables) > 1:
        raise DataError(
            f"{origin} has several sheets: {', '.join(map(repr, tables))}. Choose one with --sheet."
        )
    return tables[0], grids[tables[0]]


def _find_sheet(names: list[str], wanted: str | int, origin: str) -> str:
    known = {str(position): name for position, name in enumerate(names, 1)}
    if isinstance(wanted, str):
        known |= {name_key(name): name for name in names}
    if name_key(wanted) in known:
        return known[name_key(wanted)]
    listed = ", ".join(f"{position}: {name!r}" for position, name in enumerate(names, 1))
    raise DataError(f"{origin} has no sheet {wanted!r}.{suggestion(wanted, names)} Its sheets are {listed}.")


def _top_rows(book: Any, sheet: str) -> layout.Grid:
    top = book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=layout.TOP_ROWS, dtypes="string"
    ).to_arrow()
    grid = [[cell or "" for cell in row] for row in zip(*top.to_pydict().values(), strict=True)]
    return grid if any(cell.strip() for row in grid for cell in row) else []


def _whole(column: pa.Array) -> pa.Array:
    """A sheet stores every number as a float. Ids and class labels should not gain a point."""
    try:
        return column.cast(pa.int64()) if pa.types.is_floating(column.type) else column
    except pa.ArrowInvalid:
        return column

"""CSV and its kin. Every cell is kept as written; the schema decides later what it means."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv as arrow_csv

from tabwright.data import layout
from tabwright.data.frames import from_arrow
from tabwright.data.labels import listing
from tabwright.data.limits import batch_rows, check_shape
from tabwright.data.numerals import decimal_mark, looks_numeric
from tabwright.data.options import ReadOptions
from tabwright.data.spelling import Habits
from tabwright.data.streams import TextFile, open_utf8
from tabwright.data.table import Table
from tabwright.errors import DataError

_SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also stand in numbers and prose
_SAMPLE_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class _Dialect:
    separator: str
    names: list[str]
    skipped: int  # lines down to and including the header
    decimal: str | None
    block_bytes: int


def read_delimited(file: TextFile, options: ReadOptions, rows: int | None) -> Iterator[Table]:
    """The file as one table, or in tables of about `rows` rows."""
    dialect = _find_dialect(file, options)
    habits = Habits(options, dialect.decimal, dialect.separator)
    strays = _StrayLines(file.origin, dialect.separator)
    for arrow, is_last in _batches(file, dialect, strays, rows):
        _check_quotes(arrow, file.origin, dialect.separator)
        arrow = layout.drop_repeated_headers(layout.drop_blanks(arrow))
        arrow, notes = layout.drop_total(arrow, file.origin) if is_last else (arrow, ())
        notes += strays.notes() if is_last else ()
        yield replace(from_arrow(arrow, file.origin, habits), untyped=True, notes=notes)


def _find_dialect(file: TextFile, options: ReadOptions) -> _Dialect:
    declared = re.match(r'"?sep=(.)"?[\r\n]', file.head)  # Excel's way to name the separator
    separator = options.separator or (declared[1] if declared else _find_separator(file.head))
    rows = _top_rows(file.head, separator)
    width = _usual_width(rows)
    grid = [row if len(row) >= width - 1 and not _is_remark(row, width) else [] for row in rows]
    if not any(cell.strip() for row in grid for cell in row):
        raise DataError(f"{file.origin} is empty.")
    top = layout.find_header(grid)
    names = _names(grid[top], grid[top + 1 :], width)
    check_shape(file.origin, columns=len(names))
    skipped = sum(1 + len(re.findall(r"\r\n?|\n", ",".join(row))) for row in rows[: top + 1])
    block_bytes = max(1 << 21, 4096 * width)  # a row must fit in a block
    return _Dialect(separator, names, skipped, decimal_mark(chain(*grid[top + 1 :])), block_bytes)


def _names(header: Sequence[str], body: layout.Grid, width: int) -> list[str]:
    """The header's names, allowing for a separator that ends only the header or only the rows."""
    if len(header) == width - 1 and not any(row[-1].strip() for row in body if len(row) == width):
        header = [*header, ""]
    return layout.column_names(header if any(map(str.strip, header[width:])) else header[:width])


def _check_quotes(arrow: pa.Table, origin: str, separator: str) -> None:
    """A quote that is never closed turns the rest of the file into the last cell."""
    last = (arrow[-1][-1].as_py() or "") if arrow.num_rows else ""
    lines = list(filter(None, last.splitlines())) if last.endswith(("\n", "\r")) else []
    if len(lines) > 1 and all(line.count(separator) >= arrow.num_columns - 1 for line in lines[1:]):
        raise DataError(f"In {origin}, the quote that opens {lines[0]!r:.80} is never closed.")


def _is_remark(row: list[str], width: int) -> bool:
    return bool(row) and (row[0].startswith("sep=") or (len(row) != width and row[0].startswith("# ")))


def _top_rows(head: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(head, newline="")
    grid: list[list[str]] = []
    try:
        for row in islice(csv.reader(lines, delimiter=separator), layout.TOP_ROWS):
            grid.append(row)
            if lines.tell() > _SAMPLE_CHARACTERS and len(grid) > 20:
                break
    except csv.Error:  # a field past the csv module's size limit: the rows above it will do
        pass
    return grid


def _usual_width(grid: layout.Grid) -> int:
    """The commonest number of fields in a row. Titles, being one field, count for less."""
    votes: Counter[int] = Counter()
    for row in filter(None, grid):
        votes[len(row)] += 1 if len(row) == 1 else 3
    return max(votes, key=votes.__getitem__, default=1)


def _find_separator(head: str) -> str:
    def regularity(separator: str) -> float:
        grid = [row for row in _top_rows(head, separator) if row]
        width = _usual_width(grid)
        regular = [row for row in grid if len(row) == width]
        if width == 1 or (len(grid[0]) == 1 and width == 2 and all(map(looks_numeric, regular[0]))):
            return 0.0  # one column, perhaps with decimal commas
        return len(regular) / len(grid)

    return max(_SEPARATORS, key=regularity)


class _StrayLines:
    """Decides about lines with the wrong number of fields: a remark is left out, a broken row is an error."""

    def __init__(self, origin: str, separator: str) -> None:
        self.origin, self.separator = origin, separator
        self.remarks: list[str] = []
        self.error: DataError | None = None

    def __call__(self, row: arrow_csv.InvalidRow) -> str:
        if not row.text.strip(f'{self.separator}" \t\x1a'):
            return "skip"
        if row.text.startswith("#") or (row.actual_columns == 1 and " " in row.text.strip()):
            self.remarks.append(row.text[:80])
            return "skip"
        self.error = DataError(
            f"In {self.origin}, line {row.number}: {row.text!r:.80} has {row.actual_columns} fields, "
            f"but the header has {row.expected_columns}. "
            f"Mend the line, or pass --separator if it is not {self.separator!r}."
        )
        return "error"

    def notes(self) -> tuple[str, ...]:
        if not self.remarks:
            return ()
        return (f"Lines of {self.origin} that are not rows were left out: {listing(self.remarks, 3)}.",)


def _batches(
    file: TextFile, dialect: _Dialect, strays: _StrayLines, rows: int | None
) -> Iterator[tuple[pa.Table, bool]]:
    """Runs of rows, each with whether it is the last."""
    schema = pa.schema([(name, pa.string()) for name in dialect.names])
    pending: list[pa.RecordBatch] = []
    count = 0
    try:
        with open_utf8(file) as stream:
            for batch in _open_csv(stream, dialect, strays):
                if rows is not None and count >= batch_rows(rows, len(schema)):
                    yield pa.Table.from_batches(pending, schema), False
                    pending, count = [], 0
                pending.append(batch)
                count += batch.num_rows
    except pa.ArrowInvalid as error:
        if strays.error:
            raise strays.error from None
        if "UTF8" in str(error):
            raise UnicodeError(str(error)) from None
        if pending or not re.search("Empty CSV|Could not skip", str(error)):  # a header alone is a table
            raise
    yield pa.Table.from_batches(pending, schema), True


def _open_csv(stream: pa.NativeFile, dialect: _Dialect, strays: _StrayLines) -> Iterator[pa.RecordBatch]:
    return arrow_csv.open_csv(
        stream,
        arrow_csv.ReadOptions(
            column_names=dialect.names,
            skip_rows=dialect.skipped,
            block_size=dialect.block_bytes,
            use_threads=False,
        ),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator, newlines_in_values=True, invalid_row_handler=strays
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(dialect.names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )

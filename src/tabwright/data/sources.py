"""The one way in: anything that holds a table, as a `Table`."""

import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from tabwright.common.extras import is_named
from tabwright.data import hubs
from tabwright.data.delimited import read_delimited
from tabwright.data.excel import is_workbook, read_excel
from tabwright.data.frames import from_memory
from tabwright.data.jsonl import is_json, read_json
from tabwright.data.options import DEFAULT_OPTIONS, ReadOptions
from tabwright.data.parquet import read_parquet
from tabwright.data.spelling import Habits
from tabwright.data.streams import open_text, signature, spooled
from tabwright.data.table import Table
from tabwright.errors import DataError, suggestion

_DAMAGE = (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def read_table(source: Any, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a path, "-" for standard input, a data frame, a 2-D array, or a list of rows or of dicts."""
    if isinstance(source, Table):
        return source
    if isinstance(source, (str, os.PathLike)):
        (table,) = _read_named(os.fspath(source), options, None)
        return table
    return from_memory(source, Habits(options))


def stream_tables(
    source: Any, options: ReadOptions = DEFAULT_OPTIONS, rows: int = 100_000
) -> Iterator[Table]:
    """The same rows as `read_table` gives, in at least one table of at most `rows` rows each."""
    named = isinstance(source, (str, os.PathLike))
    done = 0
    for table in _read_named(os.fspath(source), options, rows) if named else [read_table(source, options)]:
        table = replace(table, first_row=table.first_row + done)
        for start in range(0, max(len(table), 1), rows):
            yield table.take(np.arange(start, min(start + rows, len(table))))
        done += len(table)


def _read_named(name: str, options: ReadOptions, rows: int | None) -> Iterator[Table]:
    origin = "standard input" if name == "-" else name
    try:
        with _local_file(name) as path:
            yield from _read_file(path, origin, options, rows)
    except UnicodeError:
        encoding = options.encoding or "the encoding of its first lines"
        raise DataError(
            f"{origin} is not all in {encoding}. Name its encoding, such as --encoding cp1252."
        ) from None
    except _DAMAGE as error:
        raise DataError(f"{origin} cannot be read: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def _local_file(name: str) -> Iterator[Path]:
    """Turn the name of a source into a file on disk. Every kind of name is resolved here."""
    path = Path(name).expanduser()
    if name == "-":
        with _copy_of(sys.stdin.buffer) as copy:
            yield copy
    elif is_named(name):
        yield hubs.fetch(name)
    elif path.is_file():
        yield path
    elif path.is_dir():
        raise DataError(f"{name} is a folder. Name a file in it.")
    elif path.exists():
        with path.open("rb") as pipe, _copy_of(pipe) as copy:
            yield copy
    else:
        neighbours = (neighbour.name for neighbour in path.parent.glob("*"))
        raise DataError(f"There is no file {name}.{suggestion(path.name, neighbours)}")


def _copy_of(pipe: BinaryIO) -> AbstractContextManager[Path]:
    """A pipe can be read only once, and the readers look at the start of a file twice."""
    return spooled(iter(lambda: pipe.read(1 << 20), b""))


def _read_file(path: Path, origin: str, options: ReadOptions, rows: int | None) -> Iterator[Table]:
    if signature(path).startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
        return read_parquet(path, origin, options, rows)
    if is_workbook(path):
        return iter([read_excel(path, origin, options)])
    file = open_text(path, origin, options.encoding)
    return read_json(file, options, rows) if is_json(file) else read_delimited(file, options, rows)

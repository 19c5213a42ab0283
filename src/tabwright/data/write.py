"""Writing files whole or not at all."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from tabwright.data.cells import to_arrow
from tabwright.data.csv_text import csv_blocks
from tabwright.errors import DataError, SettingsError, TabwrightError

Destination = str | os.PathLike[str] | None

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".zip", ".xz")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to. What is written there replaces `path` only if the block ends without an error."""
    final = Path(path).expanduser()
    try:
        if final.exists() and not final.is_file():  # a device or a pipe must not be replaced
            yield final
            return
        final = final.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if final.exists():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise TabwrightError(
            f"{path} could not be written: {cause}. Any earlier file is unchanged."
        ) from error


def write_table(frame: pd.DataFrame, destination: Destination = None) -> None:
    """Write Parquet, TSV or CSV, by the destination's suffix; CSV on standard output for None or "-"."""
    write_tables([frame], destination)


def write_tables(frames: Iterable[pd.DataFrame], destination: Destination = None) -> None:
    """As `write_table`, for frames with the same columns, of which only one is held at a time."""
    if destination is None or destination == "-":
        _print(csv_blocks(frames, ","))
        return
    suffixes = Path(str(destination).lower()).suffixes or [""]
    if suffixes[-1] in _NOT_WRITTEN:
        raise SettingsError(f"{destination} cannot be written: tables are written as .csv, .tsv or .parquet.")
    with atomic_path(destination) as path:
        if suffixes[-1] in (".parquet", ".pq"):
            _write_parquet(frames, path)
            return
        with path.open("wb") as file, pa.output_stream(file, _COMPRESSIONS.get(suffixes[-1])) as stream:
            for block in csv_blocks(frames, "\t" if ".tsv" in suffixes else ","):
                stream.write(block)


def _print(blocks: Iterable[bytes]) -> None:
    """In UTF-8 whatever the locale, unless standard output takes only text, as in a notebook."""
    sys.stdout.flush()
    binary = getattr(sys.stdout, "buffer", None)
    for block in blocks:
        if binary:
            binary.write(block)
        else:
            sys.stdout.write(block.decode())
    sys.stdout.flush()


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    """Only a column that mixes types is altered, to text: Parquet has no other way to hold it."""
    columns = [to_arrow(c.to_numpy()) if c.dtype == object else pa.array(c) for _, c in frame.items()]
    return pa.table(columns, names=list(map(str, frame.columns)))


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    tables = map(_to_arrow, frames)
    first = next(tables, pa.table({}))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            try:
                writer.write_table(table.cast(first.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise DataError(f"A column changes type midway, which Parquet cannot hold: {error}") from None

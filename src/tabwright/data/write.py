"""Writing files whole or not at all, and CSV that a spreadsheet will not run."""

import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tabwright.data.numbers import looks_numeric
from tabwright.errors import SettingsError, TabwrightError

Destination = str | os.PathLike[str] | None

_FORMULA = re.compile(r"\s*(=.|[+\-@].*[^\s+\-@])", re.DOTALL)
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
        sys.stdout.writelines(_delimited(frames, ","))
        return
    suffixes = Path(str(destination).lower()).suffixes or [""]
    if suffixes[-1] in _NOT_WRITTEN:
        raise SettingsError(f"{destination} cannot be written: tables are written as .csv, .tsv or .parquet.")
    with atomic_path(destination) as path:
        if suffixes[-1] in (".parquet", ".pq"):
            _write_parquet(frames, path)
            return
        with path.open("wb") as file, pa.output_stream(file, _COMPRESSIONS.get(suffixes[-1])) as stream:
            for text in _delimited(frames, "\t" if ".tsv" in suffixes else ","):
                stream.write(text.encode())


def defuse(value: Any) -> Any:
    """The value, behind an apostrophe if a spreadsheet would evaluate it. Numbers and bare signs are safe."""
    if isinstance(value, str) and _FORMULA.match(value) and not looks_numeric(value):
        return f"'{value}"
    return value


def _delimited(frames: Iterable[pd.DataFrame], separator: str) -> Iterator[str]:
    for index, frame in enumerate(frames):
        safe = pd.DataFrame({i: _defused(column) for i, (_, column) in enumerate(frame.items())})
        header = [str(defuse(name)) for name in frame.columns] if index == 0 else False
        yield safe.to_csv(sep=separator, header=header, index=False, lineterminator="\n")


def _defused(column: pd.Series) -> Any:
    if column.dtype.kind in "biufmM":
        return column.array
    codes, distinct = pd.factorize(column.astype(str).where(column.notna()))
    return pd.Index([*map(defuse, distinct), None], dtype=object).take(codes).array


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))

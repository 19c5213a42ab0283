"""JSON Lines, and a JSON array of objects."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tabwright.data.frames import from_records
from tabwright.data.options import ReadOptions
from tabwright.data.spelling import Habits
from tabwright.data.streams import TextFile, open_bytes
from tabwright.data.table import Table
from tabwright.errors import DataError


def is_json(file: TextFile) -> bool:
    suffixes = {suffix.lower() for suffix in file.path.suffixes}
    return bool(suffixes & {".json", ".jsonl", ".ndjson"} or re.match(r'\s*(\[\s*)?\{\s*"', file.head))


def read_json(file: TextFile, options: ReadOptions, rows: int | None) -> Iterator[Table]:
    """The file as one table, or in tables of `rows` rows."""
    records, habits = _records(file), Habits(options)
    table = from_records(list(islice(records, rows)), file.origin, habits)
    yield table
    while batch := list(islice(records, rows)):
        yield (table := from_records(batch, file.origin, habits, table.names))


def _records(file: TextFile) -> Iterator[Any]:
    with io.TextIOWrapper(open_bytes(file.path), file.encoding) as lines:
        if file.head.lstrip().startswith("["):
            yield from _decode(lines.read(), file.origin, 1)
        else:
            yield from (
                _decode(line, file.origin, n) for n, line in enumerate(lines, 1) if line.strip("\ufeff \t\n")
            )


def _decode(text: str, origin: str, first_line: int) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff").rstrip())
    except json.JSONDecodeError as error:
        raise DataError(
            f"In {origin}, line {first_line + error.lineno - 1} is not valid JSON: {error.msg}."
        ) from None

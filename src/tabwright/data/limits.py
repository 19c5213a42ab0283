"""The largest tables that are accepted."""

from tabwright.errors import DataError

MAX_ROWS = 1_000_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 2_000
MAX_LEVELS = 30_000  # rarer levels of a category are read as unseen
BATCH_CELLS = 20_000_000  # about as many are held at once while a file is streamed


def check_shape(origin: str, *, rows: int = 0, columns: int = 0) -> None:
    """Refuse a table past the limits. Readers call this as soon as they know either size."""
    for found, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if found > limit:
            raise DataError(f"{origin} has {found:,} {unit}; the limit is {limit:,}.")


def batch_rows(wanted: int, columns: int) -> int:
    """How many rows to stream at a time: fewer than wanted if the table is wide."""
    return min(wanted, BATCH_CELLS // max(columns, 1))

"""What a table looks like, and what in it deserves a second look."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabwright.data.cells import factorize
from tabwright.data.infer import sample_rows
from tabwright.data.labels import listing
from tabwright.data.leaks import LeakJudge
from tabwright.data.rows import Rows, row_hashes
from tabwright.data.schema import Column, Kind, Schema
from tabwright.data.table import Table
from tabwright.data.target import Target

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 500_000
TOP_LEVELS = 20
RARE_CLASS_ROWS = 5
_DUPLICATE_CELLS = 20_000_000


@dataclass(frozen=True)
class ColumnProfile:
    """One column, as seen in the sampled rows.

    `shares` are of the rows that have a value. For numbers and dates, share i is of the values above
    edge i - 1 and up to edge i, with one last share above all edges. For a category, it is of level i.
    """

    name: str
    kind: Kind
    reason: str
    missing: float | None = None  # None for an ignored column, which is never read
    distinct: int | None = None
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()
    leak: bool = False


@dataclass(frozen=True)
class Profile:
    rows: int
    sampled_rows: int
    columns: tuple[ColumnProfile, ...]
    duplicate_rows: int  # rows whose features all equal those of an earlier row
    duplicates_checked: int  # among this many first rows
    rare_classes: tuple[str, ...]
    warnings: tuple[str, ...] = ()

    @property
    def leaks(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.leak)

    def frame(self) -> pd.DataFrame:
        """One row for each column."""
        fields = [(c.name, c.kind, c.reason, c.missing, c.distinct, c.leak) for c in self.columns]
        frame = pd.DataFrame(fields, columns=["column", "kind", "reason", "missing", "distinct", "leak"])
        return frame.astype({"missing": "float64", "distinct": "Int64"})


def profile(
    table: Table, schema: Schema, rows: Rows, target: Target | None = None, y: np.ndarray | None = None
) -> Profile:
    """Describe `rows` from a sample of bounded size. `rows` and `y` are those that have a target."""
    width = max(len(schema.columns), 1)
    chosen = sample_rows(len(rows), int(np.clip(SAMPLE_CELLS // width, 100, SAMPLE_ROWS)))
    chosen = np.random.default_rng(0).permutation(chosen)
    values = column_values(schema, rows.take(chosen))
    leaking = set() if target is None or y is None else _find_leaks(schema, values, target, y[chosen])
    columns = tuple(_describe(c, values.get(c.name), c.name in leaking) for c in schema.columns)
    checked = min(len(rows), max(_DUPLICATE_CELLS // (width + 20 + 100 * len(rows.texts)), 1))
    duplicates = _count_duplicates(rows, checked)
    rare = () if target is None or y is None else _rare_classes(target, y)
    found = Profile(len(rows), len(chosen), columns, duplicates, checked, rare)
    return replace(found, warnings=tuple(_warnings(found, table.origin)))


def _warnings(found: Profile, origin: str) -> Iterator[str]:
    for name in found.leaks:
        yield (
            f"In {origin}, column {name!r} gives the target away on its own. "
            "If it is not known at the time of prediction, ignore it."
        )
    if rare := found.rare_classes:
        yield f"Classes with fewer than {RARE_CLASS_ROWS} rows can hardly be learned: {listing(rare)}."
    share = found.duplicate_rows / max(found.duplicates_checked, 1)
    if share > 0.05 and _should_be_distinct(found.columns, found.duplicates_checked):
        yield f"{share:.0%} of the rows repeat another row. Copies in different folds flatter the score."


def column_values(schema: Schema, rows: Rows) -> dict[str, np.ndarray]:
    """Every column in use as floats, with NaN for a gap; levels and texts are numbered."""
    values = {column.name: rows.numbers[:, i] for i, column in enumerate(schema.of_kind("number"))}
    values |= {column.name: rows.dates[:, i] for i, column in enumerate(schema.of_kind("date"))}
    for column, codes in zip(schema.of_kind("category"), rows.codes.T, strict=True):
        values[column.name] = np.where(codes == len(column.levels), np.nan, codes)
    for column, text in zip(schema.of_kind("text"), rows.texts, strict=True):
        positions, distinct = factorize(text)
        values[column.name] = np.where(positions == distinct.index("").as_py(), np.nan, positions)
    return values


def _describe(column: Column, values: np.ndarray | None, leak: bool) -> ColumnProfile:
    if values is None:
        return ColumnProfile(column.name, column.kind, column.reason)
    ordered = np.sort(values)
    present = ordered[: ordered.searchsorted(np.nan)]
    count = len(present)
    distinct = len(column.levels) or int(np.count_nonzero(present[1:] != present[:-1])) + bool(count)
    levels = column.levels[:TOP_LEVELS]
    edges: list[float] = []
    if column.kind in ("number", "date") and count:
        edges = sorted(set(present[np.arange(1, 10) * count // 10].tolist()))
    ends = present.searchsorted(edges or range(len(levels)), "right").tolist() + [count] * bool(edges)
    shares = tuple(
        round((end - start) / max(count, 1), 4) for start, end in zip([0, *ends], ends, strict=False)
    )
    missing = 1 - count / len(values) if len(values) else 0.0
    return ColumnProfile(
        column.name, column.kind, column.reason, missing, distinct, tuple(edges), levels, shares, leak
    )


def _find_leaks(schema: Schema, values: dict[str, np.ndarray], target: Target, y: np.ndarray) -> set[str]:
    judge = LeakJudge.for_target(y, regression=target.task == "regression")
    ordered = {column.name for column in schema.columns if column.kind in ("number", "date")}
    return {name for name in values if judge and judge.gives_away(values[name], ordered=name in ordered)}


def _count_duplicates(rows: Rows, count: int) -> int:
    hashes = np.sort(row_hashes(rows, count=count))
    return int(np.count_nonzero(hashes[1:] == hashes[:-1])) if hashes.any() else 0


def _should_be_distinct(columns: tuple[ColumnProfile, ...], rows: int) -> bool:
    """Whether the columns vary so much that two rows would hardly be equal by chance."""
    surprise = 0.0
    for column in filter(lambda column: column.distinct, columns):
        is_even = max(column.shares, default=0) < 0.2
        surprise += np.log(column.distinct or 1) if is_even else -np.log(np.square(column.shares).sum())
    return surprise > 2 * np.log(rows)


def _rare_classes(target: Target, y: np.ndarray) -> tuple[str, ...]:
    if target.task == "regression":
        return ()
    counts = np.bincount(y, minlength=len(target.labels))
    return tuple(label for label, count in zip(target.labels, counts, strict=True) if count < RARE_CLASS_ROWS)

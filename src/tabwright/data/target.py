"""The column to predict: its task, its classes and its values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from tabwright.data import cells as arrays
from tabwright.data.labels import NO_VALUE_WORDS, TRUTH_WORDS, Vocabulary, identity, is_gap, listing, spell
from tabwright.data.limits import MAX_CLASSES
from tabwright.data.numerals import ZERO_PADDED, fold, looks_numeric, numeric_share
from tabwright.data.schema import encode
from tabwright.data.table import Table
from tabwright.errors import DataError, SettingsError, suggestion

Task = Literal["binary", "multiclass", "regression"]

_TASKS = ("binary", "multiclass", "regression", "classification")
_FEW_VALUES = 20  # whole numbers with more values than this are measurements


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    reason: str
    labels: tuple[str, ...] = ()  # the classes in sorted order, as text
    dtype: str = "float64"  # the NumPy type that the labels had; "object" for strings
    convention: str | None = None  # the decimal mark in training, if the values depended on one

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels with the values and type that went in. Empty for regression."""
        if self.dtype == "bool":
            return np.array([label == "True" for label in self.labels])
        return np.array(self.labels, object if self.dtype == "object" else str).astype(self.dtype)

    def code(self, label: object) -> int:
        """The position of a label among `classes`, however it is spelled."""
        (code,) = self._vocabulary.codes([label])
        if code >= len(self.labels):
            raise SettingsError(f"{label!r} is not a class of {self.name!r}.{self._hint(label)}")
        return code

    def read(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The class codes or numbers of the rows that have a target, and a mask of those rows."""
        name = table.find(self.name)
        if self.task == "regression":
            values = _measurements(table, name, self.convention)
            keep = ~np.isnan(values)
        else:
            values = np.asarray(encode(table.cells(name), self._vocabulary)[0], np.int64)
            keep = values != self._vocabulary.missing
            if len(unknown := np.flatnonzero(values == self._vocabulary.unseen)):
                label = arrays.to_values(table.cells(name))[int(unknown[0])].as_py()
                raise DataError(
                    f"{table.locate(name, unknown[0])} is not a class seen in training.{self._hint(label)}"
                )
        if not keep.any():
            raise DataError(f"In {table.origin}, the target {name!r} has no values.")
        return values[keep], keep

    def _hint(self, label: object) -> str:
        return f"{suggestion(label, self.labels)} The classes are {listing(self.classes.tolist())}."

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(arrays.to_arrow(self.classes).to_pylist(), NO_VALUE_WORDS)


def read_target(table: Table, name: object, task: str | None = None) -> tuple[Target, np.ndarray, np.ndarray]:
    """Describe the target, and read it as `Target.read` does. `task` may also be "classification"."""
    if task is not None and task not in _TASKS:
        raise SettingsError(
            f"The task must be one of {', '.join(_TASKS)}, not {task!r}.{suggestion(task, _TASKS)}"
        )
    name = table.find(name)
    if not len(table):
        raise DataError(f"{table.origin} has no rows.")
    is_regression, reason = (task == "regression", "as you asked") if task else _guess(table, name)
    if is_regression:
        target = Target(name, "regression", reason, convention=table.parse_numbers(name).convention)
    else:
        target = _classification(table, name, task, reason)
    y, keep = target.read(table)
    if (y == y[0]).all():
        value = y[0].item() if is_regression else target.classes.tolist()[0]
        raise DataError(
            f"In {table.origin}, the target {name!r} has only one {'value' if is_regression else 'class'}, "
            f"{value!r}, so there is nothing to learn."
        )
    return target, y, keep


def _guess(table: Table, name: str) -> tuple[bool, str]:
    """Whether the task is regression, and why."""
    array = arrays.to_arrow(table.cells(name))
    if arrays.is_categorical(array):
        return False, "the target is categorical"
    if not arrays.is_numeric(array):
        folded = fold(arrays.to_strings(array)[:100_000]).drop_null()
        if not len(folded) or not _is_numeric_target(folded):
            return False, "the target holds labels"
    values = _measurements(table, name)
    values = values[~np.isnan(values)]
    count = len(pd.unique(values[:10_000]))
    count = count if count > _FEW_VALUES else len(pd.unique(values))
    if count <= 2:
        return False, "the target has two values"
    if (values != np.rint(values)).any():
        return True, "the target holds numbers with fractions"
    is_run = count <= _FEW_VALUES / 2 or np.ptp(values) < 2 * count  # as ratings and class codes are
    if is_run and count <= min(_FEW_VALUES, len(values) / 2):
        return False, f"the target has only {count} different whole numbers"
    return True, "the target holds many different whole numbers"


def _is_numeric_target(folded: pa.Array) -> bool:
    """All numbers, or so many different ones that the words among them must be slips."""
    if arrays.matches(folded, ZERO_PADDED).any():
        return False
    share, distinct = numeric_share(folded), folded.unique()
    if len(distinct) <= len(TRUTH_WORDS) and set(distinct.to_pylist()) <= TRUTH_WORDS.keys():
        return False
    return share == 1 or (share > 0.9 and len(distinct) > min(_FEW_VALUES, len(folded) / 2))


def _measurements(table: Table, name: str, convention: str | None = None) -> np.ndarray:
    parsed = table.parse_numbers(name, convention)
    if len(parsed.unreadable):
        raise DataError(
            f"{table.locate(name, parsed.unreadable[0])} is not a number, which a regression target must be."
        )
    values = parsed.values.astype(np.float64)
    _refuse_infinity(table, name, values)
    return values


def _refuse_infinity(table: Table, name: str, values: np.ndarray) -> None:
    if len(rows := np.flatnonzero(np.isinf(values))):
        listed = listing([table.row_number(row) for row in rows.tolist()])
        raise DataError(f"In {table.origin}, the target {name!r} holds infinity, in row {listed}.")


def _classification(table: Table, name: str, task: str | None, reason: str) -> Target:
    distinct, counts = arrays.value_counts(table.cells(name))
    where = f"In {table.origin}, the target {name!r}"
    if pa.types.is_floating(distinct.type):
        values = _measurements(table, name)
        if len(distinct) > max(_FEW_VALUES, len(values) / 2) and np.nansum(values % 1):
            raise DataError(f"{where} holds continuous numbers, not classes. The task is regression.")
    if len(distinct) > MAX_CLASSES:
        raise DataError(f"{where} has {len(distinct):,} classes; the limit is {MAX_CLASSES:,}.")
    classes = _sorted_classes(distinct, counts, table.untyped)
    if task == "binary" and len(classes) > 2:
        raise DataError(f"{where} has more classes than a binary task allows: {listing(classes.tolist())}.")
    labels = tuple(map(str, classes))
    return Target(name, "multiclass" if len(classes) > 2 else "binary", reason, labels, str(classes.dtype))


def _sorted_classes(distinct: pa.Array, counts: np.ndarray, untyped: bool) -> np.ndarray:
    if arrays.is_numeric(distinct) or arrays.is_date(distinct):
        values = distinct.drop_null().to_numpy(zero_copy_only=False)
        return np.unique(values[values == values])
    spellings = distinct.to_pylist()
    commonest: dict[str, str] = {}
    for index in sorted(range(len(counts)), key=lambda index: (-counts[index], spellings[index] or "")):
        commonest.setdefault(identity(spell(spellings[index])), spellings[index])
    labels = _without_gaps([label.strip() if untyped else label for label in commonest.values() if label])
    return np.sort(_typed(labels) if untyped else np.array(labels, object))


def _without_gaps(labels: list[str]) -> list[str]:
    """Among numbers, ? is a gap too. Among codes such as EU and APAC, NA is a class."""
    values = [label for label in labels if spell(label).casefold() not in NO_VALUE_WORDS]
    if len(values) > 1 and all(map(looks_numeric, values)):
        return values
    kept = [label for label in labels if not is_gap(label)]
    are_codes = all(
        label.isupper() and 1 < len(label) <= 5 and label.lower() not in TRUTH_WORDS for label in kept
    )
    return [*kept, "NA"] if kept and are_codes and "NA" in labels else kept


def _typed(labels: list[str]) -> np.ndarray:
    """A CSV file has no types, so its labels get the one that they were written from."""
    if set(labels) <= {"True", "False"}:
        return np.array([label == "True" for label in labels])
    for kind in (int, float):
        try:
            values = [kind(label.replace(",", ".")) for label in labels]
        except ValueError:
            continue
        if list(map(spell, values)) == list(map(spell, labels)) and np.array(values).dtype != object:
            return np.array(values)
    return np.array(labels, object)

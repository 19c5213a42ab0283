"""The column to predict: its task, its classes and its values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from tabwright.data import cells as arrays
from tabwright.data.labels import GAP_WORDS, TRUTH_WORDS, Vocabulary, identity, spell
from tabwright.data.limits import MAX_CLASSES
from tabwright.data.numbers import ZERO_PADDED, fold, numeric_share
from tabwright.data.schema import encode
from tabwright.data.table import Table
from tabwright.errors import DataError, SettingsError, suggestion

Task = Literal["binary", "multiclass", "regression"]

_TASKS = ("binary", "multiclass", "regression", "classification")
_FEW_VALUES = 20  # whole numbers with at most this many values are taken for classes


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
        listed = ", ".join(self.labels[:20]) + (", ..." if len(self.labels) > 20 else "")
        return f"{suggestion(label, self.labels)} The classes are {listed}."

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(arrays.to_arrow(self.classes).to_pylist())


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
        if not len(folded) or arrays.matches(folded, ZERO_PADDED).any() or not _are_numbers(folded):
            return False, "the target holds labels"
    values = _measurements(table, name)
    values = values[~np.isnan(values)]
    is_whole = not (values % 1).any()
    count = len(np.unique(values[:10_000]))
    count = count if count > _FEW_VALUES else len(np.unique(values))
    if count <= 2:
        return False, "the target has two values"
    if not is_whole:
        return True, "the target holds numbers with fractions"
    if count <= min(_FEW_VALUES, len(values) / 2):
        return False, f"the target has only {count} different whole numbers"
    return True, "the target holds many different whole numbers"


def _are_numbers(folded: pa.Array) -> bool:
    """All numbers, or so many different ones that the words among them must be slips."""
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
    _refuse_infinity(table, name, np.isinf(values))
    return values


def _refuse_infinity(table: Table, name: str, is_infinite: np.ndarray) -> None:
    if len(rows := np.flatnonzero(is_infinite)):
        listed = ", ".join(str(table.row_number(row)) for row in rows[:10]) + (
            ", ..." if len(rows) > 10 else ""
        )
        raise DataError(
            f"In {table.origin}, the target {name!r} holds infinity, in row {listed}. Mend or remove it."
        )


def _classification(table: Table, name: str, task: str | None, reason: str) -> Target:
    positions, distinct = arrays.factorize(table.cells(name))
    counts = np.bincount(positions.astype(np.intp) + 1, minlength=len(distinct) + 1)[1:]
    if pa.types.is_floating(distinct.type):
        _refuse_infinity(
            table, name, np.append(np.isinf(distinct.to_numpy(zero_copy_only=False)), False)[positions]
        )
    if (count := np.count_nonzero(counts)) > MAX_CLASSES:
        raise DataError(
            f"In {table.origin}, the target {name!r} has {count:,} classes; the limit is {MAX_CLASSES:,}. "
            "For continuous numbers, the task is regression."
        )
    classes = _sorted_classes(distinct, counts, table.untyped)
    if task == "binary" and len(classes) > 2:
        raise DataError(
            f"The task is binary, but the target {name!r} of {table.origin} has {len(classes)} classes."
        )
    labels = tuple(map(str, classes))
    return Target(name, "multiclass" if len(classes) > 2 else "binary", reason, labels, str(classes.dtype))


def _sorted_classes(distinct: pa.Array, counts: np.ndarray, untyped: bool) -> np.ndarray:
    if arrays.is_numeric(distinct) or arrays.is_date(distinct):
        values = distinct.filter(counts > 0).drop_null().to_numpy(zero_copy_only=False)
        return np.unique(values[values == values])
    spellings = distinct.to_pylist()
    commonest: dict[str, str] = {}
    for index in sorted(np.flatnonzero(counts), key=lambda index: (-counts[index], spellings[index] or "")):
        commonest.setdefault(identity(spell(spellings[index])), spellings[index])
    labels = _without_gaps([label.strip() if untyped else label for label in commonest.values() if label])
    return np.sort(_typed(labels) if untyped else np.array(labels, object))


def _without_gaps(labels: list[str]) -> list[str]:
    """Among codes such as EU and APAC, NA is a class and not a gap."""
    kept = [label for label in labels if spell(label).casefold() not in GAP_WORDS]
    are_codes = all(
        label.isupper() and 1 < len(label) <= 5 and label.lower() not in TRUTH_WORDS for label in kept
    )
    return [*kept, "NA"] if kept and are_codes and "NA" in labels else kept


def _typed(labels: list[str]) -> np.ndarray:
    """A CSV file has no types, so its labels get the one that they were written from."""
    if set(labels) <= {"True", "False"}:
        return np.array([label == "True" for label in labels])
    kind: Any
    for kind in (int, float):
        try:
            values = [kind(label) for label in labels]
        except ValueError:
            continue
        if list(map(spell, values)) == list(map(spell, labels)) and np.array(values).dtype != object:
            return np.array(values)
    return np.array(labels, object)

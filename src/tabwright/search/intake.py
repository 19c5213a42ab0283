"""From the user's table and settings to the rows that are learned from, and how they are validated."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tabwright.data import Rows, Schema, Table, Target, fingerprint, infer_schema, read_table, read_target
from tabwright.errors import DataError, SettingsError
from tabwright.search.folds import Divider, Validation
from tabwright.search.metrics import implied_task
from tabwright.search.recipes import RECIPES
from tabwright.settings import Settings


@dataclass(frozen=True)
class Labelled:
    """Rows that have a target, with what is known of each."""

    rows: Rows
    truth: np.ndarray  # class codes, or values
    weights: np.ndarray
    positions: np.ndarray  # in the user's table; rows of a validation table count on from its end
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    folds: np.ndarray | None = None  # the user's own

    def take(self, chosen: np.ndarray) -> Labelled:
        columns = (self.truth, self.weights, self.positions, self.groups, self.times, self.folds)
        return Labelled(self.rows.take(chosen), *(c if c is None else c[chosen] for c in columns))  # type: ignore[arg-type]

    @property
    def fingerprint(self) -> str:
        roles = 0
        for column in (self.weights, self.groups, self.times, self.folds):
            roles = zlib.crc32(b"-" if column is None else np.ascontiguousarray(column).data, roles)
        return f"{fingerprint(self.rows, self.truth)}{roles:08x}"

    @property
    def divider(self) -> Divider:
        return Divider(self.truth, self.groups, self.times)


@dataclass(frozen=True)
class Intake:
    table: Table
    schema: Schema
    target: Target
    training: Labelled
    test: Labelled | None  # held back from everything
    notes: tuple[str, ...]


HoldBack = Callable[[Table, Target, Labelled, float], np.ndarray]  # gives a mask of the rows to test on


def take_in(data: Any, target_name: Any, settings: Settings, hold_back: HoldBack | None = None) -> Intake:
    table = read_table(data, settings.read_options())
    target, truth, keep = read_target(table, target_name, settings.task or implied_task(settings.metric))
    if not settings.task and implied_task(settings.metric):
        target = replace(target, reason=f"the metric is {settings.metric}")
    roles = [name for name in (settings.weight, settings.group, settings.fold_column) if name is not None]
    exclude = [target.name, *map(table.find, roles)]
    schema = infer_schema(table, exclude=exclude, ignore=settings.ignore or (), types=settings.types or {})
    labelled = read_labelled(table, schema, truth, keep, settings)
    notes = [*labelled.rows.notes]
    if dropped := len(keep) - len(truth):
        notes.append(
            f"{dropped:,} of {len(keep):,} rows have no value for {target.name!r}, and were left out."
        )
    test = None
    share = RECIPES[settings.recipe].test_share if settings.test_share is None else settings.test_share
    if share:
        seed = settings.random_state
        held = hold_back(table, target, labelled, share) if hold_back else held_back(labelled, share, seed)
        labelled, test = labelled.take(np.flatnonzero(~held)), labelled.take(np.flatnonzero(held))
    if settings.validation is not None:
        other = read_table(settings.validation, settings.read_options())
        weight = settings.weight if settings.weight is not None and other.match(settings.weight) else None
        extra = read_labelled(other, schema, *target.read(other), Settings(weight=weight))
        labelled = _with_validation_rows(labelled, extra, len(table))
    return Intake(table, schema, target, labelled, test, tuple(notes))


def validation_for(training: Labelled, settings: Settings, splits: int, folds: int) -> Validation:
    """The user's own folds, or else `folds` of `splits` blocks."""
    divider, seed = training.divider, settings.random_state
    if training.folds is None:
        return Validation.dealt(divider, settings.folds or splits, settings.folds or folds, seed)
    if settings.validation is not None:
        return Validation(divider, training.folds, (1,), "your validation table", seed, given=True)
    blocks = np.unique(training.folds, return_inverse=True)[1]
    count = int(blocks.max()) + 1
    if count > 100:
        raise SettingsError(
            f"The fold column {settings.fold_column!r} names {count:,} folds; the limit is 100."
        )
    # Whatever the user's folds keep apart, inner folds keep apart too.
    divider = replace(divider, groups=blocks) if divider.groups is None and count > 2 else divider
    used = tuple(range(divider.times is not None, count))
    return Validation(divider, blocks, used, f"your {count} folds", seed, given=True)


def read_labelled(
    table: Table, schema: Schema, truth: np.ndarray, keep: np.ndarray, settings: Settings
) -> Labelled:
    kept = table if keep.all() else table.take(np.flatnonzero(keep))
    weights = np.ones(len(truth)) if settings.weight is None else _weights(kept, settings.weight)
    labelled = Labelled(
        schema.read(kept),
        truth,
        weights,
        np.flatnonzero(keep),
        groups=None if settings.group is None else kept.keys(settings.group),
        times=None if settings.time_column is None else kept.order(settings.time_column),
        folds=None if settings.fold_column is None else kept.keys(settings.fold_column),
    )
    return labelled if weights.all() else labelled.take(np.flatnonzero(weights))


def _weights(table: Table, name: Any) -> np.ndarray:
    weights = table.numbers(name)
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise DataError(
            f"{table.locate(table.find(name), wrong[0])} is not a weight: it must be zero or more."
        )
    if not weights.any():
        raise DataError(f"In {table.origin}, every weight in {name!r} is zero.")
    return weights


def held_back(labelled: Labelled, share: float, seed: int) -> np.ndarray:
    """The newest rows if there is a time; otherwise whole groups, or an even sample over the target."""
    count = min(100, len(labelled.truth))
    blocks = labelled.divider.deal(count, [seed, 1 << 20])
    count = int(blocks.max()) + 1
    held = min(math.ceil(share * count - 1e-9), count - 1)
    if not held:
        raise DataError("No rows can be held back for a test: they are all of one group or one moment.")
    if labelled.times is not None:
        own = blocks >= count - held
        return own if labelled.groups is None else np.isin(labelled.groups, labelled.groups[own])
    return np.isin(blocks, np.random.default_rng(seed).permutation(count)[:held])


def _with_validation_rows(training: Labelled, extra: Labelled, offset: int) -> Labelled:
    """One set of rows whose fold 1 is the validation table: later than the others, in groups of its own."""
    a, b = training.rows, extra.rows
    blocks = [
        np.concatenate([x.T, y.T], axis=1).T
        for x, y in ((a.numbers, b.numbers), (a.codes, b.codes), (a.dates, b.dates))
    ]
    texts = tuple(pa.concat_arrays([x, y.cast(x.type)]) for x, y in zip(a.texts, b.texts, strict=True))

    def extended(column: np.ndarray | None) -> np.ndarray | None:
        return None if column is None else np.r_[column, column.max() + 1 + np.arange(len(b))]

    return Labelled(
        Rows(blocks[0], blocks[1], blocks[2], texts),
        np.r_[training.truth, extra.truth],
        np.r_[training.weights, extra.weights],
        np.r_[training.positions, offset + extra.positions],
        extended(training.groups),
        extended(training.times),
        np.repeat([0, 1], [len(a), len(b)]),
    )

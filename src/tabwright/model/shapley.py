"""Shapley contributions of the original columns, by sampled orders.

A walk starts at a background row and becomes the explained row, one column at a time. Each column is
credited with the step that it makes, so the credits add up to the prediction however few walks there are.
Every order is also walked in reverse, which makes the credits exact where columns interact only in pairs.
"""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tabwright.data import Rows, read_table
from tabwright.errors import DataError, SettingsError
from tabwright.model.background import typical_rows
from tabwright.model.hybrids import column_values, predict_hybrids, used_columns
from tabwright.model.readout import Classes

if TYPE_CHECKING:
    from tabwright.model.model import Model

USUAL_SAMPLES, FEWEST_SAMPLES, MOST_SAMPLES = 36, 4, 10_000
STEPS_A_ROW = 8000  # beyond which a wide table gets fewer samples than usual
OUTPUTS_AT_ONCE = 500_000


def explain(model: Model, rows: Rows, label: Any, background: Any, samples: int | None) -> pd.DataFrame:
    """See `Model.explain`."""
    walks = _Walks(model, _background(model, background, _sample_count(model, samples)))
    read_out = model.readout(model.blend(rows))
    outputs = _explained_outputs(model, read_out, label)
    names = [column.name for column in used_columns(model.schema)]
    contributions = np.zeros((len(rows), len(names)))
    size = max(1, OUTPUTS_AT_ONCE // max(walks.orders.size * len(model.blend.constant), 1))
    for first in range(0, len(rows) if names else 0, size):
        chunk = slice(first, first + size)
        contributions[chunk] = walks.credit(rows.take(chunk), outputs[chunk])

    explained = _pick(read_out, outputs)
    totals = {"class": model.classes_[outputs], "probability": explained} if model.target.labels else {}
    totals = (totals or {"prediction": explained}) | {"base": walks.starts.mean(axis=0)[outputs]}
    in_order = [column.name for column in model.schema.columns if column.kind != "ignored"]
    frame = pd.DataFrame(contributions, columns=names)[in_order]
    return pd.concat([pd.DataFrame({_free(name, names): totals[name] for name in totals}), frame], axis=1)


class _Walks:
    """The same walks serve every row, so a row's contributions do not depend on the rows beside it."""

    def __init__(self, model: Model, background: Rows) -> None:
        self._model, self._background = model, background
        self._origins = np.tile(np.arange(len(background)), 2)
        columns = np.tile(np.arange(len(used_columns(model.schema))), (len(background), 1))
        forward = np.random.default_rng(0).permuted(columns, axis=1)
        self.orders = np.r_[forward, forward[:, ::-1]]  # (walks, steps): the column that each step changes
        self._steps = np.ascontiguousarray(self.orders.argsort(axis=1).T, np.int32)  # (columns, walks)
        self.starts = model.readout(model.blend(background)).reshape(len(background), -1)[self._origins]

    def credit(self, rows: Rows, outputs: np.ndarray) -> np.ndarray:
        """(rows, columns) contributions to one output of each row."""
        row, walk, step = np.nonzero(self._changes(rows))
        hybrids = predict_hybrids(
            self._model.blend,
            (rows, row),
            (self._background, self._origins[walk]),
            lambda chunk: self._steps.take(walk[chunk], axis=1) > step[chunk],
            most_at_once=OUTPUTS_AT_ONCE,
        )
        after = _pick(self._model.readout(hybrids), outputs[row])
        sets_out = np.diff(row * len(self.orders) + walk, prepend=-1) != 0
        before = np.where(sets_out, self.starts[walk, outputs[row]], np.roll(after, 1))
        credits = np.zeros((len(rows), self.orders.shape[1]))
        np.add.at(credits, (row, self.orders[walk, step]), after - before)
        return credits / len(self.orders)

    def _changes(self, rows: Rows) -> np.ndarray:
        """(rows, walks, steps): whether a step changes the hybrid. Those that do not need no prediction."""
        own, origin = column_values(rows).T[:, None], column_values(self._background).T[self._origins]
        differs = (own != origin) & ~(np.isnan(own) & np.isnan(origin))
        differs = np.pad(differs, ((0, 0), (0, 0), (0, len(rows.texts))), constant_values=True)
        return np.take_along_axis(differs, self.orders[None], axis=2)


def _sample_count(model: Model, asked: int | None) -> int:
    if asked is None:
        affordable = STEPS_A_ROW // (2 * len(used_columns(model.schema)) or 1)
        return int(np.clip(affordable, FEWEST_SAMPLES, USUAL_SAMPLES))
    if not (isinstance(asked, Integral) and 1 <= asked <= MOST_SAMPLES):
        raise SettingsError(f"samples must be a whole number from 1 to {MOST_SAMPLES:,}, not {asked!r}.")
    return int(asked)


def _background(model: Model, source: Any, count: int) -> Rows:
    """About `count` rows. Those of a short table are each used equally often."""
    if source is None:
        return typical_rows(model.schema, model.card.profile, count)
    table = read_table(source)
    if not len(table):
        raise DataError(f"The background, {table.origin}, has no rows.")
    chosen = np.sort(np.random.default_rng(0).permutation(len(table))[:count])
    return model.schema.read(table.take(chosen)).take(np.tile(np.arange(len(chosen)), count // len(chosen)))


def _explained_outputs(model: Model, read_out: np.ndarray, label: Any) -> np.ndarray:
    if not isinstance(model.readout, Classes):
        if label is not None:
            raise SettingsError(f"This is a regression model, so it has no class {label!r} to explain.")
        return np.zeros(len(read_out), int)
    if label is None and model.task == "multiclass":
        return model.readout.decide(read_out)
    return np.full(len(read_out), model.readout.positive if label is None else model.target.code(label))


def _pick(read_out: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return read_out if read_out.ndim == 1 else read_out[np.arange(len(outputs)), outputs]


def _free(name: str, taken: list[str]) -> str:
    """The user's columns keep their names."""
    return _free(f"{name}_", taken) if name in taken else name

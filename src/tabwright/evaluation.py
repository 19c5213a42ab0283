"""Scoring a model on a labelled table."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tabwright.data import read_table
from tabwright.errors import SettingsError, TabwrightWarning
from tabwright.intake import read_labelled
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.search.metrics import Metric, resolve_metric
from tabwright.settings import Settings

USUAL = {
    "binary": ("roc_auc", "log_loss", "accuracy", "balanced_accuracy", "f1"),
    "multiclass": ("log_loss", "accuracy", "balanced_accuracy", "f1_macro"),
    "regression": ("rmse", "mean_absolute_error", "r2"),
}


def evaluate(
    model: Model, data: Any, metrics: Sequence[str | Callable[..., float]] = (), *, weight: Any = None
) -> pd.DataFrame:
    """A row for each metric: `score`, its 95% interval `low` to `high`, and a constant's `baseline`.

    By default the metrics are the model's own, then the usual ones for its task.
    """
    table = read_table(data)
    labelled = read_labelled(table, model.schema, *model.target.read(table), Settings(weight=weight))
    for note in labelled.rows.notes:
        warnings.warn(note, TabwrightWarning, stacklevel=2)
    read_out = model.readout(model.blend(labelled.rows))
    constant = model.readout(np.tile(model.blend.constant, (len(read_out), 1)))
    rows = {}
    for metric in _metrics(model, [metrics] if isinstance(metrics, str) else metrics):
        found = metric.estimate(labelled.truth, metric.view(model.readout, read_out), labelled.weights)
        baseline = metric(labelled.truth, metric.view(model.readout, constant), labelled.weights)
        rows[metric.name] = (found.value, found.low, found.high, baseline)
    columns = ["score", "low", "high", "baseline"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float).rename_axis("metric")


def _metrics(model: Model, asked: Sequence[str | Callable[..., float]]) -> list[Metric]:
    positive = model.readout.positive if isinstance(model.readout, Classes) else 1
    chosen = [resolve_metric(metric, model.target, positive) for metric in asked or USUAL[model.task]]
    try:
        return chosen if asked else [resolve_metric(model.card.metric, model.target, positive), *chosen]
    except SettingsError:  # it was the user's function, which a model does not keep
        return chosen

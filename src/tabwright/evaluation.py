"""Scoring a model on a labelled table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabwright.data import read_table
from tabwright.errors import SettingsError, warn
from tabwright.insight.material import Material
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.report.report import Report
from tabwright.search.intake import read_labelled
from tabwright.search.metrics import Estimate, Metric, resolve_metric
from tabwright.settings import Settings
lazy from tabwright.report.pages import evaluation_page
lazy from tabwright.report.verdict import Case

Metrics = Sequence[str | Callable[..., float]]

USUAL = {
    "binary": ("roc_auc", "log_loss", "accuracy", "balanced_accuracy", "f1"),
    "multiclass": ("log_loss", "accuracy", "balanced_accuracy", "f1_macro"),
    "regression": ("rmse", "mean_absolute_error", "r2"),
}


def evaluate(model: Model, data: Any, metrics: Metrics = (), *, weight: Any = None) -> pd.DataFrame:
    """A row for each metric: `score`, its 95% interval `low` to `high`, and a constant's `baseline`.

    By default the metrics are the model's own, then the usual ones for its task.
    """
    return Evaluation(model, data, metrics, weight).scores


def report_on(
    model: Model, data: Any, metrics: Metrics = (), *, weight: Any = None, subgroups: Sequence[Any] = ()
) -> Report:
    """The views of a run's report, for a labelled table. They use the first of the metrics."""
    return Evaluation(model, data, metrics, weight).report(subgroups)


class Evaluation:
    """A model's predictions for a labelled table, made once."""

    def __init__(self, model: Model, data: Any, metrics: Metrics, weight: Any) -> None:
        self._model, self._table = model, read_table(data)
        self._metrics = _metrics(model, [metrics] if isinstance(metrics, str) else metrics)
        self._labelled = read_labelled(
            self._table, model.schema, *model.target.read(self._table), Settings(weight=weight)
        )
        for note in self._labelled.rows.notes:
            warn(note)
        self._read_out = model.readout(model.blend(self._labelled.rows))

    def __len__(self) -> int:
        return len(self._read_out)

    @property
    def scores(self) -> pd.DataFrame:
        readout, truth, weights = self._model.readout, self._labelled.truth, self._labelled.weights
        constant = readout(np.tile(self._model.blend.constant, (len(self), 1)))
        rows = {
            metric.name: (
                found.value,
                found.low,
                found.high,
                metric(truth, metric.view(readout, constant), weights),
            )
            for metric, found in zip(self._metrics, self._estimates, strict=True)
        }
        columns = ["score", "low", "high", "baseline"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float).rename_axis(
            "metric"
        )

    def report(self, subgroups: Sequence[Any] = ()) -> Report:
        model, metric, score = self._model, self._metrics[0], self._estimates[0]
        material = Material.of_table(model, self._labelled, self._read_out, metric)
        findings = material.divided(
            self._table, [subgroups] if isinstance(subgroups, str) else subgroups
        ).examine()
        notes, origin, scores = self._labelled.rows.notes, self._table.origin, self.scores

        def draw() -> str:
            case = Case(model, findings, metric.name, metric.title, metric.higher_is_better, score, notes)
            return evaluation_page(case, origin, scores)

        return Report(findings, draw)

    @cached_property
    def _estimates(self) -> list[Estimate]:
        truth, weights = self._labelled.truth, self._labelled.weights
        return [
            m.estimate(truth, m.view(self._model.readout, self._read_out), weights) for m in self._metrics
        ]


def _metrics(model: Model, asked: Metrics) -> list[Metric]:
    positive = model.readout.positive if isinstance(model.readout, Classes) else 1
    chosen = [resolve_metric(metric, model.target, positive) for metric in asked or USUAL[model.task]]
    try:
        own = [] if asked else [resolve_metric(model.card.metric, model.target, positive)]
    except SettingsError:  # it was the user's function, which a model does not keep
        return chosen
    return own + [metric for metric in chosen if not own or metric.name != own[0].name]

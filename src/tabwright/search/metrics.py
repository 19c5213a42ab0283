"""Metrics by name or as functions, and the uncertainty of a score."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit  # imported on first use, it would delay the close of a run

from tabwright.common.plain import Plain
from tabwright.data import Target
from tabwright.errors import SettingsError, suggestion
from tabwright.learners.losses import Loss
from tabwright.model.readout import Classes, Readout
lazy from tabwright.search.scorers import from_callable, from_name, known_names

Needs = Literal["probabilities", "labels", "values"]
Function = Callable[[np.ndarray, np.ndarray, np.ndarray], float]  # truth, predicted, weights

DEFAULTS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
ALIASES = {
    "auc": "roc_auc",
    "logloss": "log_loss",
    "root_mean_squared_error": "rmse",
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "mape": "mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
}
TITLES = {"roc_auc": "AUC", "log_loss": "log loss", "rmse": "RMSE", "mean_absolute_error": "MAE", "f1": "F1"}
REGRESSION_WORDS = ("error", "r2", "deviance", "variance", "rmse", "pinball")
JACKKNIFE_PARTS = 20


class Estimate(Plain, frozen=True):
    """A score with its 95% confidence interval. None where the rows do not define it."""

    value: float | None
    low: float | None = None
    high: float | None = None
    rows: int = 0

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        if self.low is None or self.high is None:
            return number(self.value)
        return f"{number(self.value)} (95% interval {number(self.low)} to {number(self.high)})"


def number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:#.4g}"


@dataclass(frozen=True)
class Metric:
    """Truth is class codes or values. Probabilities have a column for each class."""

    name: str
    needs: Needs
    higher_is_better: bool
    function: Function

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name.replace("_", " "))

    @property
    def loss(self) -> Loss:
        """The smooth loss that comes nearest, by which learners are trained and blended."""
        return "log" if self.needs != "values" else "absolute" if "absolute" in self.name else "squared"

    def __call__(self, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
        """NaN where the metric is undefined, as AUC is for rows of one class."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return float(self.function(truth, predicted, weights))
            except ValueError, ZeroDivisionError:
                return math.nan

    def view(self, readout: Readout, read_out: np.ndarray) -> np.ndarray:
        """What the metric takes of a readout's result."""
        return (
            readout.decide(read_out) if self.needs == "labels" and isinstance(readout, Classes) else read_out
        )

    def badness(self, score: float | None) -> float:
        """A score on a scale where lower is better, and an undefined one is worst."""
        if score is None or not math.isfinite(score):
            return math.inf
        return -score if self.higher_is_better else score

    def estimate(
        self, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, groups: np.ndarray | None = None
    ) -> Estimate:
        """The interval is a jackknife over parts of the rows, which keep groups whole."""
        value = self(truth, predicted, weights)
        if not math.isfinite(value):
            return Estimate(None, rows=len(truth))
        unit = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
        count = min(JACKKNIFE_PARTS, int(unit.max()) + 1)
        part = (np.random.default_rng(0).permutation(unit.max() + 1) % count)[unit]
        large = len(truth) > 20_000  # then each part alone is scored: the same variance, far sooner
        kept = ((part == index) == large for index in range(count))
        scores = np.array([self(truth[rows], predicted[rows], weights[rows]) for rows in kept])
        scores = scores[np.isfinite(scores)]
        if len(scores) < 2:
            return Estimate(value, rows=len(truth))
        error = scores.std() * (len(scores) - 1) ** (-0.5 if large else 0.5)
        low, high = value + np.array([-1, 1]) * error * stdtrit(len(scores) - 1, 0.975)
        if min(value, scores.min()) >= 0 and not (self.higher_is_better and self.needs == "values"):
            low = max(low, 0)
        if self.higher_is_better and self.needs != "values" and max(value, scores.max()) <= 1:
            high = min(high, 1)
        return Estimate(value, float(low), float(high), len(truth))

    def lead(
        self,
        truth: np.ndarray,
        ours: np.ndarray,
        theirs: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> Estimate:
        """By how much ours are better. Both are scored on the same rows, so the rows' own noise cancels."""

        def on(truth: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> float:
            difference = self(truth, ours[rows], weights) - self(truth, theirs[rows], weights)
            return difference if self.higher_is_better else -difference

        return Metric("lead", "values", True, on).estimate(truth, np.arange(len(truth)), weights, groups)


def implied_task(metric: object) -> str | None:
    if not isinstance(metric, str):
        return None
    return "regression" if any(word in canonical(metric) for word in REGRESSION_WORDS) else "classification"


def resolve_metric(metric: str | Callable[..., float] | None, target: Target, positive: int = 1) -> Metric:
    """The metric, tried once on made-up predictions so that a misfit is told before the search."""
    metric = DEFAULTS[target.task] if metric is None else metric
    if not isinstance(metric, str):
        return from_callable(metric, target, positive)
    name = canonical(metric)
    name = "roc_auc_ovr" if (name, target.task) == ("roc_auc", "multiclass") else name
    found = BUILT_IN.get(name)
    if found is None and name not in known_names():
        raise SettingsError(f"There is no metric {metric!r}.{suggestion(name, [*known_names(), *ALIASES])}")
    if (implied_task(name) == "regression") != (target.task == "regression"):
        raise SettingsError(f"The metric {metric!r} does not suit a {target.task} target.")
    return found or from_name(name, target, positive)


def canonical(name: str) -> str:
    """Scorers' names and functions' names alike: `neg_log_loss`, `f1_score`."""
    name = name.lower().replace("-", "_").removeprefix("neg_")
    name = name.removesuffix("_score_loss").removesuffix("_score")
    return ALIASES.get(name, name)


# The default metrics are computed here: importing scikit-learn would take a tenth of a short budget.
def _auc(truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> float:
    _, rank = np.unique(probabilities[:, 1], return_inverse=True)
    hits, misses = np.bincount(rank, weights * truth), np.bincount(rank, weights * (1 - truth))
    return float(hits @ (np.cumsum(misses) - misses / 2)) / float(hits.sum() * misses.sum())


def _log_loss(truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> float:
    return np.average(
        -np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-15)), weights=weights
    )


def _rmse(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    return np.sqrt(np.average((truth - predicted) ** 2, weights=weights))


def _f1_macro(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    named = np.bincount(np.r_[truth, predicted], np.r_[weights, weights])
    right = np.bincount(truth, weights * (truth == predicted), len(named))
    return float(np.mean(2 * right[named > 0] / named[named > 0]))


BUILT_IN = {
    "roc_auc": Metric("roc_auc", "probabilities", True, _auc),
    "log_loss": Metric("log_loss", "probabilities", False, _log_loss),
    "rmse": Metric("rmse", "values", False, _rmse),
    "f1_macro": Metric("f1_macro", "labels", True, _f1_macro),
    "accuracy": Metric("accuracy", "labels", True, lambda y, p, w: np.average(y == p, weights=w)),
}

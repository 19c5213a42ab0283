"""scikit-learn's scorers and users' functions as metrics."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from tabwright.data import Target
from tabwright.errors import SettingsError
from tabwright.search.metrics import Function, Metric, Needs, canonical


def known_names() -> dict[str, str]:
    return {canonical(name): name for name in get_scorer_names()}


def from_name(name: str, target: Target, positive: int) -> Metric:
    """Scores are in the metric's usual units: `neg_` is dropped, from the name and from the number."""
    full_name = known_names()[name]
    order = _positive_last(target, positive)
    metric = _from_scorer(name, get_scorer(full_name), target, np.argsort(order))
    if not full_name.startswith("neg_"):
        return metric
    return replace(metric, higher_is_better=False, function=lambda *rows: -metric.function(*rows))


def from_callable(function: Callable[..., float], target: Target, positive: int) -> Metric:
    """A scorer `(estimator, X, y)`, or a function `(y_true, y_pred)`. Both see the user's own labels."""
    if not callable(function):
        raise SettingsError(f"A metric is a name or a function, not {function!r}.")
    name = getattr(function, "__name__", "custom").strip("<>").replace("lambda", "custom")
    parameters = list(inspect.signature(function).parameters)
    if parameters[0] == "estimator":
        return _from_scorer(name, function, target, target.classes)
    wants_probabilities = name == "log_loss" or any(
        word in "".join(parameters[1:2]) for word in ("prob", "score")
    )
    needs: Needs = "values" if not target.labels else "probabilities" if wants_probabilities else "labels"

    def score(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
        if needs == "labels":
            predicted = target.classes[predicted]
        elif target.task == "binary":
            predicted = predicted[:, positive]
        weighted = _weighted(weights) if "sample_weight" in parameters else {}
        return function(target.classes[truth] if target.labels else truth, predicted, **weighted)

    return _tried(name, needs, score, target)


def _from_scorer(name: str, scorer: Callable[..., float], target: Target, labels: np.ndarray) -> Metric:
    """A scorer wants an estimator, so it is given one that hands back the predictions."""

    def score(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
        if not target.labels:
            return scorer(_StoredValues(), predicted, truth, **_weighted(weights))
        return scorer(classifier, predicted, labels[truth], **_weighted(weights))

    if not target.labels:
        return _tried(name, "values", score, target)
    classifier = _StoredClasses(labels)
    _tried(name, "probabilities", score, target)
    return _tried(name, classifier.asked_for, score, target)


def _tried(name: str, needs: Needs, function: Function, target: Target) -> Metric:
    """The metric's direction is the one in which right predictions lie from wrong ones."""
    classes = len(target.labels)
    truth = np.arange(4 * (classes or 5)) % (classes or 5) + (0 if classes else 1.0)
    right, wrong = truth, np.where(np.arange(len(truth)) < len(truth) / 4, truth, np.roll(truth, 1))
    if needs == "probabilities":
        right, wrong = (0.9 * np.eye(classes)[guess.astype(int)] + 0.1 / classes for guess in (right, wrong))
    try:
        with warnings.catch_warnings(action="ignore"):
            good, bad = (float(function(truth, guess, np.ones(len(truth)))) for guess in (right, wrong))
    except Exception as error:
        raise SettingsError(
            f"The metric {name!r} does not work on this {target.task} target: {error}"
        ) from error
    return Metric(name, needs, not good < bad, function)


def _positive_last(target: Target, positive: int) -> np.ndarray:
    return np.array([1 - positive, positive]) if target.task == "binary" else np.arange(len(target.labels))


def _weighted(weights: np.ndarray) -> dict[str, np.ndarray]:
    return {"sample_weight": weights} if np.ptp(weights) else {}


class _StoredValues(RegressorMixin, BaseEstimator):
    def predict(self, predicted: np.ndarray) -> np.ndarray:
        return predicted


class _StoredClasses(ClassifierMixin, BaseEstimator):
    """Notes which method a scorer calls, since that tells whether it scores labels or probabilities."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels
        self.classes_: Any = np.sort(labels)
        self.asked_for: Needs = "labels"

    def predict(self, predicted: np.ndarray) -> np.ndarray:
        return self.labels[predicted if predicted.ndim == 1 else predicted.argmax(axis=1)]

    def predict_proba(self, predicted: np.ndarray) -> np.ndarray:
        self.asked_for = "probabilities"
        return predicted[:, np.argsort(self.labels)]

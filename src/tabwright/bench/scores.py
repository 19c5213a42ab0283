"""AMLB's metrics, under its column names."""

import numpy as np
import pandas as pd
from sklearn import metrics

from tabwright.search.metrics import BUILT_IN, DEFAULTS

# Task type -> AMLB's name for the higher-is-better form, and scikit-learn's for the metric to optimise.
RESULT_METRICS = {"binary": "auc", "multiclass": "neg_logloss", "regression": "neg_rmse"}
SKLEARN_METRICS = {
    "binary": "roc_auc",
    "multiclass": "neg_log_loss",
    "regression": "neg_root_mean_squared_error",
}


def score(task: str, truth: pd.Series, predictions: pd.DataFrame) -> dict[str, float]:
    """Every metric of the task's type, `result` and its margin. Class i is column i of `predictions`."""
    values = predictions.to_numpy()
    scores = _regression(truth, values[:, 0]) if task == "regression" else _classification(truth, values)
    metric = RESULT_METRICS[task]
    sign = -1 if metric.startswith("neg_") else 1
    result = sign * scores[metric.removeprefix("neg_")]
    return {**scores, "result": result, "result_margin": _margin(task, truth.to_numpy(), values)}


def _margin(task: str, truth: np.ndarray, values: np.ndarray) -> float:
    """Half the width of the result's 95% interval: the noise of the test rows."""
    predicted = values[:, 0] if task == "regression" else values
    estimate = BUILT_IN[DEFAULTS[task]].estimate(truth, predicted, np.ones(len(truth)))
    return np.nan if estimate.low is None or estimate.high is None else (estimate.high - estimate.low) / 2


def _regression(truth: pd.Series, values: np.ndarray) -> dict[str, float]:
    return {
        "mae": metrics.mean_absolute_error(truth, values),
        "r2": metrics.r2_score(truth, values),
        "rmse": metrics.root_mean_squared_error(truth, values),
    }


def _classification(truth: pd.Series, probabilities: np.ndarray) -> dict[str, float]:
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)  # float32 sums miss 1
    classes, likeliest = np.arange(probabilities.shape[1]), probabilities.argmax(axis=1)
    scores = {
        "acc": metrics.accuracy_score(truth, likeliest),
        "balacc": metrics.recall_score(truth, likeliest, labels=np.unique(truth), average="macro"),
        "logloss": metrics.log_loss(truth, probabilities, labels=classes),
    }
    if len(classes) == 2:
        scores["auc"] = metrics.roc_auc_score(truth, probabilities[:, 1])
    return scores

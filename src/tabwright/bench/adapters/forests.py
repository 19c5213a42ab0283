# /// script
# [tool.tabwright.variants]
# RandomForest = {}
# TunedRandomForest = { tuned = true }
# ///
"""AMLB's random forests: scikit-learn's defaults, grown for as long as time and memory allow."""

import math
import time
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import psutil
import sklearn
from adapter_tools import numeric_encoder
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

VERSION = sklearn.__version__
STEP, MAX_TREES = 10, 2000
FOLDS, TUNING_TREES = 5, 100
USABLE = 0.9  # of the time and of the memory
TUNING_SHARE = 0.7  # of the time; the rest grows the winner


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Pipeline:
    start, params = time.monotonic(), dict(job.params)
    tuned = params.pop("tuned", False)
    rows, y = train.drop(columns=job.target), train[job.target]
    encoder = numeric_encoder(rows)
    x = encoder.transform(rows)
    family = RandomForestRegressor if job.task == "regression" else RandomForestClassifier
    forest = family(n_jobs=job.cores, random_state=job.seed, **params)
    if tuned:
        forest.max_features = best_max_features(forest, x, y, job.metric, start + TUNING_SHARE * job.seconds)
    return make_pipeline(encoder, grow(forest, x, y, start + USABLE * job.seconds))


def describe(model: Pipeline, job: SimpleNamespace) -> dict[str, Any]:
    return {"models_count": len(model[-1].estimators_)}


def grow(forest: Any, x: np.ndarray, y: pd.Series, deadline: float, trees: int = MAX_TREES) -> Any:
    """Add trees ten at a time, while another ten would end in time and memory remains."""
    start = time.monotonic()
    for steps in range(1, trees // STEP + 1):
        forest.set_params(warm_start=True, n_estimators=steps * STEP).fit(x, y)
        now = time.monotonic()
        if now + (now - start) / steps > deadline or psutil.virtual_memory().percent > 100 * USABLE:
            break
    return forest


def max_features_values(columns: int) -> list[int]:
    """Up to eleven: the square root first, at most five below it, and the rest evenly up to every column."""
    root = max(1, math.isqrt(columns))
    below = np.linspace(1, root, min(5, root - 1), endpoint=False)
    above = np.linspace(root, columns, 11 - len(below))
    return list(dict.fromkeys([root, *map(int, below), *map(int, above)]))


def best_max_features(forest: Any, x: np.ndarray, y: pd.Series, metric: str, deadline: float) -> int:
    """The best by cross-validation of the values that there is time to try."""
    values = max_features_values(x.shape[1])
    start = time.monotonic()
    clone(forest).set_params(max_features=values[0], n_estimators=STEP).fit(x, y)
    seconds_per_feature = (time.monotonic() - start) * FOLDS * TUNING_TREES / STEP / values[0]
    scores = {}
    for value in values:
        start = time.monotonic()
        if start + seconds_per_feature * max(value, values[0]) > deadline:
            break
        candidate = clone(forest).set_params(max_features=value, n_estimators=TUNING_TREES)
        folds = cross_val_score(candidate, x, y, scoring=metric, cv=FOLDS)
        scores[value] = np.nan_to_num(np.nanmean(folds), nan=-np.inf)  # a fold may lack a rare class
        seconds_per_feature = (time.monotonic() - start) / max(value, values[0])
    return max(scores, key=scores.__getitem__, default=values[0])

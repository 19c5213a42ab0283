# /// script
# [tool.tabwright]
# variants = { constantpredictor = {} }
# ///
"""AMLB's constant predictor: the classes' shares, or the median."""

from types import SimpleNamespace
from typing import Any

import pandas as pd
import sklearn
from sklearn.dummy import DummyClassifier, DummyRegressor

VERSION = sklearn.__version__


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Any:
    model = (
        DummyRegressor(strategy="median") if job.task == "regression" else DummyClassifier(strategy="prior")
    )
    return model.fit(train.drop(columns=job.target), train[job.target])

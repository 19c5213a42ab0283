# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["flaml[automl]==2.8.0", "catboost"]
#
# [tool.tabwright]
# early-stopping = false
# variants = { FLAML = {} }
# ///
"""FLAML, with CatBoost as in AMLB: it searches that learner only where it finds it installed."""

from types import SimpleNamespace
from typing import Any

import catboost  # noqa: F401 (FLAML would import it on its clock)
import pandas as pd
from flaml import AutoML

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}


def fit(train: pd.DataFrame, job: SimpleNamespace) -> AutoML:
    automl = AutoML(metric=METRICS[job.task])
    automl.fit(
        train.drop(columns=job.target),
        train[job.target],
        task="regression" if job.task == "regression" else "classification",
        time_budget=job.seconds,
        n_jobs=job.cores,
        seed=job.seed,
        early_stop=job.early_stopping,
        **job.params,
    )
    return automl


def describe(automl: AutoML, job: SimpleNamespace) -> dict[str, Any]:
    tried = [name for name, config in automl.best_config_per_estimator.items() if config]
    return {
        "models_count": automl.modelcount,
        "estimate": 1 - automl.best_loss if job.task == "binary" else automl.best_loss,
        "learners": " ".join(sorted(tried)),
    }

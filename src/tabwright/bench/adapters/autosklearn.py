# /// script
# requires-python = "==3.9.*"
# dependencies = [
#   "auto-sklearn==0.15.0", "numpy<1.24", "pandas<2", "pyarrow<16", "setuptools<81",
#   "scipy<1.10",  # later ones crash its kernel PCA, and from 1.11 every trial that imputes the mode
# ]
#
# [tool.tabwright]
# variants = { autosklearn = {}, autosklearn2 = { second = true } }
# ///
"""auto-sklearn 1 and 2. The second only classifies."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
import psutil
from adapter_tools import log_outcomes
from autosklearn import metrics
from autosklearn.classification import AutoSklearnClassifier
from autosklearn.experimental.askl2 import AutoSklearn2Classifier
from autosklearn.regression import AutoSklearnRegressor
from distributed import Client

METRICS = {
    "binary": metrics.roc_auc,
    "multiclass": metrics.log_loss,
    "regression": metrics.root_mean_squared_error,
}


def start(job: SimpleNamespace) -> None:
    """Like the cluster that auto-sklearn would start, but held to loopback."""
    job.client = Client(
        n_workers=job.cores,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        memory_limit=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Any:
    params = dict(job.params)
    second = params.pop("second", False)
    if second and job.task == "regression":
        raise ValueError("auto-sklearn 2 has no regression")
    classifier = AutoSklearn2Classifier if second else AutoSklearnClassifier
    automl = (AutoSklearnRegressor if job.task == "regression" else classifier)(
        time_left_for_this_task=max(30, round(job.seconds)),  # it accepts no less
        metric=METRICS[job.task],
        memory_limit=psutil.virtual_memory().available // 2**20 // job.cores,
        tmp_folder=str(Path("models").resolve()),  # iterative trials crash on a relative path
        dask_client=job.client,
        n_jobs=job.cores,
        seed=job.seed,
        **params,
    )
    return automl.fit(with_categories(train.drop(columns=job.target)), train[job.target])


def with_categories(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(rows.select_dtypes(object), "category"))


def describe(automl: Any, job: SimpleNamespace) -> dict[str, Any]:
    runs = automl.automl_.runhistory_.data.values()
    log_outcomes((run.additional_info or {}).get("error", run.status.name) for run in runs)
    board = automl.leaderboard(ensemble_only=False)
    return {"models_count": len(board), "learners": " ".join(sorted(set(board["type"].dropna())))}


def predict(automl: Any, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    if job.task == "regression":
        return automl.predict(with_categories(rows))
    return pd.DataFrame(automl.predict_proba(with_categories(rows)), columns=automl.classes_)

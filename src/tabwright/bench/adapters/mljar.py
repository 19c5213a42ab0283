# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["mljar-supervised==1.3.2", "pandas<3"]
#
# [tool.tabwright]
# variants = { MLJAR = { mode = "Compete" } }
# ///
"""MLJAR in its Compete mode. Only the pinning limits its cores: given `n_jobs`, it drops its network."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from supervised.automl import AutoML

TASKS = {
    "binary": "binary_classification",
    "multiclass": "multiclass_classification",
    "regression": "regression",
}
METRICS = {"binary": "auc", "multiclass": "logloss", "regression": "rmse"}


def fit(train: pd.DataFrame, job: SimpleNamespace) -> AutoML:
    automl = AutoML(
        results_path="models",
        ml_task=TASKS[job.task],
        eval_metric=METRICS[job.task],
        total_time_limit=max(1, round(job.seconds)),
        random_state=job.seed,
        **job.params,
    )
    automl.fit(train.drop(columns=job.target), train[job.target])
    return automl


def describe(automl: AutoML, job: SimpleNamespace) -> dict[str, Any]:
    board = automl.get_leaderboard()
    return {
        "models_count": len(board),
        "estimate": abs(board["metric_value"].min()),
        "learners": " ".join(sorted(set(board["model_type"].str.replace(" ", "")) - {"Ensemble"})),
    }


def save(automl: AutoML, folder: Path) -> None:
    reports = shutil.ignore_patterns("*.png", "*.svg", "*.md", "*.log", "predictions_*")
    shutil.copytree("models", folder, dirs_exist_ok=True, ignore=reports)


def predict(automl: AutoML, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    if job.task == "regression":
        return automl.predict(rows)
    predictions = automl.predict_all(rows).drop(columns="label")
    return predictions.rename(columns=lambda name: name.removeprefix("prediction_"))

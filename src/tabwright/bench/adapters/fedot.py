# /// script
# requires-python = "==3.10.*"
# dependencies = ["fedot==0.7.5", "pyarrow<20", "setuptools<81"]
#
# [tool.tabwright]
# early-stopping = false
# variants = { FEDOT = {} }
# ///
"""FEDOT on encoded data: given text, it would download language files."""

import logging
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from adapter_tools import numeric_encoder
from fedot import Fedot

METRICS = {"binary": "roc_auc", "multiclass": "neg_log_loss", "regression": "rmse"}


def fit(train: pd.DataFrame, job: SimpleNamespace) -> SimpleNamespace:
    rows = train.drop(columns=job.target)
    encoder = numeric_encoder(rows)
    automl = Fedot(
        problem="regression" if job.task == "regression" else "classification",
        metric=METRICS[job.task],
        timeout=job.seconds / 60,
        early_stopping_iterations=3 if job.early_stopping else None,
        n_jobs=job.cores,
        seed=job.seed,
        logging_level=logging.WARNING,  # logs why a trial failed
        cache_dir=str(Path.cwd()),
        **job.params,
    )
    automl.fit(encoder.transform(rows), train[job.target].to_numpy())
    return SimpleNamespace(encoder=encoder, automl=automl)


def save(model: SimpleNamespace, folder: Path) -> None:
    model.automl.current_pipeline.save(str(folder))


def predict(model: SimpleNamespace, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    x = model.encoder.transform(rows)
    if job.task == "regression":
        return model.automl.predict(x)
    return model.automl.predict_proba(x, probs_for_all_classes=True).reshape(len(rows), -1)

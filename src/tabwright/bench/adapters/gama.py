# /// script
# requires-python = "==3.10.*"
# dependencies = [
#   "gama==23.0.0.post1", "scikit-learn<1.2", "numpy<2", "pandas<2", "pyarrow<16", "setuptools<81",
# ]
#
# [tool.tabwright]
# variants = { GAMA = {} }
# ///
"""GAMA on encoded data, in its "performance" setup: asynchronous evolution, then an ensemble."""

from types import SimpleNamespace
from typing import Any

import pandas as pd
from adapter_tools import log_outcomes, numeric_encoder
from gama import GamaClassifier, GamaRegressor

METRICS = {"binary": "roc_auc", "multiclass": "neg_log_loss", "regression": "neg_mean_squared_error"}


def fit(train: pd.DataFrame, job: SimpleNamespace) -> SimpleNamespace:
    rows = train.drop(columns=job.target)
    encoder = numeric_encoder(rows)
    automl = (GamaRegressor if job.task == "regression" else GamaClassifier)(
        preset="performance",
        scoring=METRICS[job.task],
        max_total_time=max(1, round(job.seconds)),
        n_jobs=job.cores,
        random_state=job.seed,
        output_directory="models",
        **job.params,
    )
    automl.fit(encoder.transform(rows), train[job.target].to_numpy())
    return SimpleNamespace(encoder=encoder, automl=automl)


def describe(model: SimpleNamespace, job: SimpleNamespace) -> dict[str, Any]:
    trials = model.automl._evaluation_library.evaluations
    log_outcomes(trial.error or "ok" for trial in trials)
    learners = [str(trial.individual.main_node._primitive) for trial in trials if not trial.error]
    return {"models_count": len(learners), "learners": " ".join(sorted(set(learners)))}


def predict(model: SimpleNamespace, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    x = model.encoder.transform(rows)
    return model.automl.predict(x) if job.task == "regression" else model.automl.predict_proba(x)

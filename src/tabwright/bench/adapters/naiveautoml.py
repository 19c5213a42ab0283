# /// script
# requires-python = "==3.11.*"
# dependencies = ["naiveautoml==0.1.6", "pandas<3", "pyarrow<20"]
#
# [tool.tabwright]
# variants = { NaiveAutoML = {} }
# ///
"""NaiveAutoML on encoded data."""

from types import SimpleNamespace

import pandas as pd
from adapter_tools import log_outcomes, numeric_encoder
from naiveautoml import NaiveAutoML
from sklearn.pipeline import Pipeline, make_pipeline

METRICS = {"binary": "roc_auc", "multiclass": "neg_log_loss", "regression": "neg_mean_squared_error"}


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Pipeline:
    rows = train.drop(columns=job.target)
    encoder = numeric_encoder(rows)
    automl = NaiveAutoML(
        task_type="regression" if job.task == "regression" else "classification",
        scoring=METRICS[job.task],
        timeout_overall=job.seconds,
        timeout_candidate=max(1, round(job.seconds / 4)),
        num_cpus=job.cores,
        random_state=job.seed,
        **job.params,
    )
    automl.fit(encoder.transform(rows), train[job.target].to_numpy())
    if automl.chosen_model is None:
        raise RuntimeError("NaiveAutoML found no model in time")
    log_outcomes(automl.history["exception"].fillna(automl.history["status"]))
    return make_pipeline(encoder, automl.chosen_model)

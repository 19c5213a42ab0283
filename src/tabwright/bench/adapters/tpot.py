# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["tpot==1.1.0", "pandas<3", "scikit-learn<1.7", "setuptools<81"]
#
# [tool.tabwright]
# early-stopping = false
# variants = { TPOT = {} }
# ///
"""TPOT on encoded data, as in AMLB, with its Dask workers on loopback."""

from types import SimpleNamespace

import pandas as pd
from adapter_tools import log_outcomes, numeric_encoder
from distributed import Client
from sklearn.pipeline import Pipeline, make_pipeline

# Importing TPOT asks the internet for a newer release, in this process and in every worker.
QUIET_IMPORT = "import update_checker; update_checker.update_check = lambda *_: None; import tpot"


def start(job: SimpleNamespace) -> None:
    exec(QUIET_IMPORT)
    job.client = Client(
        n_workers=job.cores,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        preload=[QUIET_IMPORT],
    )


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Pipeline:
    from tpot import TPOTClassifier, TPOTRegressor

    rows = train.drop(columns=job.target)
    encoder = numeric_encoder(rows)
    search = (TPOTRegressor if job.task == "regression" else TPOTClassifier)(
        scorers=[job.metric],
        scorers_weights=[1],
        max_time_mins=job.seconds / 60,
        max_eval_time_mins=job.seconds / 60 / 2,
        early_stop=3 if job.early_stopping else None,
        client=job.client,
        n_jobs=job.cores,
        random_state=job.seed,
        verbose=4,  # logs why a trial failed
        **job.params,
    )
    search.fit(encoder.transform(rows), train[job.target].to_numpy())
    trials = search.evaluated_individuals
    scored = trials[search.objective_names[0]].notna()  # a trial that time never reached has no error either
    log_outcomes(trials["Eval Error"].fillna(scored.map({True: "ok", False: "not reached"})))
    return make_pipeline(encoder, search.fitted_pipeline_)

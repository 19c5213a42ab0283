# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["h2o==3.46.0.12", "psutil"]
#
# [tool.tabwright]
# early-stopping = true
# variants = { H2O = {} }
# ///
"""H2O AutoML, on a Java server of its own that listens on loopback only. It needs Java on the PATH."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import h2o
import pandas as pd
import psutil
from h2o.automl import H2OAutoML
from h2o.backend import H2OLocalServer

METRICS = {"binary": "AUC", "multiclass": "logloss", "regression": "RMSE"}


def start(job: SimpleNamespace) -> None:
    members = Path("members.txt").resolve()
    members.touch()  # given a list of members, even an empty one, it seeks none by multicast
    server = H2OLocalServer.start(
        nthreads=job.cores,
        max_mem_size=int(0.66 * psutil.virtual_memory().available),  # AMLB's share; XGBoost needs the rest
        ice_root=str(Path.cwd()),
        enable_assertions=False,
        jvm_custom_args=[f"-Dai.h2o.flatfile={members}"],
        bind_to_localhost=True,
    )
    h2o.connect(server=server)
    h2o.no_progress()


def fit(train: pd.DataFrame, job: SimpleNamespace) -> H2OAutoML:
    frame = upload(train)
    if job.task != "regression":
        frame[job.target] = frame[job.target].asfactor()
    automl = H2OAutoML(
        max_runtime_secs=max(1, round(job.seconds)),
        sort_metric=METRICS[job.task],
        stopping_rounds=3 if job.early_stopping else 0,
        seed=job.seed,
        **job.params,
    )
    automl.train(y=job.target, training_frame=frame)
    return automl


def upload(rows: pd.DataFrame) -> h2o.H2OFrame:
    types = {name: "numeric" if column.dtype.kind in "iuf" else "enum" for name, column in rows.items()}
    rows.to_csv("rows.csv", index=False)
    return h2o.upload_file("rows.csv", header=1, sep=",", col_types=types)


def describe(automl: H2OAutoML, job: SimpleNamespace) -> dict[str, Any]:
    board = automl.leaderboard.as_data_frame()
    return {
        "models_count": len(board),
        "estimate": board[METRICS[job.task].lower()].iloc[0],
        "learners": " ".join(sorted(set(board["model_id"].str.split("_").str[0]))),
    }


def save(automl: H2OAutoML, folder: Path) -> None:
    h2o.save_model(automl.leader, path=str(folder))


def predict(automl: H2OAutoML, rows: pd.DataFrame, job: SimpleNamespace) -> pd.DataFrame:
    predictions = automl.predict(upload(rows)).as_data_frame()
    if job.task == "regression":
        return predictions
    return predictions.drop(columns="predict").rename(columns=lambda name: name.removeprefix("p"))

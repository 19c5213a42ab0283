# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["lightautoml==0.4.2", "pandas<3", "torch<2.14"]
#
# [tool.tabwright]
# variants = { LightAutoML = {} }
# ///
"""LightAutoML's preset that repeats its pipeline until the time is used, as in AMLB."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from lightautoml.automl.presets.tabular_presets import TabularUtilizedAutoML
from lightautoml.tasks import Task


def fit(train: pd.DataFrame, job: SimpleNamespace) -> TabularUtilizedAutoML:
    task = Task("reg" if job.task == "regression" else job.task)
    automl = TabularUtilizedAutoML(
        task=task, timeout=job.seconds, cpu_limit=job.cores, random_state=job.seed, **job.params
    )
    automl.fit_predict(train, roles={"target": job.target}, verbose=1)
    return automl


def describe(automl: TabularUtilizedAutoML, job: SimpleNamespace) -> dict[str, Any]:
    names = [name for pipeline in pipelines(automl) for name in pipeline.collect_model_stats()]
    return {"models_count": len(names), "learners": " ".join(sorted({name.split("_")[-1] for name in names}))}


def pipelines(automl: TabularUtilizedAutoML) -> list[Any]:
    return [wrapper.models[0][0] for pipe in automl.outer_pipes for wrapper in pipe.ml_algos]


def predict(automl: TabularUtilizedAutoML, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    values = automl.predict(rows).data
    if job.task == "regression":
        return values
    if job.task == "binary":
        values = np.hstack([1 - values, values])
    positions = pipelines(automl)[0].reader.class_mapping
    return pd.DataFrame(values, columns=sorted(positions, key=positions.get) if positions else None)

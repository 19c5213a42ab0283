"""A job's process. It runs in the framework's environment, where Tabwright is absent and Python may be 3.9.

It starts in a folder that holds job.json, train.parquet and test.parquet, and leaves there
predictions.parquet and outcome.json.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import os
import pickle
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

BATCHES = (1, 10_000)
REPEATS = 10
TIMING_SECONDS = 2.0  # a slow model gets fewer repeats


def load_adapter(path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location("adapter", path)
    assert spec and spec.loader
    adapter = sys.modules["adapter"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(adapter)
    return adapter


def default_predict(model: Any, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    if job.task == "regression":
        return model.predict(rows)
    return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


def default_save(model: Any, folder: Path) -> None:
    with (folder / "model.pickle").open("wb") as file:
        pickle.dump(model, file)


def as_table(predictions: Any, job: SimpleNamespace) -> pd.DataFrame:
    """One column of values, or a column of probabilities for each class, unseen classes included."""
    if job.task == "regression":
        return pd.DataFrame({"prediction": np.asarray(predictions, dtype=float).ravel()})
    by_class = pd.DataFrame(predictions).rename(columns=int).reindex(columns=range(job.classes), fill_value=0)
    return by_class.astype(float).rename(columns=str).reset_index(drop=True)


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def batch_seconds(predict: Callable[[pd.DataFrame], Any], test: pd.DataFrame, rows: int) -> float:
    seconds: list[float] = []
    while len(seconds) < REPEATS and sum(seconds) < TIMING_SECONDS:
        batch = test.sample(rows, replace=True, random_state=len(seconds), ignore_index=True)
        seconds.append(timed(predict, batch)[1])
    return statistics.median(seconds)


def saved_size(adapter: ModuleType, model: Any) -> dict[str, Any]:
    """A model that cannot be saved is still scored."""
    folder = Path("saved").resolve()
    folder.mkdir()
    try:
        getattr(adapter, "save", default_save)(model, folder)
    except Exception as error:
        return {"info": f"Not saved: {error}"[:200]}
    return {"model_mb": sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6}


def installed_version(adapter: ModuleType, job: SimpleNamespace) -> str:
    if hasattr(adapter, "VERSION") or not job.requirements:
        return getattr(adapter, "VERSION", "")
    return importlib.metadata.version(re.split(r"[^\w.-]", job.requirements[0])[0])


def record(outcome: dict[str, Any], **facts: Any) -> None:
    """Write after every step, so that a job that is killed keeps what it had measured."""
    outcome.update(facts)
    Path("outcome.tmp").write_text(json.dumps(outcome, default=float), encoding="utf-8")
    Path("outcome.tmp").replace("outcome.json")


def run(job: SimpleNamespace, outcome: dict[str, Any]) -> None:
    adapter = load_adapter(job.adapter)
    record(outcome, version=installed_version(adapter, job))
    train, test = pd.read_parquet("train.parquet"), pd.read_parquet("test.parquet")
    if hasattr(adapter, "start"):
        adapter.start(job)

    Path("fit").touch()
    model, seconds = timed(adapter.fit, train, job)
    Path("predict").touch()
    record(outcome, training_duration=seconds)
    if hasattr(adapter, "describe"):
        record(outcome, **adapter.describe(model, job))
    record(outcome, **saved_size(adapter, model))

    def predict(rows: pd.DataFrame) -> Any:
        return getattr(adapter, "predict", default_predict)(model, rows, job)

    predictions, seconds = timed(predict, test)
    as_table(predictions, job).to_parquet("predictions.parquet")
    record(outcome, predict_duration=seconds)
    for rows in BATCHES:
        record(outcome, **{f"predict_{rows}_s": batch_seconds(predict, test, rows)})


def main() -> None:
    os.environ["DO_NOT_TRACK"] = "1"
    outcome: dict[str, Any] = {}
    try:
        run(SimpleNamespace(**json.loads(Path("job.json").read_text(encoding="utf-8"))), outcome)
    except Exception as error:
        record(outcome, info=f"{type(error).__name__}: {error}")
        raise


if __name__ == "__main__":
    main()

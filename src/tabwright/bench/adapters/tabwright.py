# /// script
# [tool.tabwright]
# early-stopping = true
# variants = { Tabwright = {} }
# ///
"""Tabwright, as installed beside the runner."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

import tabwright

VERSION = tabwright.__version__
_fit = tabwright.fit  # the package imports its engine on first use: do that before the clock starts


def fit(train: pd.DataFrame, job: SimpleNamespace) -> Any:
    settings = {
        "metric": job.metric,
        "time_budget": job.seconds,
        "cores": job.cores,
        "random_state": job.seed,
        "early_stopping": job.early_stopping,
    }
    return _fit(train, target=job.target, task=job.task, **settings | job.params)


def describe(run: Any, job: SimpleNamespace) -> dict[str, Any]:
    print(run.leaderboard.to_string())
    print(f"{run.record.validation}; workers were fitting for {run.record.busy_share:.1%} of the time")
    return {
        "estimate": run.score,
        "models_count": len(run.leaderboard),
        "learners": " ".join(sorted({*run.leaderboard["learner"]})),
    }


def save(run: Any, folder: Path) -> None:
    run.model.save(folder / "model.tabwright")


def predict(run: Any, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    return run.model.predict(rows) if job.task == "regression" else run.model.predict_proba(rows)

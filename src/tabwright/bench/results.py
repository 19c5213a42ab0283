"""The results file: one row a job, in AMLB's columns followed by ours."""

from pathlib import Path
from typing import Any

import pandas as pd

from tabwright.bench.jobs import JobKey
from tabwright.errors import DataError

AMLB_COLUMNS = (
    *("id", "task", "framework", "constraint", "fold", "type", "result", "metric", "mode", "version"),
    *("params", "app_version", "utc", "duration", "training_duration", "predict_duration", "models_count"),
    *("seed", "info", "acc", "auc", "balacc", "logloss", "mae", "r2", "rmse"),
)
OUR_COLUMNS = (
    *("early_stopping", "estimate", "overrun_s", "predict_1_s", "predict_10000_s", "model_mb"),
    *("peak_memory_mb", "learners", "rows", "features", "classes", "imbalance"),
)
KEY = list(JobKey._fields)
_TEXT = ["id", "task", "framework", "constraint", "version", "params", "app_version", "info", "learners"]


def read_results(path: Path) -> pd.DataFrame:
    """Our results or AMLB's, with every column of ours present."""
    try:
        results = pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""])
    except (OSError, ValueError, EOFError) as error:
        raise DataError(f"Cannot read the results {path}: {error}") from error
    if missing := [column for column in (*KEY, "result", "metric") if column not in results]:
        raise DataError(f"{path} is not a results file: it lacks the columns {', '.join(missing)}.")
    return results.reindex(columns=list(dict.fromkeys([*AMLB_COLUMNS, *OUR_COLUMNS, *results])))


def recorded_jobs(path: Path) -> dict[JobKey, bool]:
    """The jobs in the file, if it exists, and whether each has a score."""
    if not path.exists():
        return {}
    results = read_results(path)
    return dict(zip(map(JobKey._make, results[KEY].to_numpy()), results["result"].notna(), strict=True))


def record(path: Path, row: dict[str, Any]) -> None:
    """Add a job's row in place of any earlier one. The file is swapped whole, so no interruption can tear it."""
    rows = read_results(path).to_dict("records") if path.exists() else []
    results = pd.DataFrame([*rows, row]).drop_duplicates(KEY, keep="last")
    results = results.reindex(columns=list(dict.fromkeys([*AMLB_COLUMNS, *OUR_COLUMNS, *results])))
    draft = path.with_name(f".{path.name}")
    results.to_csv(draft, index=False, float_format="%.6g")
    draft.replace(path)

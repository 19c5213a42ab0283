"""The results file: one row a job, in AMLB's columns followed by ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tabwright.bench.jobs import JobKey
from tabwright.data import defuse, write_table
from tabwright.errors import DataError

AMLB_COLUMNS = (
    *("id", "task", "framework", "constraint", "fold", "type", "result", "metric", "mode", "version"),
    *("params", "app_version", "utc", "duration", "training_duration", "predict_duration", "models_count"),
    *("seed", "info", "acc", "auc", "balacc", "logloss", "mae", "r2", "rmse"),
)
OUR_COLUMNS = (
    *("early_stopping", "estimate", "overrun_s", "predict_1_s", "predict_10000_s", "model_mb"),
    *("peak_memory_mb", "learners", "rows", "features", "classes", "imbalance", "processor"),
    "result_margin",
)
KEY = list(JobKey._fields)
_TEXT = (
    *("id", "task", "framework", "constraint", "type", "metric", "mode", "version", "params", "app_version"),
    *("utc", "info", "early_stopping", "learners", "processor"),
)
_COUNTS = ("fold", "models_count", "seed", "rows", "features", "classes")


def read_csv(path: Path, kind: str, text: Sequence[str], numbers: Sequence[str] = ()) -> pd.DataFrame:
    """A CSV file that must have these columns. All but `numbers` are read as text."""
    try:
        table = pd.read_csv(path, dtype=object, keep_default_na=False, na_values=[""])
        if missing := [column for column in (*text, *numbers) if column not in table]:
            raise ValueError(f"it lacks the columns {', '.join(missing)}")
        return table.astype(dict.fromkeys(numbers, float))
    except (OSError, ValueError, EOFError) as error:
        raise DataError(
            f"Cannot read {path} as {kind}: {getattr(error, 'strerror', None) or error}."
        ) from error


def read_results(path: Path) -> pd.DataFrame:
    """Our results or AMLB's, with every column of ours present."""
    results = _typed(
        read_csv(path, "results", ["framework", "task", "constraint", "metric"], ["fold", "result"])
    )
    if results[KEY].isna().any(axis=None):
        raise DataError(f"Every row of {path} needs a value in each of the columns {', '.join(KEY)}.")
    return results.assign(
        task=results["task"].map(_as_written), framework=results["framework"].map(_as_written)
    )


def recorded_jobs(path: Path) -> dict[JobKey, bool]:
    """The jobs in the file, if it exists, and whether each has a score."""
    if not path.exists():
        return {}
    results = read_results(path)
    return dict(zip(map(JobKey._make, results[KEY].to_numpy()), results["result"].notna(), strict=True))


def record(path: Path, row: dict[str, Any]) -> None:
    """Add a job's row in place of any earlier one. The file is swapped whole, so it is never torn."""
    rows = read_results(path).to_dict("records") if path.exists() else []
    rounded = {
        name: float(f"{value:.6g}") if isinstance(value, float) else value for name, value in row.items()
    }
    write_table(_typed(pd.DataFrame([*rows, rounded])).drop_duplicates(KEY, keep="last"), path)


def _typed(results: pd.DataFrame) -> pd.DataFrame:
    known = AMLB_COLUMNS + OUR_COLUMNS
    results = results.reindex(columns=list(dict.fromkeys([*known, *results])))
    for name in known:
        if name in _TEXT:
            results[name] = results[name].astype("string")
        else:
            numbers = pd.to_numeric(results[name], errors="coerce")
            results[name] = numbers.round().astype("Int64") if name in _COUNTS else numbers.astype(float)
    return results


def _as_written(name: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running a name."""
    return name[1:] if defuse(name[1:]) == name else name

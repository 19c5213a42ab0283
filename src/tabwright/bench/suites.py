"""Where tasks come from: a manifest of files, the built-in suite, or OpenML."""

import glob
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn import datasets

from tabwright.bench.results import read_csv
from tabwright.bench.tasks import Task
from tabwright.common.extras import is_named, require_extra
from tabwright.data import infer_schema, read_table
from tabwright.errors import DataError, SettingsError, suggestion
lazy from tabwright.bench.openml_tasks import openml_tasks

_BUILT_IN = {
    "breast_cancer": "binary",
    "wine": "multiclass",
    "digits": "multiclass",
    "diabetes": "regression",
}


def find_tasks(source: str, names: Sequence[str] = ()) -> list[Task]:
    """The tasks of `builtin`, `openml/t/ID`, `openml/s/ID` or a manifest; only those named, if any are."""
    tasks = {task.name: task for task in _read_source(source)}
    for name in names:
        if name not in tasks:
            raise SettingsError(f"{source} has no task {name!r}.{suggestion(name, tasks)}")
    return [tasks[name] for name in names or tasks]


def _read_source(source: str) -> list[Task]:
    if source == "builtin":
        return built_in_tasks()
    if source.startswith("openml/"):
        require_extra("openml")
        return openml_tasks(source)
    return manifest_tasks(Path(source))


def built_in_tasks() -> list[Task]:
    """Four small tables that ship with scikit-learn."""
    return [Task(name, task, "target", partial(_bundled_table, name)) for name, task in _BUILT_IN.items()]


def _bundled_table(name: str) -> pd.DataFrame:
    return getattr(datasets, f"load_{name}")(as_frame=True).frame


def manifest_tasks(path: Path) -> list[Task]:
    """A task for each row of a CSV file with the columns name, target, task and, optionally, path."""
    manifest = read_csv(path, "a manifest", ["name", "target", "task"]).fillna("")
    if manifest.empty:
        raise DataError(f"The manifest {path} lists no task.")
    if repeated := [*manifest["name"][manifest["name"].str.lower().duplicated()]]:
        raise DataError(f"The manifest {path} names the task {repeated[0]!r} more than once.")
    return [
        Task(
            row["name"], row["task"], row["target"], partial(_read_listed, path, row["name"], row.get("path"))
        )
        for row in manifest.to_dict("records")
    ]


def _read_listed(manifest: Path, name: str, path: str | None) -> pd.DataFrame:
    """Without a path, the table is the file beside the manifest that is named after the task."""
    if path and is_named(path):
        return _read_frame(path)
    folder = manifest.parent
    files = [folder / path] if path else sorted(folder.glob(f"{glob.escape(name)}.*"))
    if len(files) != 1:
        raise DataError(
            f"Task {name!r} needs exactly one file {name}.* in {folder}, and there are {len(files)}. "
            "Name its file in a column `path` of the manifest."
        )
    return _read_frame(files[0])


def _read_frame(path: Path | str) -> pd.DataFrame:
    """The file's own types; where it has none, numbers as numbers and the rest as written."""
    table = read_table(path)
    frame = table.select(table.names)
    if table.untyped:
        for column in infer_schema(table).columns:
            if column.kind != "category" and not len((parsed := table.parse_numbers(column.name)).unreadable):
                frame[column.name] = parsed.values
    with_gaps = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.ArrowDtype)]
    return frame.astype(dict.fromkeys(with_gaps, float))  # Arrow's integers, which few frameworks take

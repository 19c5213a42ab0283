"""OpenML's tasks and suites, with their official folds."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import openml
import pandas as pd

from tabwright.bench.tasks import Split, Task
from tabwright.data.hubs.openml import fetching, frame_of
from tabwright.errors import DataError, SettingsError


def openml_tasks(source: str) -> list[Task]:
    """The task `openml/t/ID`, or the tasks of the suite `openml/s/ID`. AMLB's suites are 271 and 269."""
    match = re.fullmatch(r"openml/([ts])/(\d+)", source)
    if match is None:
        raise SettingsError(
            f"An OpenML source is openml/t/TASK or openml/s/SUITE with a number, not {source!r}."
        )
    with fetching(source):
        ids = [match[2]] if match[1] == "t" else openml.study.get_suite(int(match[2])).tasks or []
        tasks = [_task(openml.tasks.get_task(int(task_id))) for task_id in ids]
    names = [task.name.lower() for task in tasks]
    return [
        replace(task, name=f"{task.name}-{task_id}") if names.count(task.name.lower()) > 1 else task
        for task, task_id in zip(tasks, ids, strict=True)
    ]


def _task(remote: Any) -> Task:
    if isinstance(remote, openml.OpenMLRegressionTask):
        kind = "regression"
    elif isinstance(remote, openml.OpenMLClassificationTask):
        kind = "binary" if len(remote.class_labels or ()) == 2 else "multiclass"
    else:
        raise DataError(
            f"OpenML task {remote.task_id} is {remote.task_type}, not classification or regression."
        )
    return Task(
        name=remote.get_dataset().name,
        type=kind,
        target=remote.target_name,
        read=partial(_read, remote),
        split=partial(_official_split, remote),
        id=f"openml.org/t/{remote.task_id}",
        max_folds=int(remote.estimation_procedure["parameters"].get("number_folds") or 1),
    )


def _read(remote: Any) -> pd.DataFrame:
    with fetching(f"openml/t/{remote.task_id}"):
        remote.download_split()
        return frame_of(remote.get_dataset())


def _official_split(remote: Any, frame: pd.DataFrame, target: str, task: str, fold: int) -> Split:
    """The frame keeps its row numbers, though rows without a target are gone."""
    train, test = (pd.Index(rows) for rows in remote.get_train_test_split_indices(fold=fold))
    return frame.loc[train[train.isin(frame.index)]], frame.loc[test[test.isin(frame.index)]]

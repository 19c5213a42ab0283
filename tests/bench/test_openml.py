"""OpenML's real client, against a server on loopback."""

import pandas as pd
import pytest
from openml_server import ROWS, openml_server

from tabwright.bench.results import read_results
from tabwright.bench.suites import find_tasks
from tabwright.errors import DataError, SettingsError


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with openml_server(tmp_path, monkeypatch):
        yield


def test_a_suite_gives_its_tasks_and_their_official_folds():
    tasks = find_tasks("openml/s/271")
    assert [(task.name, task.type) for task in tasks] == [("toy-1", "binary"), ("toy-2", "regression")]
    train, test = tasks[1].split(tasks[1].load(), "size", "regression", 1)
    assert (list(train["size"]), list(test["size"])) == ([*ROWS[::2]], [*ROWS[1::2]])


def test_a_run_uses_no_more_folds_than_the_task_has(bench, tmp_path):
    bench(
        "run",
        "openml/t/1",
        "-f",
        "constantpredictor",
        "--folds",
        10,
        "--cores",
        1,
        "--out",
        tmp_path / "r.csv",
    )
    results = read_results(tmp_path / "r.csv")
    assert results[["id", "task", "fold", "result"]].to_numpy().tolist() == [
        ["openml.org/t/1", "toy", fold, 0.5] for fold in (0, 1)
    ]
    assert list(pd.read_parquet(next(tmp_path.rglob("toy-0/predictions.parquet"))).index) == [*ROWS[::2]]


def test_bad_sources_are_explained():
    with pytest.raises(DataError, match=r"Cannot fetch openml/t/9.*Unknown task"):
        find_tasks("openml/t/9")
    with pytest.raises(SettingsError, match="openml/t/TASK or openml/s/SUITE"):
        find_tasks("openml/d/9")

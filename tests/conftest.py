from functools import cache

import pytest
from tables import mixed

import tabwright
from tabwright.workers.inline import InlineExecutor


@pytest.fixture
def inline(monkeypatch):
    """Runs tasks in the test's process, which spares a test of many fits the start of many workers."""
    monkeypatch.setattr("tabwright.api.LocalExecutor", lambda slots: InlineExecutor())


@pytest.fixture(scope="session")
def whole_runs(tmp_path_factory):
    @cache  # pytest would fit again whenever the parameter changes
    def fitted(task):
        table, folder = mixed(task), tmp_path_factory.mktemp("run")
        return tabwright.fit(table, "y", trials=8, out=folder), table, folder

    return fitted


@pytest.fixture(scope="session", params=["binary", "multiclass", "regression"])
def whole_run(request, whole_runs):
    """A run of the portfolio's opening in real workers, its table, and its folder."""
    return whole_runs(request.param)

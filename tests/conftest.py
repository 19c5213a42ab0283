import pytest
from tables import mixed

import tabwright
from tabwright.search.inline import InlineExecutor


@pytest.fixture
def inline(monkeypatch):
    """Runs tasks in the test's process, which spares a test of many fits the start of many workers."""
    monkeypatch.setattr("tabwright.api.LocalExecutor", lambda slots: InlineExecutor())


@pytest.fixture(scope="session", params=["binary", "multiclass", "regression"])
def whole_run(request, tmp_path_factory):
    """A run of the portfolio's opening in real workers, its table, and its folder."""
    table, folder = mixed(request.param), tmp_path_factory.mktemp("run")
    return tabwright.fit(table, "y", trials=8, out=folder), table, folder

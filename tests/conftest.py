from concurrent.futures import Future

import pytest
from tables import mixed

import tabwright


class InlineExecutor:
    """Runs tasks in the test's process, which spares a test of many fits the start of many workers."""

    def __init__(self, slots):
        self.slots = slots

    def share(self, shared):
        self.shared = shared

    def submit(self, task):
        future = Future()
        future.set_result(task(self.shared))
        return future

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr("tabwright.api.LocalExecutor", InlineExecutor)


@pytest.fixture(scope="session", params=["binary", "multiclass", "regression"])
def whole_run(request, tmp_path_factory):
    """A run of the portfolio's opening in real workers, its table, and its folder."""
    table, folder = mixed(request.param), tmp_path_factory.mktemp("run")
    return tabwright.fit(table, "y", trials=8, out=folder), table, folder

import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

import tabwright
from tabwright.cli import app


@pytest.fixture(scope="module", autouse=True)
def no_outside(tmp_path_factory):
    """A temporary home, and none of the developer's credentials, trackers or proxies."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if (
                name.startswith(("MLFLOW_", "KAGGLE_", "DASK_", "DATABRICKS_", "GIT_"))
                or "proxy" in name.lower()
            ):
                patch.delenv(name)
        for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(home))
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("KAGGLE_API_ENVIRONMENT", "TEST")
        patch.setenv("PYTHONPATH", os.pathsep.join([str(Path(tabwright.__file__).parents[1]), str(SUPPORT)]))
        yield


SUPPORT = Path(__file__).parents[1] / "support"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in a temporary folder. A user's error is raised."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)


@pytest.fixture
def impatient(tmp_path, monkeypatch):
    """An empty cache, and downloads that give up soon. Returns the pauses that were asked for."""
    pauses = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("tabwright.data.hubs.transfer.sleep", pauses.append)
    return pauses

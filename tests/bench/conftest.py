from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tabwright.cli.bench import app


@pytest.fixture
def bench():
    """Runs a command; a user's error is raised, for the top-level command to print."""

    def invoke(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return invoke


@pytest.fixture
def manifest(tmp_path) -> Path:
    """Three small tables, one of each type, with text and gaps."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    frame = pd.DataFrame({"x": x, "noise": rng.normal(size=120), "colour": rng.choice(["red", "blue"], 120)})
    frame.loc[:5, ["noise", "colour"]] = None
    frame.assign(y=np.where(x > 0.3, "dog", "cat")).to_csv(tmp_path / "two.csv", index=False)
    frame.assign(y=np.digitize(x, [-0.5, 0.5]) * 10).to_parquet(tmp_path / "three.parquet")
    frame.assign(y=3 * x).to_csv(tmp_path / "line.csv", index=False)
    path = tmp_path / "manifest.csv"
    path.write_text("name,target,task\ntwo,y,binary\nthree,y,multiclass\nline,y,regression\n")
    return path


@pytest.fixture
def adapter(tmp_path):
    """Writes a user's adapter file."""

    def write(source: str, name: str = "mine") -> Path:
        path = tmp_path / f"{name}.py"
        path.write_text(dedent(source).lstrip())
        return path

    return write

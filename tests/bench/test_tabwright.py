"""Tabwright as a framework: in our runner, and in the extension for the AutoML Benchmark."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tabwright.bench.results import read_results
from tabwright.bench.suites import find_tasks
from tabwright.bench.tasks import holdout_split

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

EXTENSION = Path(__file__).parents[2] / "integrations/amlb/extensions/Tabwright"


def test_the_runner_records_tabwrights_own_estimate(bench, manifest, tmp_path):
    out = tmp_path / "results.csv"
    bench("run", manifest, "-f", "Tabwright", "-t", "two", "--set", "trials=1", "--cores", 1, "--out", out)
    (row,) = read_results(out).itertuples()
    assert min(row.result, row.estimate) > 0.8, row.info
    assert row.model_mb > 0


@pytest.mark.parametrize(("name", "metric"), [("two", "auc"), ("line", "rmse")])
def test_the_extension_answers_in_amlbs_terms(manifest, tmp_path, monkeypatch, name, metric):
    (task,) = find_tasks(str(manifest), [name])
    files = {"train": tmp_path / "train.parquet", "test": tmp_path / "test.parquet"}
    for part, path in zip(holdout_split(task.load(), "y", task.type), files.values(), strict=True):
        part.to_parquet(path, index=False)
    monkeypatch.setitem(sys.modules, "frameworks.shared.callee", SimpleNamespace(result=dict, call_run=None))
    config = SimpleNamespace(
        metric=metric,
        max_runtime_seconds=60,
        cores=1,
        seed=2009719390,
        framework_params={"trials": 1, "_save_artifacts": ["all"]},
        output_predictions_file="predictions.csv",
    )
    run = runpy.run_path(str(EXTENSION / "exec.py"))["run"]
    answer = run(SimpleNamespace(target="y", task=task.type, **files), config)
    assert answer["predictions"].shape == answer["truth"].shape == (36,)
    assert not answer["predictions"].dtype.hasobject and not answer["truth"].dtype.hasobject
    if task.type == "binary":
        assert (answer["probabilities_labels"], answer["probabilities"].shape) == (["cat", "dog"], (36, 2))
        assert (answer["predictions"] == answer["truth"]).mean() > 0.7
    else:
        assert answer["probabilities"] is None
        assert (answer["predictions"] - answer["truth"]).std() < answer["truth"].std()

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import roc_auc_score

from tabwright.bench import environments
from tabwright.bench.execute import execute
from tabwright.bench.frameworks import find_frameworks
from tabwright.bench.jobs import Constraint, plan_jobs
from tabwright.bench.results import AMLB_COLUMNS, read_results, record, recorded_jobs
from tabwright.bench.runner import run_jobs, seconds_left
from tabwright.bench.suites import find_tasks
from tabwright.errors import DataError, SettingsError

HANGS_WITH_A_CHILD = """
    import subprocess, sys, time
    from pathlib import Path

    def fit(train, job):
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        Path(__file__).with_suffix(".tmp").write_text(str(child.pid))
        Path(__file__).with_suffix(".tmp").rename(Path(__file__).with_suffix(".pid"))
        time.sleep(600)
"""


def jobs_for(framework, manifest, *tasks, seconds=1.0):
    return plan_jobs(
        find_frameworks(str(framework)), find_tasks(str(manifest), tasks), [Constraint(seconds, 1)]
    )


def row_for(job, result=0.5):
    return job.key._asdict() | {"result": result, "metric": "auc", "duration": 1.0, "training_duration": 1.0}


def has_ended(pid_file):
    try:
        child = psutil.Process(int(pid_file.read_text()))
        for _ in range(100):
            if child.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.1)
    except psutil.NoSuchProcess:
        return True
    return False


def test_baselines_are_run_scored_and_reported(bench, manifest, tmp_path):
    out = tmp_path / "results.csv"
    bench("run", manifest, "-f", "constantpredictor", "--time", 1, "--cores", 1, "--out", out)
    bench("run", manifest, "-f", "randomforest", "-t", "two", "--time", 0.3, "--cores", 1, "--out", out)
    results = read_results(out).set_index(["framework", "task"])
    assert tuple(pd.read_csv(out).columns[: len(AMLB_COLUMNS)]) == AMLB_COLUMNS
    assert list(results.loc["constantpredictor", "metric"]) == ["auc", "neg_logloss", "neg_rmse"]
    assert results.loc[("constantpredictor", "two"), "result"] == 0.5
    assert results.loc[("constantpredictor", "three"), "result"] == pytest.approx(-np.log(3), abs=0.05)
    assert (results[["predict_1_s", "predict_10000_s", "model_mb", "peak_memory_mb"]] > 0).all(axis=None)

    kept = pd.read_parquet(tmp_path / "results-jobs/RandomForest/0.3s1c/two-0/predictions.parquet")
    forest = results.loc[("RandomForest", "two"), "result"]
    assert forest == pytest.approx(roc_auc_score(kept["truth"], kept["1"]), abs=1e-5)
    assert forest > 0.9
    wrong = pd.read_parquet(tmp_path / "results-jobs/constantpredictor/1s1c/line-0/predictions.parquet")
    squares = (wrong["truth"] - wrong.iloc[:, 0]) ** 2
    expected = 2 * squares.sem() / (2 * np.sqrt(squares.mean()))  # two standard errors, by the delta method
    assert results.loc[("constantpredictor", "line"), "result_margin"] == pytest.approx(expected, rel=0.35)

    bench("report", out, "--out", tmp_path / "report")
    assert len(pd.read_csv(tmp_path / "report/ranks.csv")) == 2


def test_a_users_adapter_gets_its_settings_and_never_the_answers(bench, manifest, adapter, tmp_path):
    path = adapter("""
        # /// script
        # [tool.tabwright]
        # early-stopping = false
        # variants = { Mine = { slope = 1, kept = true } }
        # ///
        import os

        def fit(train, job):
            assert (len(train), job.early_stopping, job.params["kept"]) == (84, True, True)
            assert not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) == 1
            return lambda x: job.params["slope"] * x

        def predict(line, rows, job):
            assert job.target not in rows
            return line(rows["x"])

        def describe(line, job):
            return {"estimate": 0.25}
    """)
    options = ["--set", "slope=3", "--early-stopping", "on", "--cores", 1, "--out", tmp_path / "r.csv"]
    bench("run", manifest, "-f", path, "-t", "line", *options)
    (row,) = read_results(tmp_path / "r.csv").itertuples()
    assert (row.framework, row.estimate, row.overrun_s) == ("Mine[slope=3]+stop", 0.25, 0)
    assert row.rmse < 1e-5
    assert row.info.startswith("Not saved")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def fit(train, job): raise MemoryError('too\\nbig')", "MemoryError: too big"),
        ("import os\ndef fit(train, job): os._exit(9)", "Crash: exit status 9 in fit"),
        (
            "def fit(*_): pass\ndef predict(_, rows, job): return rows['x'] * float('nan')",
            "Unusable predictions",
        ),
    ],
)
def test_a_failure_is_a_result_with_its_cause(manifest, adapter, tmp_path, source, cause):
    row = execute(jobs_for(adapter(source), manifest, "line")[0], tmp_path)
    assert "result" not in row
    assert row["info"].startswith(cause)


def test_a_job_that_hangs_is_killed_with_its_children(manifest, adapter, tmp_path):
    path = adapter(HANGS_WITH_A_CHILD)
    row = execute(jobs_for(path, manifest, "line", seconds=0.5)[0], tmp_path, startup=0)
    assert row["info"] == "Timeout: killed after 1 s in fit"
    assert has_ended(path.with_suffix(".pid"))


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_terminating_the_runner_ends_the_job_and_records_nothing(manifest, adapter, tmp_path):
    path = adapter(HANGS_WITH_A_CHILD)
    command = [
        sys.executable,
        "-c",
        "from tabwright.cli.bench import app; app()",
        "run",
        manifest,
        "-f",
        path,
    ]
    with subprocess.Popen(command, cwd=tmp_path) as runner:
        while not path.with_suffix(".pid").exists() and runner.poll() is None:
            time.sleep(0.05)
        runner.send_signal(signal.SIGTERM)
    assert has_ended(path.with_suffix(".pid"))
    assert not (tmp_path / "results.csv").exists()


def test_an_interrupted_run_resumes_without_repeating_or_losing_a_job(manifest, tmp_path):
    jobs, out, ran = jobs_for("constantpredictor", manifest), tmp_path / "results.csv", []

    def fake(job, interrupt=None):
        if job.task.name == interrupt:
            raise KeyboardInterrupt
        ran.append(job.task.name)
        return row_for(job) if job.task.name != "two" else job.key._asdict() | {"info": "x", "duration": 1}

    with pytest.raises(KeyboardInterrupt):
        run_jobs(jobs, out, partial(fake, interrupt="line"))
    run_jobs(jobs, out, fake)
    assert ran == ["two", "three", "line"]
    run_jobs(jobs, out, fake, redo="failed")
    assert ran[3:] == ["two"]
    assert len(read_results(out)) == 3


@pytest.mark.parametrize("name", ["=cmd()", "007", "NA", "'tis"])
def test_odd_task_names_survive_the_results_file(manifest, tmp_path, name):
    (job,) = jobs_for("constantpredictor", manifest, "two")
    out = tmp_path / "results.csv"
    record(out, row_for(job) | {"task": name})
    record(out, row_for(job))
    assert set(recorded_jobs(out)) == {job.key, job.key._replace(task=name)}
    assert ",=" not in out.read_text()


def test_another_file_is_not_overwritten(manifest):
    before = manifest.read_text()
    with pytest.raises(DataError, match="lacks the columns framework"):
        run_jobs(jobs_for("constantpredictor", manifest), manifest, row_for)
    assert manifest.read_text() == before


def test_time_left_learns_from_finished_jobs(manifest):
    jobs = jobs_for("constantpredictor", manifest, seconds=60)
    assert seconds_left(jobs, {}) == 180
    assert seconds_left(jobs, {("constantpredictor", "60s1c"): [1, 3]}) == 6


@pytest.mark.skipif(os.name == "nt", reason="a shell script stands in for uv")
def test_environments_are_made_once_and_a_refusal_spares_the_rest(manifest, adapter, tmp_path, monkeypatch):
    uv = tmp_path / "uv"
    uv.write_text(f"""#!/bin/sh
        echo "$2" >> {tmp_path}/calls
        case "$*" in *broken==1*) echo no such package >&2; exit 1;; *" venv "*) mkdir -p "$6";; esac""")
    uv.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    bad, good = (
        jobs_for(adapter(f'# /// script\n# dependencies = ["{name}==1"]\n# ///\n', name), manifest, "two")
        for name in ("broken", "fine")
    )
    with pytest.raises(environments.InstallError, match="broken would not install:\nno such package"):
        run_jobs(bad + good, tmp_path / "results.csv", row_for)
    assert set(recorded_jobs(tmp_path / "results.csv")) == {good[0].key}
    assert environments.interpreter(good[0].framework).is_relative_to(tmp_path / "cache")
    assert (tmp_path / "calls").read_text().split() == ["venv", "pip"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--time", "-1"], "positive number of seconds"),
        (["--time", "soon"], "not 'soon'"),
        (["--cores", "100000"], "cannot have 100000 cores"),
        (["--set", "depth"], "NAME=VALUE"),
        (["-f", "absent.py"], "Cannot read the adapter"),
        (["-f", ""], "nothing to run"),
    ],
)
def test_bad_options_are_explained(bench, options, message):
    with pytest.raises(SettingsError, match=message):
        bench("run", *options)


def test_the_command_module_imports_nothing_heavy():
    code = "import sys, tabwright.cli.bench; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

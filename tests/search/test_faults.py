"""Real workers that raise, crash, hang or are interrupted."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace

import faulty
import psutil
import pytest
from tables import mixed, quick

import tabwright
from tabwright.learners import LEARNERS
from tabwright.model.archive import read_archive
from tabwright.search import planner, recipes
from tabwright.search.trials import Candidate, Trial
from tabwright.workers.executors import LocalExecutor

ORDER = [Candidate("boosting", {"rate": 0.2}), Candidate("linear", {}), Candidate("boosting", {"rate": 0.3})]


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    children, threads = set(psutil.Process().children(recursive=True)), set(threading.enumerate())
    yield
    assert set(psutil.Process().children(recursive=True)) <= children
    assert set(threading.enumerate()) <= threads
    assert not list((tmp_path / "temp").iterdir())


@pytest.fixture
def with_fault(monkeypatch):
    def install(fit, order=ORDER):
        monkeypatch.setitem(LEARNERS, "linear", replace(LEARNERS["linear"], fit=fit))
        monkeypatch.setitem(
            recipes.RECIPES, "auto", replace(recipes.RECIPES["auto"], portfolio=lambda *_: order)
        )

    return install


@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (faulty.raises, "ArithmeticError: no luck"),
        (faulty.crashes, "worker died"),
        (faulty.predicts_nan, "NaN"),
    ],
)
def test_a_fault_costs_one_trial(with_fault, fit, cause):
    with_fault(fit)
    with pytest.warns(tabwright.TabwrightWarning, match=f"1 of 3 trials failed.*{cause}"):
        run = quick(mixed(), trials=3, cores=2)
    board = run.leaderboard
    assert board.status.tolist() == ["ok", "ok", "failed"]
    assert board.weight.iloc[-1] == 0 and board.score.isna().iloc[-1] and cause in board.note.iloc[-1]
    assert run.score > 0.85


def test_a_hung_worker_is_killed_and_the_run_goes_on(with_fault, monkeypatch):
    with_fault(faulty.hangs)
    attempt = planner.Planner.attempt

    def impatient(self, number, candidate, seconds_left):
        made = attempt(self, number, candidate, seconds_left)
        return replace(made, patience=0.5) if candidate.learner == "linear" else made

    monkeypatch.setattr(planner.Planner, "attempt", impatient)
    with pytest.warns(tabwright.TabwrightWarning, match="hung"):
        assert quick(mixed(), trials=3).leaderboard.status.tolist() == ["ok", "ok", "failed"]


def test_when_the_time_ends_with_no_trial_there_is_still_a_model(with_fault):
    with_fault(faulty.hangs, order=[Candidate("linear", {})])
    with pytest.warns(tabwright.TabwrightWarning, match="constant, because no trial finished"):
        run = tabwright.fit(mixed(), "y", time_budget=1, cores=1)
    assert run.score == 0.5
    assert run.model.predict_proba(mixed())[:, 1] == pytest.approx((mixed().y == "yes").mean())


def test_ctrl_c_returns_the_best_model_so_far(with_fault, monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with none
    with_fault(faulty.hangs)
    monkeypatch.setattr(
        "tabwright.runs.progress.Progress.tried",
        lambda self, trial: (
            trial.number or threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        ),
    )
    run = quick(mixed(), trials=3, verbose=True)
    assert run.record.reason == "it was interrupted"
    assert run.leaderboard.status.tolist() == ["ok", "unfinished"]
    assert run.score > 0.85


def test_a_worker_keeps_to_one_core():
    executor = LocalExecutor(1)
    try:
        executor.share(None)
        assert executor.submit(faulty.thread_seconds).result() < 1.2
    finally:
        executor.close()


def test_a_script_needs_no_main_guard_and_may_use_a_lambda(tmp_path):
    mixed("regression").to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "script.py").write_text(
        "import tabwright\nprint('once')\n"
        "run = tabwright.fit('rows.csv', 'y', trials=1, metric=lambda y, p: abs(y - p).max(), out='run')\n"
        "print(run.record.higher_is_better)"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("once\nFalse\n", "")
    assert tabwright.load(tmp_path / "run").predict(mixed()).shape == (400,)


def test_after_kill_9_a_run_resumes_to_the_same_model(tmp_path):
    table, folder = tmp_path / "rows.parquet", tmp_path / "run"
    mixed().to_parquet(table)
    settings = {"trials": 5, "learners": ["boosting"]}
    program = (
        f"import tabwright; tabwright.fit({str(table)!r}, 'y', out={str(folder)!r}, cores=1, **{settings})"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        while not (folder / "journal" / "trial-1.zip").exists() and process.poll() is None:
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        process.kill()
    while any(worker.is_running() and worker.status() != "zombie" for worker in workers):
        time.sleep(0.01)
    finished = read_archive(Trial, folder / "journal" / "trial-1.zip")

    with pytest.raises(ValueError, match="resume or overwrite"):
        tabwright.fit(table, "y", out=folder, **settings)
    with pytest.raises(ValueError, match="data is not the same"):
        tabwright.fit(mixed(seed=1), "y", out=folder, resume=True, **settings)
    with pytest.raises(ValueError, match="random_state was 0 and is 1"):
        tabwright.fit(table, "y", out=folder, resume=True, random_state=1, **settings)
    resumed = tabwright.fit(table, "y", out=folder, resume=True, **settings)
    assert resumed.record.trials[1].seconds == finished.seconds
    assert (
        resumed.model.predict_proba(table) == tabwright.fit(table, "y", **settings).model.predict_proba(table)
    ).all()
    assert not (folder / "journal").exists()
    assert (
        tabwright.fit(table, "y", out=folder, resume=True, **settings).record.seconds
        == resumed.record.seconds
    )


def test_a_full_disk_gives_a_clear_error_and_spares_the_earlier_run(tmp_path, monkeypatch):
    quick(mixed(), out=tmp_path / "run")
    before = {file.name: file.read_bytes() for file in (tmp_path / "run").iterdir()}

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tabwright.TabwrightError, match="No space left"):
        quick(mixed(seed=1), out=tmp_path / "run", overwrite=True)
    assert {name: (tmp_path / "run" / name).read_bytes() for name in before} == before

"""A real scheduler and two workers on loopback, started as the docs say."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace

import faulty
import pandas as pd
import psutil
import pytest
from loopback import closed_port, eventually, free_port, running
from tables import mixed

import tabwright
from tabwright.bench.results import read_results
from tabwright.errors import TabwrightError
from tabwright.learners import LEARNERS
from tabwright.runs.progress import Progress
from tabwright.search import recipes
from tabwright.search.trials import Candidate
from tabwright.workers.executors import TaskError

distributed = pytest.importorskip("distributed")

SETTINGS = {"trials": 6, "learners": ["boosting", "linear", "forest"], "report": False}


class CountedOnSending:
    times = 0

    def __reduce__(self):
        CountedOnSending.times += 1
        return str, (f"sent {self.times} times",)


class Cluster:
    def __init__(self, stack, folder):
        port, log = free_port(), folder / "log"
        self.address, self.temp = f"tcp://127.0.0.1:{port}", folder
        private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        options = {"log": log, "cwd": folder, "env": os.environ | {"TMPDIR": str(folder)}}
        self.scheduler = stack.enter_context(
            running("dask", "scheduler", "--port", port, *private, **options)
        )
        worker = ("worker", self.address, "--nworkers", 2, "--nthreads", 1, *private)
        self.nanny = stack.enter_context(running("dask", *worker, **options))
        self.client = stack.enter_context(distributed.Client(self.address, timeout=120, set_as_default=False))

    def pools(self):
        """The processes that run tasks."""
        found = []
        for child in self.nanny.children(recursive=True):
            with suppress(psutil.Error):
                found += [child] * ("tabwright.workers.worker" in child.cmdline())
        return found


@pytest.fixture(scope="module")
def started(tmp_path_factory, no_outside):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("dask"))


@pytest.fixture
def cluster(started):
    """Whatever a test does, no process of its run stays on the workers."""
    started.client.wait_for_workers(2, timeout=120)
    yield started
    eventually(lambda: not started.pools() and not list(started.temp.glob("tabwright-*/")), 30)


@pytest.fixture(scope="module")
def local():
    return tabwright.fit(mixed(), "y", cores=1, **SETTINGS)


def assert_same_model(run, local):
    assert run.leaderboard.status.tolist() == ["ok"] * SETTINGS["trials"] and run.score == local.score
    pd.testing.assert_frame_equal(
        run.model.predict_frame(mixed()), local.model.predict_frame(mixed()), check_exact=True
    )


def after_the_first_trial(monkeypatch, act):
    done = []
    monkeypatch.setattr(Progress, "tried", lambda self, trial: done or done.append(act()))


def test_the_model_is_the_local_one_and_the_users_client_stays_open(cluster, local):
    assert_same_model(tabwright.fit(mixed(), "y", cluster=cluster.client, **SETTINGS), local)
    assert cluster.client.submit(abs, -1).result() == 1


def test_a_killed_worker_loses_nothing_but_time(cluster, local, monkeypatch):
    pids = cluster.client.run(os.getpid)

    def kill_a_busy_worker():
        busy = [address for address, tasks in cluster.client.processing().items() if tasks]
        os.kill(pids[(busy or list(pids))[0]], signal.SIGKILL)

    after_the_first_trial(monkeypatch, kill_a_busy_worker)
    assert_same_model(tabwright.fit(mixed(), "y", cluster=cluster.address, verbose=True, **SETTINGS), local)
    assert set(pids.values()) - set(cluster.client.run(os.getpid).values())


def test_arrays_travel_once_and_a_crash_or_a_hang_frees_its_slot(cluster):
    from tabwright.workers.cluster import ClusterExecutor

    executor = ClusterExecutor(cluster.address)
    try:
        executor.share(CountedOnSending())
        hung = [executor.submit(faulty.hangs) for _ in range(executor.slots)]
        eventually(lambda: sum(map(len, cluster.client.call_stack().values())) == executor.slots == 2)
        for future in hung:
            executor.abandon(future)
        assert [executor.submit(str).result(100) for _ in range(6)] == ["sent 1 times"] * 6
        assert CountedOnSending.times == 1
        with pytest.raises(TaskError, match="worker died"):
            executor.submit(faulty.crashes).result(100)
    finally:
        executor.close()


def test_the_deadline_ends_a_learner_that_ignores_it(cluster, monkeypatch):
    monkeypatch.setitem(LEARNERS, "linear", replace(LEARNERS["linear"], fit=faulty.hangs))
    only = replace(recipes.RECIPES["auto"], portfolio=lambda *_: [Candidate("linear", {})])
    monkeypatch.setitem(recipes.RECIPES, "auto", only)
    with pytest.warns(tabwright.TabwrightWarning, match="no trial finished"):
        run = tabwright.fit(mixed(), "y", cluster=cluster.address, time_budget=3)
    assert run.record.trials[0].note == "the time ran out"


def test_a_client_that_is_killed_leaves_nothing_on_the_workers(cluster):
    program = (
        "import faulty; from tabwright.workers.cluster import ClusterExecutor\n"
        f"executor = ClusterExecutor({cluster.address!r}); executor.share(None)\n"
        "executor.submit(faulty.hangs).result()"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            eventually(lambda: any(cluster.client.processing().values()))
            assert len(cluster.pools()) == 2
        finally:
            process.kill()


def test_benchmark_jobs_score_as_they_do_locally(cluster, cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.dummy import DummyRegressor\ndef fit(train, job):\n"
        "    return DummyRegressor(strategy='median').fit(train, train[job.target])\n"
    )
    mixed("regression").to_csv("toy.csv", index=False)
    (tmp_path / "manifest.csv").write_text("name,target,task\ntoy,y,regression\n")
    common = ("bench", "run", "manifest.csv", "-f", "mine.py", "--cores", 1)
    assert cli(*common, "--folds", 2, "--out", "far.csv", "--cluster", cluster.address).exit_code == 0
    assert cli(*common, "--out", "near.csv").exit_code == 0
    far, near = (read_results(tmp_path / name).set_index("fold") for name in ("far.csv", "near.csv"))
    assert far.result[0] == near.result[0] != far.result[1] and set(far["mode"]) == {"dask"}
    assert len(list(tmp_path.glob("far-jobs/**/predictions.parquet"))) == 2


def test_an_address_with_no_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr("tabwright.workers.cluster.CONNECT_SECONDS", 0.3)
    with (
        closed_port() as port,
        pytest.raises(TabwrightError, match=f"cluster at tcp://127.0.0.1:{port} cannot be used"),
    ):
        tabwright.fit(mixed(), "y", cluster=f"tcp://127.0.0.1:{port}")


def test_when_the_scheduler_dies_the_model_so_far_is_kept(started, tmp_path, monkeypatch):
    """It comes last, as it ends the cluster."""
    after_the_first_trial(monkeypatch, started.scheduler.kill)
    run = tabwright.fit(mixed(), "y", cluster=started.address, verbose=True, out=tmp_path, **SETTINGS)
    assert run.record.reason == "the cluster was lost" and run.score > 0.85
    assert (tmp_path / "journal").exists()

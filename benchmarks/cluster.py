"""Trials a minute on Dask against the local pool, on the same cores; then more workers, simulated.

    python benchmarks/cluster.py [DATA TARGET] [--trials 16]

Both runs fit the same candidates, so they do the same work. The scheduler shares the workers' cores.
"""

import argparse
import heapq
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import Client

import tabwright
from tabwright.common.machine import usable_cores
from tabwright.learners import LEARNERS
from tabwright.search.strategies import PortfolioSearch
from tabwright.search.trials import Trial
from tabwright.workers.cluster import ClusterExecutor

SHORT_BUDGET = 5.0
LONG_SEARCH = 1000  # trials, drawn from those recorded


@dataclass(frozen=True)
class Overheads:
    start: float  # until a worker can take its first task
    round_trip: float  # of an empty task
    serial: float  # the caller's processor time for each trial: sending, judging, proposing


def example() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.random((2000, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]
    return pd.DataFrame(x).add_prefix("x").assign(y=y + rng.normal(size=len(y)))


@contextmanager
def loopback_cluster(workers: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/scheduler.json"
        common = [
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            "--scheduler-file",
            file,
        ]
        commands = (["scheduler", "--port=0"], ["worker", f"--nworkers={workers}", "--nthreads=1"])
        dask = Path(sys.executable).with_name("dask")
        started = [psutil.Popen([dask, *words, *common], stderr=subprocess.DEVNULL) for words in commands]
        try:
            with Client(scheduler_file=file, timeout=60) as client:
                client.wait_for_workers(workers)
                address = client.scheduler.address
            yield address
        finally:
            for process in reversed(started):
                process.terminate()
                process.wait()


def start_and_round_trip(address: str) -> tuple[float, float]:
    moments = [time.perf_counter()]
    with closing(ClusterExecutor(address)) as executor:
        executor.share(None)
        for _ in range(21):
            executor.submit(str).result()
            moments.append(time.perf_counter())
    first, *later = np.diff(moments)
    return first, float(np.median(later))


def simulate(trials: Sequence[Trial], workers: int, costs: Overheads, lag: Callable[[int], int]) -> float:
    """Seconds in all. Each fold takes the next free worker; a proposal may wait for earlier trials."""
    free = [(costs.start, worker) for worker in range(workers)]
    warm: set[tuple[int, str]] = set()
    caller, all_ended_by = 0.0, [0.0]
    for number, trial in enumerate(trials):
        caller = max(caller, all_ended_by[max(number - lag(number), 0)]) + costs.serial
        learner, ended = trial.candidate.learner, all_ended_by[-1]
        for _ in trial.fold_scores:
            since, worker = heapq.heappop(free)
            warm_up = LEARNERS[learner].warm_up * ((worker, learner) not in warm)
            warm.add((worker, learner))
            end = max(since, caller) + costs.round_trip + warm_up + trial.fold_seconds
            heapq.heappush(free, (end, worker))
            ended = max(ended, end)
        all_ended_by.append(ended)
    return all_ended_by[-1]


def print_simulation(trials: Sequence[Trial], workers: int, costs: Overheads, measured: float) -> None:
    def unhindered(number: int) -> int:
        return number

    fixed_lag = PortfolioSearch((), None, None).lag
    replayed = simulate(trials, workers, costs, unhindered)
    print(f"\nThe simulation replays the cluster's run in {replayed:.1f} s; it took {measured:.1f} s.")
    drawn = [trials[index] for index in np.random.default_rng(0).integers(len(trials), size=LONG_SEARCH)]
    print(f"Trials a minute, simulated over {LONG_SEARCH:,} trials drawn from these:")
    print(f"{'workers':>8}{'by the clock':>14}{'fixed trials':>14}{'no overheads':>14}")
    ideal = Overheads(0, 0, 0)
    for count in sorted({workers, 8, 64}):
        cases = ((costs, unhindered), (costs, fixed_lag), (ideal, unhindered))
        rates = (60 * LONG_SEARCH / simulate(drawn, count, *case) for case in cases)
        print(f"{count:>8}" + "".join(f"{rate:>14,.0f}" for rate in rates))
    print(f"The caller alone allows {math.floor(60 / costs.serial):,} a minute.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("target", nargs="?", default="y")
    parser.add_argument("--trials", type=int, default=16)
    given = parser.parse_args()
    data, workers = given.data or example(), usable_cores(None)

    tabwright.fit(data, given.target, trials=1)  # so that neither run pays for the caller's imports
    local = tabwright.fit(data, given.target, trials=given.trials)
    with loopback_cluster(workers) as address:
        start, round_trip = start_and_round_trip(address)
        before = time.process_time()
        remote = tabwright.fit(data, given.target, trials=given.trials, cluster=address)
        costs = Overheads(start, round_trip, (time.process_time() - before) / given.trials)
        hurried = tabwright.fit(data, given.target, time_budget=SHORT_BUDGET, cluster=address)

    for name, run in (("local pool", local), ("Dask", remote)):
        seconds = run.record.seconds
        print(
            f"{name:<11}{60 * given.trials / seconds:6.1f} trials a minute ({seconds:.1f} s; {run.score:.6g})"
        )
    print(f"Dask reaches {local.record.seconds / remote.record.seconds:.0%} of that, on {workers} cores.")
    print(f"Given {SHORT_BUDGET:g} s on Dask, the model was ready in {hurried.record.seconds:.2f} s.")
    trials = [trial for trial in local.record.trials if trial.status == "ok"]
    print(
        f"A fold takes {np.mean([trial.fold_seconds for trial in trials]):.3f} s on average, a round trip "
        f"{round_trip:.3f} s and the start {start:.1f} s. The caller spends {costs.serial:.3f} s on a trial."
    )
    print_simulation(trials, workers, costs, remote.record.seconds)


if __name__ == "__main__":
    main()

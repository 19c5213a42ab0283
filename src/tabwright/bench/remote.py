"""Benchmark jobs on an executor's workers. A job carries its table and adapter there, and its files back."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
lazy import fcntl

import pandas as pd

from tabwright.bench.environments import interpreter
from tabwright.bench.execute import execute, job_folder
from tabwright.bench.jobs import Job
from tabwright.bench.process import available_cores
from tabwright.common.extras import require_extra
from tabwright.common.machine import cache_folder
from tabwright.errors import SettingsError, TabwrightError
from tabwright.workers.executors import Executor, ExecutorLost
lazy from tabwright.workers.cluster import ClusterExecutor

Row = dict[str, Any]


@dataclass(frozen=True)
class Spread:
    executor: Executor
    work: Path

    def __call__(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Row]]:
        """Rows as jobs end. A job that could not be run gets no row, so the same command tries it again."""
        self.executor.share(None)
        waiting, causes = list(jobs), []
        running: dict[Future, Job] = {}
        while waiting or running:
            while waiting and len(running) < self.executor.slots:
                running[self.executor.submit(_packed(waiting[0]))] = waiting[0]
                del waiting[0]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if error := future.exception():
                    causes.append(f"{job.label} on {job.task.name}: {error}")
                else:
                    yield job, self._unpacked(job, *future.result())
        if causes:
            raise TabwrightError(
                f"{len(causes)} jobs could not be run on the cluster. The first is {causes[0]}"
            )

    def _unpacked(self, job: Job, row: Row, files: dict[str, bytes]) -> Row:
        folder = job_folder(job, self.work)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "predictions.parquet").unlink(missing_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return row | {"mode": "dask"}


@contextmanager
def spread_over(cluster: str, work: Path) -> Iterator[Spread]:
    require_extra("dask")
    with closing(ClusterExecutor(cluster)) as executor:
        try:
            yield Spread(executor, work)
        except ExecutorLost:
            raise TabwrightError(
                "The cluster was lost. The same command runs the jobs that are left."
            ) from None


def _packed(job: Job) -> partial:
    task = replace(job.task, read=partial(pd.DataFrame, job.task.read()))
    return partial(_run, replace(job, task=task), job.framework.adapter.read_bytes())


def _run(job: Job, source: bytes, _: None) -> tuple[Row, dict[str, bytes]]:
    with tempfile.TemporaryDirectory(prefix="tabwright-") as work:
        adapter = Path(work, job.framework.adapter.name)
        adapter.write_bytes(source)
        job = replace(job, framework=replace(job.framework, adapter=adapter))
        with _cores_of_its_own(job):
            row = execute(job, Path(work, "jobs"))
        return row, {path.name: path.read_bytes() for path in job_folder(job, Path(work, "jobs")).iterdir()}


@contextmanager
def _cores_of_its_own(job: Job) -> Iterator[None]:
    """Workers on one machine must not time jobs on the same cores, nor install at the same moment."""
    cores, wanted = available_cores(), job.constraint.cores
    if wanted > len(cores):
        raise SettingsError(f"A job cannot have {wanted} cores: its worker has {len(cores)}.")
    with ExitStack() as held:
        with _lock("turn", wait=True):
            interpreter(job.framework)
            own: list[int] = []
            while len(own) < wanted:
                for core in (core for core in cores if core not in own and len(own) < wanted):
                    with suppress(BlockingIOError):
                        held.enter_context(_lock(f"core-{core}", wait=False))
                        own.append(core)
                time.sleep(0.2 * (len(own) < wanted))
        if hasattr(os, "sched_setaffinity"):
            held.callback(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, own)
        yield


@contextmanager
def _lock(name: str, wait: bool) -> Iterator[None]:
    """It is freed when its process ends, however that happens."""
    folder = cache_folder("locks", os.uname().nodename)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield

"""What a run keeps on a Dask cluster. Plugins reach each worker once, also one that joins later."""

import asyncio
import pickle
import time
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from tabwright import __version__
from tabwright.common.machine import free_memory
from tabwright.workers.executors import LocalExecutor


class Survey(NamedTuple):
    version: str
    clock: float
    threads: int
    slot_bytes: float


def survey(dask_worker: Any) -> Survey:
    memory = min(free_memory(), dask_worker.memory_manager.memory_limit or float("inf"))
    return Survey(__version__, time.time(), dask_worker.state.nthreads, memory / dask_worker.state.nthreads)


class Station(WorkerPlugin):
    """A local pool inside a Dask worker. Dask cannot stop a running task, but a process can be killed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def setup(self, worker: Any) -> None:
        self.pool = LocalExecutor(worker.state.nthreads)
        self.wanted: set[str] = set()
        self.running: dict[str, Future] = {}

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if finish == "executing":
            self.wanted.add(key)
        elif start == "executing":
            self.wanted.discard(key)
            if future := self.running.get(key):
                self.pool.abandon(future)

    def run(self, key: str, task: bytes) -> Future:
        future = self.running[key] = self.pool.submit(pickle.loads(task))
        if key not in self.wanted:  # it was cancelled before it had a process
            self.pool.abandon(future)
        wait([future])
        return self.running.pop(key)

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(self.pool.close)


class Cargo(WorkerPlugin):
    """The shared arrays, as the file that the station's processes map."""

    def __init__(self, station: str, content: bytes) -> None:
        self.name, self._station, self._content = cargo_name(station), station, content

    def setup(self, worker: Any) -> None:
        worker.plugins[self._station].pool.shared_path.write_bytes(self._content)
        del self._content


class Janitor(SchedulerPlugin):
    """Clears the run off the workers when it ends, or when its client vanishes."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.loop.add_callback(self.clear)

    async def clear(self) -> None:
        scheduler = self._scheduler
        if scheduler.plugins.pop(self.name, None):
            names = {self.name, cargo_name(self.name)} & scheduler.worker_plugins.keys()
            await asyncio.gather(*(scheduler.unregister_worker_plugin(None, name) for name in names))


async def clear(name: str, dask_scheduler: Any) -> None:
    if janitor := dask_scheduler.plugins.get(name):
        await janitor.clear()


def cargo_name(station: str) -> str:
    return f"{station}-arrays"


def run_at_station(name: str, task: bytes) -> tuple[bool, Any]:
    """Whether the task succeeded, and its result or the cause. A failure is not Dask's to log or retry."""
    worker = get_worker()
    future = worker.plugins[name].run(worker.get_current_task(), task)
    error = future.exception()
    return (False, str(error)) if error else (True, future.result())

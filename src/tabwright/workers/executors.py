"""Where tasks run: the interface, and a pool of local processes that can each be killed alone."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

lazy import joblib
lazy import psutil

from tabwright.common.machine import free_memory

SHARED_FILE = "shared"
ONE_THREAD = {
    **dict.fromkeys(
        (
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "VECLIB_MAXIMUM_THREADS",
            "PJRT_NPROC",
        ),
        "1",
    ),
    # Freed memory is kept for the next task: fresh pages can cost more than the work done in them.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(200 << 20),
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false --xla_cpu_parallel_codegen_split_count=1",
}


class TaskError(Exception):
    """A task raised, or its worker died. The message is the cause."""


class ExecutorLost(Exception):
    """No more tasks can be run. The message is the cause."""


class Executor(Protocol):
    slots: int  # tasks that can run at once

    @property
    def slot_bytes(self) -> float:
        """The memory that is free for each."""

    def share[T](self, shared: T) -> T:
        """Send what every task is called with, once to each worker. Returns it, in their memory if it can."""

    def submit(self, task: Callable[[Any], Any]) -> Future:
        """Call `task(shared)` in a worker."""

    def abandon(self, future: Future) -> None:
        """Free the task's slot."""

    def close(self) -> None:
        """Leave no process and no file behind."""


class LocalExecutor:
    """Fresh single-threaded interpreters. They are not forked, and never import the caller's script.

    Workers start at once, so that they import their libraries while the table is read. The shared arrays
    are mapped from one temporary file, so that they are in memory once.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._folder = tempfile.TemporaryDirectory(prefix="tabwright-", ignore_cleanup_errors=True)
        self.shared_path = Path(self._folder.name, SHARED_FILE)
        self._workers = [_Worker(self._folder.name) for _ in range(slots)]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(slots, thread_name_prefix="tabwright")
        self._busy: dict[Future, _Worker] = {}

    @property
    def slot_bytes(self) -> float:
        return free_memory() / self.slots

    def share[T](self, shared: T) -> T:
        joblib.dump(shared, self.shared_path)
        return load_shared(self._folder.name)

    def submit(self, task: Callable[[Any], Any]) -> Future:
        worker = self._idle.get()
        worker.revive()

        def call() -> Any:
            try:
                return worker.call(task)
            finally:
                self._idle.put(worker)

        future = self._threads.submit(call)
        self._busy = {other: at for other, at in self._busy.items() if not other.done()} | {future: worker}
        return future

    def abandon(self, future: Future) -> None:
        if not future.done():
            self._busy[future].kill()

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        self._folder.cleanup()


def load_shared(folder: str) -> Any:
    return joblib.load(Path(folder, SHARED_FILE), mmap_mode="c")


def child_environment() -> dict[str, str]:
    """For a single-threaded interpreter that imports what this one does."""
    return os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))}


def call_pickled(task: bytes, shared: Any) -> bytes:
    """A task whose carriers need not import what it and its result are made of."""
    return pickle.dumps(pickle.loads(task)(shared), pickle.HIGHEST_PROTOCOL)


class _Worker:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._process = self._start()

    def _start(self) -> subprocess.Popen:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "tabwright.workers.worker", self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment(),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def call(self, task: Callable[[Any], Any]) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump(pickle.dumps(task), process.stdin)
            process.stdin.flush()
            succeeded, reply = pickle.load(process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            self.kill()
            hint = ", perhaps for lack of memory" if process.returncode == -9 else ""
            raise TaskError(f"its worker died with status {process.returncode}{hint}") from None
        if not succeeded:
            raise TaskError(reply)
        return reply

    def revive(self) -> None:
        if self._process.poll() is not None:
            self.close()
            self._process = self._start()

    def kill(self) -> None:
        """With what its task has started, as a benchmark's job starts a framework."""
        with contextlib.suppress(psutil.Error):
            family = (
                psutil.Process(self._process.pid).children(recursive=True)
                if self._process.poll() is None
                else []
            )
            for process in family:
                process.kill()
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:  # leaving it closes the pipes
            pass

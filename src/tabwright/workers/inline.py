"""An executor without workers, for a search that is itself one task among many."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tabwright.common.machine import free_memory
from tabwright.workers.executors import TaskError


class InlineExecutor:
    """Runs each task to its end in the caller's thread, so it cannot stop one that overruns."""

    slots = 1

    @property
    def slot_bytes(self) -> float:
        return free_memory()

    def share[T](self, shared: T) -> T:
        self._shared: Any = shared
        return shared

    def submit(self, task: Callable[[Any], Any]) -> Future:
        future: Future = Future()
        try:
            future.set_result(task(self._shared))
        except Exception as error:
            future.set_exception(TaskError(f"{type(error).__name__}: {error}"))
        return future

    def abandon(self, future: Future) -> None:
        """Every task has ended by the time that its future is seen."""

    def close(self) -> None:
        """Nothing was opened."""

"""An executor without workers, for a search that is itself one task among many."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tabwright.search.executors import TaskError


class InlineExecutor:
    """Runs each task to its end in the caller's thread, so it cannot stop one that overruns."""

    slots = 1

    def share(self, shared: Any) -> None:
        self._shared = shared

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

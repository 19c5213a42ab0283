"""Runs tasks against the clock. It knows nothing of what is worth running."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from tabwright.learners import LEARNERS
from tabwright.search.problem import Result, Task
from tabwright.search.trials import Candidate, Status
from tabwright.workers.executors import Executor

TICK = 0.1
GRACE = 0.2  # between the last deadline that learners are given and the moment they are killed


@dataclass(eq=False)
class Attempt:
    """A candidate's tasks, from proposal to outcome."""

    number: int
    candidate: Candidate
    waiting: list[int | None]  # folds; None is the refit
    seconds: float  # that a task is allowed
    patience: float  # seconds after which a task counts as hung
    stage: float | None = None
    results: dict[int | None, Result] = field(default_factory=dict)
    status: Status = "ok"
    note: str = ""

    def end(self, status: Status, note: str) -> None:
        """Start no more of its tasks. The first cause stands."""
        self.waiting.clear()
        if self.status == "ok":
            self.status, self.note = status, note


@dataclass
class _Running:
    attempt: Attempt
    fold: int | None
    started: float


class Scheduler:
    def __init__(self, executor: Executor, tick: Callable[[], None]) -> None:
        self.executor, self._tick = executor, tick
        self.busy_seconds = 0.0
        self._open: list[Attempt] = []
        self._running: dict[Future, _Running] = {}

    @property
    def pending(self) -> list[Attempt]:
        return list(self._open)

    def run(
        self,
        propose: Callable[[], Attempt | None],
        finish_by: Callable[[], float],
        kill_at: Callable[[], float],
        review: Callable[[Attempt], None] = lambda attempt: None,
    ) -> Iterator[Attempt]:
        """Yield attempts as they end, until `propose` has none and none is running.

        Results are handled while the slot that produced them is empty, so the cores in use stay the same.
        """
        while True:
            self._fill(propose, finish_by())
            if not self._open:
                return
            timeout = min(TICK, max(kill_at() - time.time(), 0))
            for future in wait(self._running, timeout, FIRST_COMPLETED).done if self._running else ():
                review(self._collect(future))
            self._kill_overdue(kill_at())
            yield from self._ended()
            self._tick()

    def stop(self, note: str) -> Iterator[Attempt]:
        """End everything now."""
        for future in list(self._running):
            self._abandon(future, "unfinished", note)
        for attempt in self._open:
            if attempt.waiting:
                attempt.end("unfinished", note)
        yield from self._ended()

    def _fill(self, propose: Callable[[], Attempt | None], finish_by: float) -> None:
        while len(self._running) < self.executor.slots:
            attempt = next((attempt for attempt in self._open if attempt.waiting), None)
            if attempt is None:
                if (attempt := propose()) is None:
                    return
                self._open.append(attempt)
                if not attempt.waiting:
                    return
            now = time.time()
            if now >= finish_by:
                attempt.end("unfinished", "the time ran out")
                return
            rounds = math.ceil(len(attempt.waiting) / self.executor.slots)
            deadline = now + (finish_by - GRACE - now) / rounds
            fold, fit = attempt.waiting[0], LEARNERS[attempt.candidate.learner].fit
            task = Task(fit, attempt.candidate, fold, attempt.seconds, deadline, attempt.stage)
            self._running[self.executor.submit(task)] = _Running(attempt, fold, now)
            del attempt.waiting[0]

    def _collect(self, future: Future) -> Attempt:
        running = self._running[future]
        if error := future.exception():
            running.attempt.end("failed", str(error))
        else:
            running.attempt.results[running.fold] = future.result()
            self.busy_seconds += future.result().seconds
        del self._running[future]
        return running.attempt

    def _kill_overdue(self, kill_at: float) -> None:
        now = time.time()
        for future, running in list(self._running.items()):
            if now > running.started + running.attempt.patience:
                self._abandon(
                    future, "failed", f"it hung, and was stopped after {now - running.started:.0f} s"
                )
            elif now > kill_at:
                self._abandon(future, "unfinished", "the time ran out")

    def _abandon(self, future: Future, status: Status, note: str) -> None:
        self.executor.abandon(future)
        self._running.pop(future).attempt.end(status, note)

    def _ended(self) -> Iterator[Attempt]:
        active = [running.attempt for running in self._running.values()]
        for attempt in [a for a in self._open if not a.waiting and a not in active]:
            self._open.remove(attempt)
            yield attempt

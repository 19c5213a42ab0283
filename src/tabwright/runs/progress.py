"""A bar against the clock on a terminal, and plain lines elsewhere. Both go to standard error."""

import time

from rich import progress
from rich.console import Console

from tabwright.search.events import Observer, Outset
from tabwright.search.metrics import number
from tabwright.search.trials import Trial


class Progress(Observer):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        text = progress.TextColumn("{task.description}", markup=False)
        self._bar = progress.Progress(progress.BarColumn(), text, console=self._console, transient=True)
        self._live = self._console.is_terminal or self._console.is_jupyter
        self._best: Trial | None = None
        self._count = 0

    def started(self, outset: Outset) -> None:
        self._outset, target, metric = outset, outset.target, outset.metric
        task = f"{target.task} classification" if target.labels else target.task
        self._console.print(
            f"Predicting {target.name!r} from {outset.columns:,} columns and {outset.rows:,} rows.\n"
            f"The task is {task}: {target.reason}.\n"
            f"Scoring by {metric.title} ({'higher' if metric.higher_is_better else 'lower'} is better), "
            f"on {outset.validation}."
        )
        if self._live:
            self._task = self._bar.add_task("", total=1)
            self._bar.start()

    def tried(self, trial: Trial) -> None:
        self._count += 1
        badness = self._outset.metric.badness
        if badness(trial.score) < badness(self._best.score if self._best else None):
            self._best = trial
            if not self._live:
                self._console.print(self._status())

    def tick(self) -> None:
        if self._live:
            limits = self._outset.limits
            by_clock = (time.time() - limits.started) / limits.seconds if limits.seconds else 0
            done = max(by_clock, self._count / limits.trials if limits.trials else 0)
            self._bar.update(self._task, completed=done, description=self._status())

    def stopped(self) -> None:
        if self._live:
            self._bar.stop()

    def _status(self) -> str:
        limits, best = self._outset.limits, self._best
        clock = f"{time.time() - limits.started:.0f}" + (f"/{limits.seconds:g}" if limits.seconds else "")
        status = f"{clock} s, {self._count} trial{'s' * (self._count != 1)}"
        if best is None or best.score is None:
            return status
        return f"{status}, best {self._outset.metric.title} {number(best.score)} ({best.candidate.learner})"

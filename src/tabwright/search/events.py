"""What a run tells while it lasts."""

import math
from dataclasses import dataclass

from tabwright.data import Target
from tabwright.search.metrics import Metric
from tabwright.search.trials import Trial


@dataclass(frozen=True)
class Limits:
    started: float  # as `time.time()`
    seconds: float | None
    trials: int | None
    early_stopping: bool

    @property
    def end(self) -> float:
        return self.started + (self.seconds or math.inf)


@dataclass(frozen=True)
class Outset:
    limits: Limits
    rows: int
    columns: int
    target: Target
    metric: Metric
    validation: str
    fingerprint: str


class Observer:
    """Hears a run's events in the run's own thread, so it must return quickly. By default it does nothing."""

    def started(self, outset: Outset) -> None: ...

    def tried(self, trial: Trial) -> None: ...

    def tick(self) -> None: ...

    def stopped(self) -> None:
        """Called last, however the search ended."""

"""Keeping `max_latency`: by modelled costs while searching, and by measurement at the end."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from tabwright.data import Table
from tabwright.model.model import Model
from tabwright.search.conclusion import Conclusion
from tabwright.search.events import Limits

BATCH = 10_000
HEADROOM = 0.75  # of the limit, so that it holds on a busier day too
ROUNDS = 5


@dataclass
class Latency:
    limit: float | None  # seconds a row
    table: Table
    warnings: list[str] = field(default_factory=list)

    @property
    def allowed_nanoseconds(self) -> float:
        return 1e9 * self.limit if self.limit else math.inf

    def reserve(self, limits: Limits) -> Limits:
        """Leaves time for measuring, and for compiling the evaluators if this is their first use."""
        if not (self.limit and limits.seconds):
            return limits
        return replace(limits, seconds=limits.seconds - min(3.0, 0.4 * limits.seconds))

    def keep(
        self,
        conclusion: Conclusion,
        assemble: Callable[[Conclusion, int | None], Model],
        within: Callable[[float], Conclusion],
    ) -> tuple[Conclusion, Model]:
        """Thin the bags, then drop parts, until the model measures within the limit."""
        model = assemble(conclusion, None)
        for attempt in range(ROUNDS + 1 if self.limit else 0):
            assert self.limit
            measured = self._measure(model)
            if measured <= HEADROOM * self.limit or (attempt == ROUNDS and measured <= self.limit):
                break
            if attempt:
                cost = sum(entry.nanoseconds for entry, _ in conclusion.parts)
                lighter = within(cost * HEADROOM * self.limit / measured / attempt)
                if attempt == ROUNDS or not lighter.parts:
                    self._warn(measured)
                    break
                conclusion = lighter
            model = assemble(conclusion, 1 if attempt else 2)
        return conclusion, model

    def _warn(self, measured: float) -> None:
        if self.limit and measured > self.limit:
            self.warnings.append(
                f"No model keeps max_latency={self.limit:g}. This one takes {measured:.2g} s a row."
            )

    def _measure(self, model: Model) -> float:
        """Seconds a row from a data frame, the best of three after a first call."""
        rows = self.table.take(np.arange(BATCH) % len(self.table))
        frame = rows.select(column.name for column in model.schema.columns)
        seconds = []
        for _ in range(4):
            started = time.perf_counter()
            model.predict(frame)
            seconds.append(time.perf_counter() - started)
        return min(seconds[1:]) / BATCH

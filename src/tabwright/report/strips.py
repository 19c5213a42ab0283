"""Rows of bars, dots and intervals on one scale. They are HTML, so that long names wrap on a phone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.ticker import MaxNLocator

from tabwright.report.page import show
from tabwright.search.metrics import Estimate, number

Tone = Literal["accent", "neutral", "warm"]


@dataclass(frozen=True)
class Strip:
    label: str
    value: float | None
    text: str  # the value, as it is read
    note: str = ""
    low: float | None = None
    high: float | None = None
    dots: Sequence[float] = ()
    tone: Tone = "accent"
    interval: str = ""  # as it is read

    @classmethod
    def of(cls, label: str, score: Estimate, note: str, tone: Tone) -> Strip:
        text = "undefined" if score.value is None else show_score(score.value)
        ends = [end for end in (score.low, score.high) if end is not None]
        interval = " to ".join(alike(ends)) if len(set(alike(ends))) == 2 else ""
        return cls(label, score.value, text, note, score.low, score.high, tone=tone, interval=interval)


class Strips:
    def __init__(
        self, rows: Sequence[Strip], *, bars: bool = False, mark: float | None = None, ticks: str = ""
    ) -> None:
        """`bars` run from zero. A line crosses all rows at `mark`. `ticks` is their format, if not plain."""
        self.rows, self.bars, self.mark = rows, bars, mark
        drawn = [value for row in rows for value in (row.value, row.low, row.high, *row.dots)]
        known = [value for value in (*drawn, mark, 0 if bars else None) if value is not None] or [0]
        low, high = min(known), max(known)
        margin = 0.04 * (high - low) or 0.05 * abs(high) or 1
        self._low, self._high = low - margin * (not bars or low < 0), high + margin
        values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(self._low, self._high)
        self.ticks = {
            tick: format(tick, ticks) if ticks else compact(tick)
            for tick in values
            if self._low <= tick <= self._high
        }

    def at(self, value: float) -> str:
        return f"{100 * (value - self._low) / (self._high - self._low):.1f}%"

    def span(self, one: float, other: float) -> str:
        """The style of something that stretches between two values."""
        return f"left: {self.at(min(one, other))}; width: {self.at(self._low + abs(other - one))}"


def show_score(value: float | None) -> str:
    return show(None) if value is None or math.isnan(value) else number(value).replace("-", "\N{MINUS SIGN}")


def alike(values: Sequence[float], digits: int = 3) -> list[str]:
    """With the same decimals: as many as give the largest these significant digits."""
    largest = max(map(abs, values), default=0) or 1
    decimals = max(digits - 1 - math.floor(math.log10(0.9999 * largest)), 0)
    return [
        show(value, f"z,.{decimals}f" if decimals < 9 and largest < 1e15 else f".{digits}g")
        for value in values
    ]


def compact(value: float) -> str:
    """A round number in few characters."""
    scale, suffix = next(
        (pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= 10 * pair[0]), (1, "")
    )
    return f"{value / scale + 0:.6g}{suffix}".replace("-", "\N{MINUS SIGN}")

"""Search spaces: for each learner, the values that each of its options may take."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabwright.errors import SettingsError, suggestion
from tabwright.learners.job import Options
from tabwright.search.trials import Candidate

Condition = Callable[[Options], bool]  # of the options listed before it


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, in multiples of `step` if there is one."""

    low: float
    high: float
    log: bool = False
    step: int | None = None
    when: Condition | None = None
    width = 1

    def draw(self, rng: np.random.Generator) -> float:
        if self.step and not self.log:
            return int(self.low + self.step * rng.integers(int(self.high - self.low) // self.step + 1))
        return self._at(rng.random())

    def near(self, value: float, rng: np.random.Generator) -> float:
        return self._at(min(max(self.encode(value)[0] + rng.normal(0, 0.2), 0), 1))

    def encode(self, value: float) -> list[float]:
        scale = math.log if self.log else float
        return [(scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low) or 1)]

    def _at(self, share: float) -> float:
        value = (
            self.low * (self.high / self.low) ** share
            if self.log
            else self.low + share * (self.high - self.low)
        )
        if self.step:
            return int(
                self.low
                + self.step * min(round((value - self.low) / self.step), (self.high - self.low) // self.step)
            )
        return float(f"{value:.3g}")


@dataclass(frozen=True)
class Choice:
    """One of some values. Unless they are `ordered`, any two are equally far apart."""

    values: tuple[Any, ...]
    ordered: bool = False
    when: Condition | None = None

    @property
    def width(self) -> int:
        return 1 if self.ordered else len(self.values)

    def draw(self, rng: np.random.Generator) -> Any:
        return self.values[rng.integers(len(self.values))]

    def near(self, value: Any, rng: np.random.Generator) -> Any:
        return self.draw(rng)

    def encode(self, value: Any) -> list[float]:
        if self.ordered:
            return [sum(other < value for other in self.values) / max(len(self.values) - 1, 1)]
        return [0.5 * (value == other) for other in self.values]


Dimension = Range | Choice


@dataclass(frozen=True)
class Space:
    families: Mapping[str, Mapping[str, Dimension]]

    def only(self, learners: Iterable[str]) -> "Space":
        for name in learners:
            if name not in self.families:
                raise SettingsError(
                    f"This recipe has no learner {name!r}.{suggestion(name, self.families)} "
                    f"Its learners are {', '.join(self.families)}."
                )
        return Space({name: options for name, options in self.families.items() if name in learners})

    def draw(self, rng: np.random.Generator) -> Candidate:
        return self.near(Candidate(list(self.families)[rng.integers(len(self.families))], {}), rng)

    def near(self, candidate: Candidate, rng: np.random.Generator) -> Candidate:
        """The candidate with about two options changed, and those that it lacks drawn."""
        dimensions = self.families[candidate.learner]
        options: dict[str, Any] = {}
        for name, dimension in dimensions.items():
            if dimension.when and not dimension.when(options):
                continue
            if name not in candidate.options:
                options[name] = dimension.draw(rng)
            elif rng.random() < 2 / len(dimensions):
                options[name] = dimension.near(candidate.options[name], rng)
            else:
                options[name] = candidate.options[name]
        return Candidate(candidate.learner, options)

    def encode(self, candidate: Candidate) -> list[float]:
        """A point in about the unit cube. An inactive option lies equally far from all of its values."""
        point: list[float] = []
        for learner, dimensions in self.families.items():
            options = candidate.options if learner == candidate.learner else {}
            point.append(float(learner == candidate.learner))
            for name, dimension in dimensions.items():
                if dimension.when:
                    point.append(0.5 * (name in options))
                inactive = [0.5 if dimension.width == 1 else 0.0] * dimension.width
                point += dimension.encode(options[name]) if name in options else inactive
        return point

"""Search spaces: for each learner, the values that each of its options may take.

Values are drawn and encoded many at a time, since a Bayesian proposal weighs hundreds of candidates.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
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

    def draw(self, count: int, rng: np.random.Generator) -> list[float]:
        if self.step and not self.log:
            steps = rng.integers(int((self.high - self.low) // self.step) + 1, size=count)
            return (int(self.low) + self.step * steps).tolist()
        return self._at(rng.random(count))

    def near(self, values: Sequence[float], rng: np.random.Generator) -> list[float]:
        return self._at((self.encode(values)[:, 0] + rng.normal(0, 0.2, len(values))).clip(0, 1))

    def encode(self, values: Sequence[float]) -> np.ndarray:
        numbers = np.array([self.low, self.high, *values], float)
        scaled = np.log(numbers) if self.log else numbers
        return (scaled[2:, None] - scaled[0]) / (scaled[1] - scaled[0] or 1)

    def _at(self, shares: np.ndarray) -> list[float]:
        span = self.high - self.low
        values = self.low * (self.high / self.low) ** shares if self.log else self.low + shares * span
        if self.step:
            steps = np.minimum(np.rint((values - self.low) / self.step), span // self.step)
            return (self.low + self.step * steps).astype(int).tolist()
        return [float(f"{value:.3g}") for value in values.tolist()]


@dataclass(frozen=True)
class Choice:
    """One of some values. Unless they are `ordered`, any two are equally far apart."""

    values: tuple[Any, ...]
    ordered: bool = False
    when: Condition | None = None

    @property
    def width(self) -> int:
        return 1 if self.ordered else len(self.values)

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        return [self.values[index] for index in rng.integers(len(self.values), size=count).tolist()]

    def near(self, values: Sequence[Any], rng: np.random.Generator) -> list[Any]:
        return self.draw(len(values), rng)

    def encode(self, values: Sequence[Any]) -> np.ndarray:
        if self.ordered:
            return np.searchsorted(sorted(self.values), values)[:, None] / max(len(self.values) - 1, 1)
        places = [self.values.index(value) if value in self.values else -1 for value in values]
        return 0.5 * (np.array(places)[:, None] == np.arange(len(self.values)))


Dimension = Range | Choice


@dataclass(frozen=True)
class Space:
    families: Mapping[str, Mapping[str, Dimension]]

    def only(self, learners: Iterable[str]) -> Space:
        for name in learners:
            if name not in self.families:
                raise SettingsError(
                    f"This recipe has no learner {name!r}.{suggestion(name, self.families)} "
                    f"Its learners are {', '.join(self.families)}."
                )
        return Space({name: options for name, options in self.families.items() if name in learners})

    def draw(self, rng: np.random.Generator) -> Candidate:
        return self.near(self.blanks(1, rng), rng)[0]

    def blanks(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Random learners with no options. What is near a blank is a random candidate."""
        return [Candidate(learner, {}) for learner in Choice(tuple(self.families)).draw(count, rng)]

    def near(self, candidates: Sequence[Candidate], rng: np.random.Generator) -> list[Candidate]:
        """Each candidate with about two options changed, and those that it lacks drawn; by learner."""
        varied = []
        for learner, dimensions in self.families.items():
            if parents := [candidate.options for candidate in candidates if candidate.learner == learner]:
                varied += [Candidate(learner, options) for options in _vary(dimensions, parents, rng)]
        return varied

    def encode(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Points in about the unit cube, a row each. An inactive option favours none of its values."""
        columns = []
        for learner, dimensions in self.families.items():
            columns.append(np.array([candidate.learner == learner for candidate in candidates]))
            own = [candidate.options if candidate.learner == learner else {} for candidate in candidates]
            for name, dimension in dimensions.items():
                active = np.array([name in options for options in own], bool)
                block = np.full((len(own), dimension.width), 0.5 if dimension.width == 1 else 0.0)
                block[active] = dimension.encode([options[name] for options in own if name in options])
                columns += [block, 0.5 * active] if dimension.when else [block]
        return np.column_stack(columns)


def _vary(
    dimensions: Mapping[str, Dimension], parents: Sequence[Options], rng: np.random.Generator
) -> list[dict[str, Any]]:
    children: list[dict[str, Any]] = [{} for _ in parents]
    for name, dimension in dimensions.items():
        drawn = dimension.draw(len(parents), rng)
        values = [parent.get(name, value) for parent, value in zip(parents, drawn, strict=True)]
        chosen = np.flatnonzero(rng.random(len(parents)) < 2 / len(dimensions)).tolist()
        if changed := [index for index in chosen if name in parents[index]]:
            for index, value in zip(changed, dimension.near([values[i] for i in changed], rng), strict=True):
                values[index] = value
        for child, value in zip(children, values, strict=True):
            if not dimension.when or dimension.when(child):
                child[name] = value
    return children

"""Strategies propose candidates. They keep no state, so a seed and a history decide each proposal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
lazy from scipy.special import ndtr

from tabwright.search.spaces import Space
from tabwright.search.surrogate import GaussianProcess
from tabwright.search.trials import Candidate, Trial

Acquisition = Literal["confidence_bound", "expected_improvement", "probability_of_improvement"]


@dataclass(frozen=True)
class History:
    finished: Sequence[Trial]
    pending: Sequence[Candidate]  # proposed, but with no result to be seen yet

    def keys(self) -> set[bytes]:
        return {candidate.key for candidate in (*(trial.candidate for trial in self.finished), *self.pending)}


class Strategy(Protocol):
    def lag(self, number: int) -> int:
        """With no clock, a proposal sees all trials but this many before it, on any number of cores."""

    def propose(self, number: int, history: History, rng: np.random.Generator) -> Candidate | None:
        """None when there is nothing left to try."""


@dataclass(frozen=True)
class RandomSearch:
    space: Space

    def lag(self, number: int) -> int:
        return number

    def propose(self, number: int, history: History, rng: np.random.Generator) -> Candidate | None:
        tried = history.keys()
        draws = (self.space.draw(rng) for _ in range(200))
        return next((candidate for candidate in draws if candidate.key not in tried), None)


@dataclass(frozen=True)
class BayesianSearch:
    """A Gaussian process over the space. It repeats nothing, and takes a failed trial for a bad one."""

    space: Space
    badness: Callable[[Trial], float]  # of a trial that is ok
    initial_points: int = 2
    alpha: float = 0.001  # the least noise
    beta: float = 2.6  # standard deviations in the confidence bound
    acquisition: Acquisition = "confidence_bound"
    offers: int = 100  # candidates among which the acquisition chooses
    behind: int = 3

    def lag(self, number: int) -> int:
        return self.behind

    def propose(self, number: int, history: History, rng: np.random.Generator) -> Candidate | None:
        seen = [
            t
            for t in history.finished
            if t.candidate.learner in self.space.families and t.status != "unfinished"
        ]
        values = np.array([self.badness(trial) if trial.status == "ok" else np.inf for trial in seen])
        known = np.isfinite(values)
        if known.sum() < self.initial_points:
            return RandomSearch(self.space).propose(number, history, rng)
        # A few very bad results would flatten all differences among the good ones.
        lower, upper = np.quantile(values[known], [0.25, 0.75])
        values = np.minimum(
            values, min(values[known].max() + (upper - lower) / 2, upper + 2 * (upper - lower))
        )
        best = [seen[index].candidate for index in np.argsort(values, kind="stable")[:4]]
        parents = [best[index % len(best)] for index in range(self.offers - self.offers // 4)]
        offered = self.space.near([*self.space.blanks(self.offers // 4, rng), *parents], rng)
        pending = [candidate for candidate in history.pending if candidate.learner in self.space.families]
        points = self.space.encode([*(trial.candidate for trial in seen), *pending, *offered])
        at_seen, at_pending, at_offered = np.split(points, [len(seen), len(seen) + len(pending)])
        process = GaussianProcess.fit(at_seen, values, self.alpha)
        mean, spread = process.predict(at_offered, at_pending)
        ranked = np.argsort(-self._promise(mean, spread, process.values.min()), kind="stable")
        tried = history.keys()
        fresh = next((offered[index] for index in ranked if offered[index].key not in tried), None)
        return fresh or RandomSearch(self.space).propose(number, history, rng)

    def _promise(self, mean: np.ndarray, spread: np.ndarray, best: float) -> np.ndarray:
        if self.acquisition == "confidence_bound":
            return self.beta * spread - mean
        z = (best - 0.01 - mean) / spread
        if self.acquisition == "probability_of_improvement":
            return z
        return spread * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class PortfolioSearch:
    """A fixed order of candidates; then more of what the blend uses, by search or by repeating its folds."""

    portfolio: Sequence[Candidate]
    space: Space
    weigh: Callable[[Sequence[Trial]], dict[int, float]] = field(repr=False)  # trial number -> blend weight
    repeat_share: float = 0.0

    def lag(self, number: int) -> int:
        return number if number < len(self.portfolio) else 7

    def propose(self, number: int, history: History, rng: np.random.Generator) -> Candidate | None:
        if number < len(self.portfolio):
            return self.portfolio[number]
        weights = self.weigh(history.finished)
        if not weights:
            return RandomSearch(self.space).propose(number, history, rng)
        chances = np.sqrt(list(weights.values()))
        chosen = rng.choice(list(weights), p=chances / chances.sum())
        helpful = next(trial.candidate for trial in history.finished if trial.number == chosen)
        proposed = [*(trial.candidate for trial in history.finished), *history.pending]
        repeats = sum(candidate.key == helpful.key for candidate in proposed)
        if rng.random() < self.repeat_share and repeats < 3:
            return Candidate(helpful.learner, helpful.options, shuffle=repeats)
        around = BayesianSearch(
            self.space.only([helpful.learner]), lambda trial: trial.loss, alpha=0.02, beta=1.0
        )
        return around.propose(number, history, rng) or RandomSearch(self.space).propose(number, history, rng)

"""Choosing each candidate's weight in the blend, from out-of-fold outputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwright.learners import LEARNERS
from tabwright.learners.losses import evidence, losses_of
from tabwright.search.judge import Judge
from tabwright.search.trials import Trial

STEPS = 40
SHRINKAGE = 15.0  # rows' worth of belief in even weights, which tells only on small tables
# What a part must gain, as a share of the loss, to pay for itself.
PRICE_OF_MICROSECOND = 4e-4  # of one core's time for a row
PRICE_OF_MEGABYTE = 5e-5
PRICE_OF_MEMBER = 2e-5
FOLD_VARIANCE = 0.04  # between the members of a bag, taken as this share of the loss


@dataclass(frozen=True)
class Entry:
    """A candidate with its repeats."""

    trial: Trial
    outputs: np.ndarray
    refit: bool  # whether it is to be one member, fitted on all rows

    @property
    def members(self) -> int:
        return 1 if self.refit else len(self.trial.fold_losses)

    @property
    def nanoseconds(self) -> float:
        return self.members * self.trial.nanoseconds

    @property
    def price(self) -> float:
        each = self.trial.nanoseconds / 1e3 * PRICE_OF_MICROSECOND + self.trial.size / 1e6 * PRICE_OF_MEGABYTE
        return self.members * (each + PRICE_OF_MEMBER)

    def worth_keeping(self, weight: float) -> int:
        """How many members: with k of them, a part adds `weight**2 * FOLD_VARIANCE / k` to the loss."""
        return math.ceil(weight * math.sqrt(FOLD_VARIANCE * self.members / self.price))


@dataclass(frozen=True)
class Pool:
    """The entries from which a blend is made."""

    judge: Judge
    entries: list[Entry]
    max_nanoseconds: float = math.inf

    @classmethod
    def of(
        cls, judge: Judge, trials: Sequence[Trial], refit_all: bool, max_nanoseconds: float = math.inf
    ) -> Pool:
        repeats: dict[bytes, list[Trial]] = {}
        for trial in sorted(trials, key=lambda trial: trial.number):
            if trial.bag:
                repeats.setdefault(trial.candidate.key, []).append(trial)
        entries = []
        for first, *others in repeats.values():
            outputs = [trial.bag.outputs for trial in (first, *others) if trial.bag]
            refit = refit_all or LEARNERS[first.candidate.learner].refit
            entries.append(Entry(first, np.mean(outputs, axis=0) if others else outputs[0], refit))
        return cls(
            judge, [entry for entry in entries if entry.trial.nanoseconds <= max_nanoseconds], max_nanoseconds
        )

    @cached_property
    def evidence(self) -> np.ndarray:
        """(entries, rows)."""
        loss, y = self.judge.problem.loss, self.judge.y
        return np.array([evidence(loss, y, entry.outputs) for entry in self.entries], np.float32)

    def mix(self, weights: np.ndarray) -> np.ndarray:
        return np.sum(
            [weights[index] * self.entries[index].outputs for index in np.flatnonzero(weights)], axis=0
        )

    def cross_fitted_losses(self, weigh: Weigh) -> np.ndarray:
        """Each row's loss under weights chosen without it; NaN where there were no rows to choose by."""
        losses = np.full(len(self.judge.y), np.nan)
        for learn, own in self.judge.crossings:
            losses[own] = losses_of(self.judge.problem.loss, weigh(self, learn) @ self.evidence[:, own])
        return losses


Weigh = Callable[[Pool, np.ndarray], np.ndarray]  # the pool and the rows to learn from -> weights


def greedy(pool: Pool, rows: np.ndarray) -> np.ndarray:
    """Caruana's forward selection with replacement. Then parts that do not pay for their cost are dropped."""
    gram = local_quadratic(pool, rows)
    prices = np.array([entry.price for entry in pool.entries])
    costs = np.array([entry.nanoseconds for entry in pool.entries])

    def worth(weights: np.ndarray) -> float:
        return weights @ gram @ weights + prices @ (weights > 0)

    (weights,) = select(gram, np.ones((1, len(gram)), bool))
    while np.count_nonzero(weights) > 1:
        used = np.flatnonzero(weights)
        options = select(gram, (weights > 0) & (np.arange(len(gram)) != used[:, None]))
        if costs @ (weights > 0) > pool.max_nanoseconds:
            harm = [
                (worth(option) - worth(weights)) / (costs[dropped] + 1)
                for option, dropped in zip(options, used, strict=True)
            ]
            weights = options[int(np.argmin(harm))]
        elif worth(lighter := min(options, key=worth)) < worth(weights):
            weights = lighter
        else:
            break
    return weights


def select(gram: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Weights for each row of `allowed`, a mask of the entries."""
    counts, pull = np.zeros(allowed.shape), np.where(allowed, np.diag(gram), np.inf)
    each, doubled = np.arange(len(allowed)), 2 * gram
    for _ in range(STEPS):
        chosen = pull.argmin(axis=1)
        counts[each, chosen] += 1
        pull += doubled[chosen]
    return counts / STEPS


def local_quadratic(pool: Pool, rows: np.ndarray) -> np.ndarray:
    """G such that w'Gw is, near the best weights and up to a constant, the loss as a share of the best loss.

    Selection then costs the same for any number of rows. The diagonal draws it towards even weights.
    """
    loss, shown = pool.judge.problem.loss, pool.evidence[:, rows]
    row_weights = (pool.judge.weights[rows] / max(pool.judge.weights[rows].sum(), 1e-12)).astype(np.float32)
    weights = np.full(len(shown), 1 / len(shown))
    for _ in range(1 if loss == "squared" else 4):
        current = weights.astype(np.float32) @ shown
        if loss == "log":
            terms = shown / np.maximum(current, 1e-6) - 2
        else:
            terms = (
                shown
                if loss == "squared"
                else shown / np.sqrt(np.abs(current) + 0.02 * np.abs(current).mean() + 1e-9)
            )
        terms = (terms * np.sqrt(row_weights)).astype(np.float64)
        gram = terms @ terms.T
        (best,) = select(gram, np.ones((1, len(gram)), bool))
        weights = 0.25 * weights + 0.75 * best
    best_loss = max(float(losses_of(loss, best @ shown) @ row_weights), 1e-12)
    return gram / (2 * best_loss) + SHRINKAGE / len(rows) * np.eye(len(gram))


def best(pool: Pool, rows: np.ndarray) -> np.ndarray:
    return _top(pool, rows, 1)


def vote(pool: Pool, rows: np.ndarray) -> np.ndarray:
    """Equal weights for the best candidates of three different learners."""
    return _top(pool, rows, 3)


def _top(pool: Pool, rows: np.ndarray, count: int) -> np.ndarray:
    badness = [pool.judge.metric.badness(pool.judge.score(entry.outputs, rows)) for entry in pool.entries]
    chosen: dict[str, int] = {}
    spent = 0.0
    for index in np.argsort(badness, kind="stable"):
        entry = pool.entries[index]
        fits = not chosen or spent + entry.nanoseconds <= pool.max_nanoseconds
        if len(chosen) < count and entry.trial.candidate.learner not in chosen and fits:
            chosen[entry.trial.candidate.learner], spent = index, spent + entry.nanoseconds
    return np.isin(np.arange(len(badness)), list(chosen.values())) / len(chosen)


BLENDS: dict[str, Weigh] = {"greedy": greedy, "best": best, "vote": vote}

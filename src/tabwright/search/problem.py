"""The arrays that workers share, and the one task that they run on them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from tabwright.features.encoding import Batch
from tabwright.features.lesson import Lesson
from tabwright.learners.job import Fitted, Fold, Job, Shape
from tabwright.learners.losses import Loss
from tabwright.search.folds import Validation
from tabwright.search.trials import Candidate

KEPT_CELLS = 20_000_000  # in the folds that a worker keeps prepared


@dataclass(frozen=True)
class Problem:
    batch: Batch
    y: np.ndarray  # class codes, or the standardised target
    classes: int  # 0 for regression
    weights: np.ndarray  # with a mean of one
    loss: Loss
    validation: Validation
    seed: int
    _folds: dict[tuple[int | None, int, int | None], Fold] = field(default_factory=dict)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.batch.encoding, self.y[self.validation.fold(-1)[0]], self.classes)

    def fold(self, number: int | None, shuffle: int = 0, most_rows: int | None = None) -> Fold:
        """A fold, or all rows if `number` is None, with at most `most_rows` to train on."""
        key = (number, shuffle, most_rows)
        room = KEPT_CELLS // (len(self.y) * (self.batch.encoding.bins_width + 50))
        fold = self._folds.pop(key, None) or self._build(*key)
        self._folds[key] = fold
        if len(self._folds) > room:
            del self._folds[next(iter(self._folds))]
        return fold

    def _build(self, number: int | None, shuffle: int, most_rows: int | None) -> Fold:
        if number is None:
            train, valid = np.arange(len(self.y)), np.arange(0)
        else:
            train, valid = self.validation.fold(number, shuffle)
        if most_rows is not None and len(train) > most_rows:
            train = self._sample(train, most_rows)
        inner = partial(self.validation.inner, train)
        lesson = Lesson(self.batch, train, self.y[train], self.classes, self.weights[train], inner)
        return Fold(lesson, self.batch.take(valid), self.y[valid], self.weights[valid], self.loss)

    def _sample(self, rows: np.ndarray, size: int) -> np.ndarray:
        chosen = np.zeros(len(rows), bool)
        chosen[np.random.default_rng([self.seed, size]).choice(len(rows), size, replace=False)] = True
        if self.classes:  # none is lost altogether
            lost = np.bincount(self.y[rows[chosen]], minlength=self.classes) == 0
            chosen |= lost[self.y[rows]]
        return rows[chosen]


@dataclass(frozen=True)
class Task:
    """A candidate on one fold, or its refit on all rows."""

    fit: Callable[[Job], Fitted]
    candidate: Candidate
    fold: int | None
    seconds: float  # for training
    deadline: float
    stage: float | None = None

    def __call__(self, problem: Problem) -> Result:
        started, candidate = time.time(), self.candidate
        fold = problem.fold(self.fold, candidate.shuffle, candidate.options.get("rows"))
        place = 0 if self.fold is None else self.fold + 1
        seed = np.random.SeedSequence([problem.seed, candidate.seed, place]).generate_state(1)[0] >> 1
        job = Job(fold, candidate.options, int(seed), self.deadline, self.stage, self.seconds)
        return Result(self.fit(job), time.time() - started)


@dataclass(frozen=True)
class Result:
    fitted: Fitted
    seconds: float

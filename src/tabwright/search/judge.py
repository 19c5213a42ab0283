"""Turns the folds' results into a trial, and scores outputs by the run's metric."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwright.common.plain import size_of
from tabwright.features.lesson import Crossing
from tabwright.learners.job import Fitted
from tabwright.learners.losses import row_losses
from tabwright.model.readout import Readout
from tabwright.search.metrics import Metric
from tabwright.search.problem import Problem
from tabwright.search.scheduler import Attempt
from tabwright.search.trials import Bag, Trial


@dataclass(frozen=True)
class Judge:
    """Rows here are the scored ones: those that get an out-of-fold prediction."""

    problem: Problem
    metric: Metric
    readout: Readout  # before calibration and tuning
    all_truth: np.ndarray  # class codes, or the target in its own units, for every row

    @cached_property
    def y(self) -> np.ndarray:
        return self.problem.y[self.problem.validation.scored]

    @cached_property
    def truth(self) -> np.ndarray:
        return self.all_truth[self.problem.validation.scored]

    @cached_property
    def weights(self) -> np.ndarray:
        return self.problem.weights[self.problem.validation.scored]

    @cached_property
    def crossings(self) -> list[Crossing]:
        return self.problem.validation.crossings()

    def score(
        self, outputs: np.ndarray, rows: np.ndarray | slice = slice(None), readout: Readout | None = None
    ) -> float:
        readout = readout or self.readout
        return self.metric(
            self.truth[rows], self.metric.view(readout, readout(outputs[rows])), self.weights[rows]
        )

    def fold_loss(self, attempt: Attempt, fold: int) -> float:
        """The fold's loss at its own best stage."""
        rows = self._positions(fold, attempt.candidate.shuffle)
        stages = attempt.results[fold].fitted.outputs.values()
        return min(self._loss(outputs, rows) for outputs in stages)

    def trial(self, attempt: Attempt, ended: float) -> Trial:
        seconds = [result.seconds for result in attempt.results.values()]
        fits = (
            [attempt.results[fold].fitted for fold in range(len(seconds))] if attempt.status == "ok" else []
        )
        if any(not np.isfinite(outputs).all() for fit in fits for outputs in fit.outputs.values()):
            attempt.end("failed", "it predicted NaN or infinity")
        outcome = self._outcome(fits, attempt.candidate.shuffle) if attempt.status == "ok" else {}
        return Trial(
            attempt.number,
            attempt.candidate,
            attempt.status,
            attempt.note,
            seconds=sum(seconds),
            fold_seconds=sorted(seconds)[(len(seconds) - 1) // 2] if seconds else 0.0,
            ended=ended,
            cut=any(result.fitted.cut for result in attempt.results.values()),
            **outcome,
        )

    def _outcome(self, fits: list[Fitted], shuffle: int) -> dict:
        """Rows are scored at the stage that other rows prefer. Members stop at the one that all prefer."""
        folds = [self._positions(fold, shuffle) for fold in range(len(fits))]
        stages = sorted({stage for fit in fits for stage in fit.outputs})
        losses = np.empty((len(stages), len(self.y)), np.float32)
        for fit, rows in zip(fits, folds, strict=True):
            own = {
                s: row_losses(self.problem.loss, self.y[rows], outputs) for s, outputs in fit.outputs.items()
            }
            losses[:, rows] = [own[_nearest(fit, stage)] for stage in stages]
        best = np.argmin(losses @ self.weights)
        choice = np.full(len(self.y), best)
        for learn, own_rows in self.problem.validation.crossings(shuffle) if shuffle else self.crossings:
            choice[own_rows] = np.argmin(losses[:, learn] @ self.weights[learn])
        outputs = np.empty((len(self.y), self.problem.shape.outputs), np.float32)
        for fit, rows in zip(fits, folds, strict=True):
            for index in np.unique(choice[rows]):
                chosen = choice[rows] == index
                outputs[rows[chosen]] = fit.outputs[_nearest(fit, stages[index])][chosen]
        members = tuple(fit.member(_nearest(fit, stages[best])) for fit in fits)
        return {
            "score": _defined(self.score(outputs)),
            "fold_scores": tuple(_defined(self.score(outputs, rows)) for rows in folds),
            "fold_losses": tuple(self._loss(outputs[rows], rows) for rows in folds),
            "stage": float(stages[best]),
            "stage_losses": tuple(
                zip(map(float, stages), (losses @ self.weights / self.weights.sum()).tolist(), strict=True)
            ),
            "nanoseconds": float(np.mean([member.nanoseconds for member in members])),
            "size": size_of(members[0]),
            "curves": {name: list(map(_defined, curve)) for name, curve in fits[0].curves.items()},
            "bag": Bag(members, outputs),
        }

    def _loss(self, outputs: np.ndarray, rows: np.ndarray) -> float:
        weights = self.weights[rows]
        return float(
            row_losses(self.problem.loss, self.y[rows], outputs) @ weights / max(weights.sum(), 1e-12)
        )

    def _positions(self, fold: int, shuffle: int) -> np.ndarray:
        validation = self.problem.validation
        return np.flatnonzero(validation.dealing(shuffle)[validation.scored] == validation.folds[fold])


def _nearest(fit: Fitted, stage: float) -> float:
    return min(fit.outputs, key=lambda own: abs(own - stage))


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None

"""Fits candidates to the time and memory there are, by modelled costs that are corrected as trials finish."""

import math
from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from tabwright.common.machine import PROCESS_BYTES
from tabwright.learners import LEARNERS
from tabwright.learners.job import Shape
from tabwright.search.scheduler import GRACE, Attempt
from tabwright.search.trials import Candidate, Trial

SHARE = 0.1  # of the budget, for a candidate that can make do with it
LARGEST_SHARE = 0.35  # for one that is starved
FIRST_SECONDS = 0.6  # for all folds of the first candidate, so that there is soon a model
OVERRUN = 1.5  # of its planned time, at which a task is told to finish
LEAST_ROWS = 200
# A worker's memory, beyond its libraries: this much, and this share of the table's size in 32 bits.
WORKING_BYTES, WORKING_SHARE = 450e6, 0.6


class Planner:
    def __init__(
        self,
        shape: Shape,
        folds: int,
        slots: int,
        seconds: float,
        trials: int | None,
        slot_bytes: float,
    ) -> None:
        self._shape, self._folds, self._slots = shape, folds, slots
        self._core_seconds = seconds * slots
        self._largest_share = min(LARGEST_SHARE, 1 / (trials or 1))
        free = 0.8 * slot_bytes - PROCESS_BYTES / 2
        self._bytes = min(free, WORKING_BYTES + WORKING_SHARE * 4 * shape.rows * shape.columns)
        self._started: set[str] = set()
        self._errors: dict[str, list[float]] = defaultdict(list)  # log of measured over modelled time

    def attempt(self, number: int, candidate: Candidate, seconds_left: float) -> Attempt | None:
        """The candidate, made as small as it must be, or None if the time would leave too little of it."""
        most_rows = int(self._bytes // LEARNERS[candidate.learner].row_bytes(candidate.options, self._shape))
        if self._shape.rows_for(candidate.options) <= most_rows:
            return self._within_time(number, candidate, seconds_left)
        if most_rows < LEAST_ROWS:
            return Attempt(number, candidate, [], 0, 0, status="skipped", note="it would not fit in memory")
        sampled = replace(candidate, options=candidate.options | {"rows": most_rows})
        attempt = self._within_time(number, sampled, seconds_left)
        if attempt and attempt.candidate.options.get("rows") == most_rows:
            attempt.note = f"sampled to {most_rows:,} rows to fit in memory"
        return attempt

    def _within_time(self, number: int, candidate: Candidate, seconds_left: float) -> Attempt | None:
        learner, cost = LEARNERS[candidate.learner], self._cost(candidate)
        folds: list[int | None] = list(range(self._folds))
        if math.isinf(seconds_left):
            return Attempt(number, candidate, folds, math.inf, patience=600 + 100 * cost)
        warm_up = 0 if candidate.learner in self._started else learner.warm_up
        if number and warm_up * self._slots > 0.25 * self._core_seconds:
            return None
        available = (seconds_left - GRACE - warm_up) / math.ceil(self._folds / self._slots)
        if number and available < max(0.02, 0.2 * min(cost, self._allowance(cost))):
            return None
        most = math.inf if number else FIRST_SECONDS / self._folds
        allowed = max(min(self._allowance(cost), 0.85 * available, most), 0.01)
        if cost > allowed and learner.shrink:
            options = learner.shrink(candidate.options, self._shape, allowed / cost)
            if options is None and number:
                return None
            candidate = replace(candidate, options=dict(options or candidate.options))
        self._started.add(candidate.learner)
        seconds = OVERRUN * allowed if learner.shrink else math.inf
        return Attempt(
            number,
            candidate,
            folds,
            seconds,
            patience=3 * min(seconds, 10 * cost + 60) + 5 * learner.warm_up + 10,
        )

    def refit(self, trial: Trial) -> Attempt:
        patience = 50 * trial.fold_seconds + 60
        return Attempt(trial.number, trial.candidate, [None], math.inf, patience, trial.stage)

    def refit_seconds(self, trials: list[Trial], growth: float) -> float:
        """For refits on `growth` times the rows of a typical fold."""
        seconds = [growth**1.5 * trial.fold_seconds + 0.05 for trial in trials]
        return max([sum(seconds) / self._slots, *seconds])

    def learn(self, trial: Trial) -> None:
        if trial.fold_seconds:
            modelled = LEARNERS[trial.candidate.learner].cost(trial.candidate.options, self._shape)
            error = math.log(trial.fold_seconds / modelled)
            # A trial that was cut short tells only that it would have taken longer.
            errors = self._errors[trial.candidate.learner]
            errors.append(max(error + 0.5, _recent(errors)) if trial.cut else error)

    def _cost(self, candidate: Candidate) -> float:
        modelled = LEARNERS[candidate.learner].cost(candidate.options, self._shape)
        return modelled * math.exp(_recent(self._errors.get(candidate.learner, [])))

    def _allowance(self, cost: float) -> float:
        """Where every candidate is starved, a few fed ones do better than many."""
        whole = self._core_seconds / self._folds
        return whole * min(SHARE * max(cost / (SHARE * whole), 1) ** 0.33, self._largest_share)


def _recent(errors: list[float]) -> float:
    return float(np.mean(errors[-4:])) if errors else 0.0

"""The search: ask the strategy, size the candidate, run it, judge it, and know when to stop."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from tabwright.model.member import Member
from tabwright.search.blending import Entry, Pool, Weigh
from tabwright.search.events import Limits, Observer
from tabwright.search.judge import Judge
from tabwright.search.planner import Planner
from tabwright.search.scheduler import Attempt, Scheduler
from tabwright.search.stopping import Stopper
from tabwright.search.strategies import History, Strategy
from tabwright.search.trials import Trial
from tabwright.workers.executors import Executor, ExecutorLost

MOST_FAILURES = 20  # with no success, after which the search is given up
PASSES = 40  # proposals in a row that do not fit the time left, after which none will
REVIEW_SHARE = 0.04  # of the time, at most, on interim blends
SAVED_BYTES_A_SECOND = 25e6
CLOSING_SECONDS = 0.15  # to kill workers that are still busy, and to write the record
HOPELESS = 1.5  # a first fold's loss over the best trial's, and over its learner's best by a tenth


class Search:
    def __init__(
        self,
        judge: Judge,
        strategy: Strategy,
        pool: Callable[[Sequence[Trial]], Pool],
        weigh: Weigh,
        limits: Limits,
        executor: Executor,
        observers: Sequence[Observer],
    ) -> None:
        self._judge, self._strategy, self._pool, self._weigh = judge, strategy, pool, weigh
        self._limits, self._observers = limits, observers
        self._planner = Planner(
            judge.problem.shape,
            len(judge.problem.validation.folds),
            executor.slots,
            limits.end - time.time(),
            limits.trials,
            executor.slot_bytes,
        )
        self._stopper = Stopper(judge.weights)
        self._proposals: Iterator[int] = itertools.count()
        self._next_review = 0.0
        self._refit_seconds, self._closing_seconds = 0.0, CLOSING_SECONDS
        self.scheduler = Scheduler(executor, self._tick)
        self.trials: list[Trial] = []
        self.reason = ""  # why it ended
        self.interrupted = False

    def run(self, earlier: Sequence[Trial] = ()) -> None:
        """Carry on from earlier trials. Ctrl-C ends the search, and keeps the trials that had finished."""
        self.trials += earlier
        for trial in earlier:
            self._planner.learn(trial)
        seeds = {trial.candidate.seed for trial in earlier}
        self._proposals = (proposal for proposal in itertools.count() if proposal not in seeds)
        try:
            self._review()
            for attempt in self.scheduler.run(
                self._propose, self._finish_by, self._kill_at, self._give_up_if_hopeless
            ):
                self._record(attempt)
                self._review()
        except (KeyboardInterrupt, ExecutorLost) as error:
            self.reason, self.interrupted = str(error) or "it was interrupted", True
            for attempt in self.scheduler.stop("the run was interrupted"):
                self._record(attempt)
        self.trials.sort(key=lambda trial: trial.number)

    def refit(self, entries: Sequence[Entry], margin: float) -> dict[int, Member]:
        """Members fitted on all rows, by trial number, for as many entries as the time allows."""
        end = self._limits.end - margin
        waiting = sorted((entry.trial for entry in entries), key=lambda trial: trial.fold_seconds)
        members, needed = {}, {trial.number: trial.fold_seconds for trial in waiting}

        def propose() -> Attempt | None:
            while waiting:
                trial = waiting.pop()
                if time.time() + trial.fold_seconds < end:
                    return self._planner.refit(trial)
            return None

        try:
            for attempt in [] if self.interrupted else self.scheduler.run(propose, lambda: end, lambda: end):
                result = attempt.results.get(None)
                # One that was cut short still serves if it had as long as a fold had.
                if result and (not result.fitted.cut or result.seconds >= needed[attempt.number]):
                    members[attempt.number] = result.fitted.member(max(result.fitted.outputs))
        except KeyboardInterrupt, ExecutorLost:
            self.interrupted = True
        return members

    def _finish_by(self) -> float:
        return self._kill_at() - min(self._refit_seconds, 0.45 * (self._limits.seconds or 0))

    def _kill_at(self) -> float:
        return self._limits.end - self._closing_seconds

    def _propose(self) -> Attempt | None:
        pending = self.scheduler.pending
        taken = {trial.number for trial in self.trials} | {attempt.number for attempt in pending}
        number = next(free for free in itertools.count() if free not in taken)
        all_failed = all(trial.status in ("failed", "skipped") for trial in self.trials)
        if number == self._limits.trials:
            self.reason = self.reason or "all trials were run"
        elif all_failed and len(self.trials) >= MOST_FAILURES:
            self.reason = "no candidate could be fitted"
        for _ in range(0 if self.reason else PASSES):
            history = self._history(number, pending)
            if history is None:
                return None
            proposal = next(self._proposals)
            rng = np.random.default_rng([self._judge.problem.seed, proposal])
            candidate = self._strategy.propose(proposal, history, rng)
            if candidate is None:
                self.reason = "every candidate was tried"
                return None
            seconds_left = self._finish_by() - time.time()
            if attempt := self._planner.attempt(number, replace(candidate, seed=proposal), seconds_left):
                return attempt
            if seconds_left < 0.5:
                break
        self.reason = self.reason or "the time was used"
        return None

    def _history(self, number: int, pending: list[Attempt]) -> History | None:
        """What the strategy may see; None if it must wait. Without a clock, that is the same on any cores."""
        visible = number if self._limits.seconds else number - self._strategy.lag(number)
        if not self._limits.seconds and any(attempt.number < visible for attempt in pending):
            return None
        seen = sorted(
            (trial for trial in self.trials if trial.number < visible), key=lambda trial: trial.number
        )
        proposed = {t.number: t.candidate for t in self.trials} | {a.number: a.candidate for a in pending}
        unseen = sorted(proposed.keys() - {trial.number for trial in seen})
        return History(seen, [proposed[other] for other in unseen if other < number])

    def _give_up_if_hopeless(self, attempt: Attempt) -> None:
        after_first_fold = len(attempt.results) == 1 and attempt.waiting
        if self._limits.trials or attempt.candidate.shuffle or not after_first_fold:
            return
        (fold,) = attempt.results
        assert fold is not None
        rivals = [trial for trial in self.trials if trial.status == "ok" and not trial.candidate.shuffle]
        kin = [trial for trial in rivals if trial.candidate.learner == attempt.candidate.learner]
        if not rivals or attempt.results[fold].seconds < 0.1:
            return
        best, best_kin = (min((t.fold_losses[fold] for t in group), default=0.0) for group in (rivals, kin))
        if self._judge.fold_loss(attempt, fold) > max(HOPELESS * best, 1.1 * best_kin) * (1 if kin else 1.5):
            attempt.end("abandoned", "its first fold was far behind the best")

    def _record(self, attempt: Attempt) -> None:
        trial = self._judge.trial(attempt, time.time() - self._limits.started)
        self.trials.append(trial)
        self._planner.learn(trial)
        for observer in self._observers:
            observer.tried(trial)

    def _review(self) -> None:
        """Blend what there is, to learn how long closing will take and whether to go on."""
        started = time.time()
        due = self._limits.seconds and started >= self._next_review
        if not due or not (pool := self._pool(self.trials)).entries:
            return
        weights = self._weigh(pool, np.arange(len(self._judge.y)))
        used = [pool.entries[index] for index in np.flatnonzero(weights)]
        weighed = time.time()
        self._judge.score(used[0].outputs)
        scorings = 30 + 100 * (self._judge.metric.needs == "labels" or self._judge.metric.loss == "absolute")
        blending = (weighed - started) * (len(self._judge.crossings) + 1) + (time.time() - weighed) * scorings
        self._closing_seconds = CLOSING_SECONDS + blending + saving_seconds(used)
        refitted = [entry.trial for entry in used if entry.refit]
        self._refit_seconds = self._planner.refit_seconds(refitted, self._judge.problem.validation.growth)
        if self._limits.early_stopping and not self._limits.trials:
            work, losses = self.scheduler.busy_seconds, pool.cross_fitted_losses(self._weigh)
            if self._stopper.converged(work, len(self.trials), losses):
                self.reason = "the blend had stopped improving"
        self._next_review = time.time() + (time.time() - started) / REVIEW_SHARE

    def _tick(self) -> None:
        for observer in self._observers:
            observer.tick()


def saving_seconds(entries: Sequence[Entry]) -> float:
    return sum(entry.members * entry.trial.size for entry in entries) / SAVED_BYTES_A_SECOND

"""One outer fold: a search on its training rows, and the held-out scores of all that is chosen from it."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics

from tabwright.data import Table, read_table
from tabwright.errors import DataError, TabwrightError
from tabwright.insight.findings import ClassViews
from tabwright.insight.scored import Scored
from tabwright.insight.views import class_views
from tabwright.learners import LEARNERS
from tabwright.learners.job import Job
from tabwright.model.member import Member
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.runs.engine import Engine, Outcome
from tabwright.search.intake import take_in
from tabwright.search.problem import Task
from tabwright.search.trials import Trial
from tabwright.settings import Settings
from tabwright.study.design import ABLATIONS, DEFAULT_STEPS, DEFAULTS, SEED
from tabwright.workers.inline import InlineExecutor


class Guess(NamedTuple):
    """What a method says of the test rows."""

    truth: np.ndarray
    predicted: np.ndarray
    classes: np.ndarray  # those that the training rows had
    probabilities: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, model: Model, outputs: np.ndarray) -> Guess:
        """From the outputs of the model's blend, or of another member for the same problem."""
        assert isinstance(model.readout, Classes)
        probabilities = model.readout(outputs)
        return cls(truth, model.classes_[model.readout.decide(probabilities)], model.classes_, probabilities)

    @property
    def f1_macro(self) -> float:
        return metrics.f1_score(self.truth, self.predicted, average="macro")

    def views(self, labels: tuple[str, ...]) -> ClassViews:
        """The confusion matrix and curves of a run's report."""
        rows, probabilities = len(self.truth), np.zeros((len(self.truth), len(labels)))
        probabilities[:, self.classes] = self.probabilities
        scored = Scored(self.truth, probabilities, self.predicted, np.ones(rows), np.arange(rows))
        return class_views(scored, labels, positive=1)

    def scores(self) -> dict[str, float]:
        """AUC is the mean of each class against the rest, over the classes that both sides have."""
        pairs = zip(self.truth == self.classes[:, None], self.probabilities.T, strict=True)
        areas = [
            metrics.roc_auc_score(flags, chances) for flags, chances in pairs if 0 < flags.sum() < len(flags)
        ]
        accuracy = float(np.mean(self.truth == self.predicted))
        return {"accuracy": accuracy, "f1_macro": self.f1_macro, "auc": float(np.mean(areas or math.nan))}


@dataclass(frozen=True)
class Measured:
    """Of one outer fold. Each row of a table begins with the task and the fold."""

    task: str
    fold: int
    scores: list[dict[str, Any]]
    trials: list[dict[str, Any]]
    selections: list[dict[str, Any]]  # the winner of each part of the pool
    guesses: dict[str, Guess]  # by method
    seconds: float


@dataclass(frozen=True)
class OuterFold:
    """A task for a worker. The whole search runs in that one process."""

    task: str
    fold: int
    train: pd.DataFrame
    test: pd.DataFrame
    target: str
    settings: Settings
    budgets: list[int]

    def __call__(self, shared: None) -> Measured | TabwrightError:
        """An error that the user can mend is handed back, so that it keeps its type."""
        try:
            return self._study(time.time())
        except TabwrightError as error:
            return error

    def _study(self, started: float) -> Measured:
        engine = Engine(
            take_in(self.train, self.target, self.settings), self.settings, started, InlineExecutor()
        )
        refits = _Refits(engine.run(None, []), read_table(self.test, self.settings.read_options()))
        winners = dict(self._winners(refits.trials))
        if "full space" not in winners:
            cause = refits.trials[0].note if refits.trials else "no column can be used to predict"
            raise DataError(f"No pipeline could be fitted to {self.task}: {cause}.")
        guesses = {method: refits.default(learner) for method, learner in DEFAULTS.items()}
        guesses |= {"classic_best": refits.trial(winners["full space"].number), "classic_vote": refits.vote()}
        where = {"task": self.task, "fold": self.fold}
        scores = [where | {"method": method} | guess.scores() for method, guess in guesses.items()]
        selections = [
            where | {"pool": pool} | _described(trial) | {"f1_macro": refits.trial(trial.number).f1_macro}
            for pool, trial in winners.items()
        ]
        trials = [where | _described(trial) for trial in refits.trials]
        return Measured(self.task, self.fold, scores, trials, selections, guesses, time.time() - started)

    def _winners(self, trials: tuple[Trial, ...]) -> Iterator[tuple[str, Trial]]:
        pools = {"full space": trials} | {budget_pool(budget): trials[:budget] for budget in self.budgets}
        for name, (part, allowed) in ABLATIONS.items():
            pools[name] = tuple(trial for trial in trials if _described(trial)[part] in allowed)
        for name, pool in pools.items():
            if scored := [trial for trial in pool if trial.score is not None]:
                yield name, max(scored, key=lambda trial: trial.score or 0)


def budget_pool(trials: int) -> str:
    return f"first {trials}"


def _described(trial: Trial) -> dict[str, Any]:
    candidate = trial.candidate
    return {
        "trial": trial.number,
        "learner": candidate.learner,
        **{step: candidate.options[step] for step in DEFAULT_STEPS},
        "inner": trial.score,
        "fit_seconds": trial.seconds,
        "status": trial.status,
        "settings": candidate.describe(),
    }


class _Refits:
    """Pipelines fitted on all training rows of a finished search, each once, as guesses for the test rows."""

    def __init__(self, outcome: Outcome, test: Table) -> None:
        self.trials, self._model = outcome.run.record.trials, outcome.run.model
        self._problem = outcome.judge.problem
        self._truth = test.cells(self._model.target.name)
        self._rows = self._model.blend.encoding(self._model.schema.read(test))
        self.trial = cache(self._trial)

    def vote(self) -> Guess:
        return Guess.of(self._truth, self._model, self._model.blend.on_batch(self._rows))

    def default(self, learner: str) -> Guess:
        fitted = LEARNERS[learner].fit(Job(self._problem.fold(None), DEFAULT_STEPS, SEED, math.inf))
        return self._guess(fitted.member(max(fitted.outputs)))

    def _trial(self, number: int) -> Guess:
        for part in self._model.blend.parts:
            if part.trial == number:
                return self._guess(part.members[0])
        candidate = self.trials[number].candidate
        refit = Task(LEARNERS[candidate.learner].fit, candidate, None, math.inf, math.inf)
        fitted = refit(self._problem).fitted
        return self._guess(fitted.member(max(fitted.outputs)))

    def _guess(self, member: Member) -> Guess:
        return Guess.of(self._truth, self._model, member(self._rows))

"""One run, from the table to the record."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from dataclasses import replace as evolve
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from platform import python_version

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tabwright import __version__
from tabwright.data import Table, profile
from tabwright.model.blend import Blend
from tabwright.model.model import MODEL_FILE, Card, Model, prediction_frame
from tabwright.runs.journal import Journal, Terms
from tabwright.runs.latency import Latency
from tabwright.runs.ledger import write_up
from tabwright.runs.precedent import Precedent
from tabwright.runs.run import RECORD_FILE, Record, Run, open_run
from tabwright.search.blending import BLENDS, Pool
from tabwright.search.conclusion import Conclusion, conclude
from tabwright.search.events import Limits, Observer, Outset
from tabwright.search.intake import Intake, Labelled
from tabwright.search.judge import Judge
from tabwright.search.metrics import Estimate, Metric
from tabwright.search.posing import pose
from tabwright.search.recipes import RECIPES
from tabwright.search.recipes.choosing import strategy_for
from tabwright.search.search import Search, saving_seconds
from tabwright.search.trials import Trial
from tabwright.settings import DEFAULT_SECONDS, Settings
from tabwright.workers.executors import Executor

REFIT_FROM = 0.15  # the share of rows that a hold-out must keep from training, for refits to pay
LARGE_BYTES = 50e6
LEAST_RESUMED_SECONDS = 5.0


@dataclass(frozen=True)
class Outcome:
    """A run, with what only lasts while its process does: the rows, and every fold's members."""

    run: Run
    intake: Intake
    judge: Judge
    conclusion: Conclusion | None  # None if the run had already finished when it was resumed


class Engine:
    def __init__(self, intake: Intake, settings: Settings, started: float, executor: Executor) -> None:
        self._settings, self._executor = settings, executor
        self._recipe = RECIPES[settings.recipe]
        trials = settings.trials or self._recipe.trials
        seconds = settings.time_budget or (None if trials else DEFAULT_SECONDS)
        self._limits = Limits(started, seconds, trials, settings.early_stopping)
        self._core_seconds = (seconds or np.inf) * executor.slots
        self._intake, self._judge = _shared(intake, pose(intake, settings, self._core_seconds), executor)
        self._latency = Latency(settings.max_latency, intake.table)
        self._blend = settings.blend or self._recipe.blend
        self._precedent = None if settings.like is None else Precedent.of(settings.like)
        self._weigh = self._precedent.weigh if self._precedent else BLENDS[self._blend]
        self._terms = Terms(
            intake.training.fingerprint, self._judge.problem.validation.description, settings.describe()
        )

    @property
    def table(self) -> Table:
        return self._intake.table

    def run(self, folder: Path | None, observers: Sequence[Observer]) -> Outcome:
        intake, judge, journal = self._intake, self._judge, Journal(folder) if folder else None
        if folder and self._settings.resume and (finished := self._finished_run(folder)):
            return Outcome(finished, intake, judge, None)
        earlier = journal.open(self._terms, judge.problem, self._settings.resume) if journal else []
        seen = profile(
            intake.table, intake.schema, intake.training.rows, intake.target, intake.training.truth
        )
        ledger = write_up(intake.training, intake.test)
        search = self._search(earlier, [*observers, journal] if journal else observers)
        conclusion, model = self._finish(
            search, Card(self._settings.recipe, judge.metric.name, None, self._terms.fingerprint, seen)
        )
        if folder:
            (folder / RECORD_FILE).unlink(missing_ok=True)
            model.save(folder / MODEL_FILE)
        record = self._record(search, conclusion, model)
        run = Run(model, record, _out_of_fold(intake, conclusion), ledger=ledger)
        if folder and journal:
            run.write_record(folder)
            if not search.interrupted:
                journal.discard()
        return Outcome(run, intake, judge, conclusion)

    def _finished_run(self, folder: Path) -> Run | None:
        if not (folder / RECORD_FILE).exists() or Journal(folder).exists:
            return None
        run = open_run(folder)
        self._terms.require_same(
            Terms(run.model.card.fingerprint, run.record.validation, run.record.settings), folder
        )
        return run

    def _pool(self, trials: Sequence[Trial], max_nanoseconds: float | None = None) -> Pool:
        validation, training = self._judge.problem.validation, self._intake.training
        much_held_out = len(validation.scored) >= REFIT_FROM * len(training.truth) or validation.given
        refit_all = self._recipe.refit
        if refit_all is None:
            refit_all = training.times is not None or (not validation.complete and much_held_out)
        return Pool.of(self._judge, trials, refit_all, max_nanoseconds or self._latency.allowed_nanoseconds)

    def _search(self, earlier: Sequence[Trial], observers: Sequence[Observer]) -> Search:
        limits, intake, judge = self._limits, self._intake, self._judge
        if earlier and limits.seconds:  # the clock carries on from the last trial, with time enough to close
            spent = min(max(trial.ended for trial in earlier), max(limits.seconds - LEAST_RESUMED_SECONDS, 0))
            limits = self._limits = Limits(
                limits.started - spent, limits.seconds, limits.trials, limits.early_stopping
            )
        strategy = self._precedent or strategy_for(self._settings, judge, self._core_seconds, self._pool)
        search = Search(
            judge,
            strategy,
            self._pool,
            self._weigh,
            self._latency.reserve(limits),
            self._executor,
            observers,
        )
        columns = sum(column.kind != "ignored" for column in intake.schema.columns)
        outset = Outset(
            limits,
            len(intake.training.truth),
            columns,
            intake.target,
            judge.metric,
            self._terms.validation,
            self._terms.fingerprint,
        )
        with ExitStack() as stack:
            for observer in observers:
                stack.callback(observer.stopped)
                observer.started(outset)
            if columns:
                search.run(earlier)
        return search

    def _finish(self, search: Search, card: Card) -> tuple[Conclusion, Model]:
        intake, problem, tuned = self._intake, self._judge.problem, self._blend == "greedy"
        decide = tuned and self._settings.threshold is None
        finish = partial(conclude, weigh=self._weigh, calibrate=tuned, decide=decide)
        conclusion = finish(self._pool(search.trials))
        entries = [entry for entry, _ in conclusion.parts]
        rows_unused = not problem.validation.complete and self._recipe.refit is None
        wanted = [entry for entry in entries if entry.refit or rows_unused]
        refits = search.refit(wanted, margin=0.1 + saving_seconds(entries))
        self._executor.close()

        def assemble(conclusion: Conclusion, most_members: int | None) -> Model:
            blend = Blend(
                problem.batch.encoding, conclusion.members(refits, most_members), conclusion.constant
            )
            scored = replace(card, score=conclusion.estimate.value)
            return Model(intake.schema, intake.target, blend, conclusion.readout, scored)

        return self._latency.keep(conclusion, assemble, lambda most: finish(self._pool(search.trials, most)))

    def _record(self, search: Search, conclusion: Conclusion, model: Model) -> Record:
        intake, metric, seconds = self._intake, self._judge.metric, time.time() - self._limits.started
        warnings = (*intake.notes, *model.card.profile.warnings, *_search_warnings(search, conclusion))
        return Record(
            data=intake.table.origin,
            settings=self._terms.settings,
            metric=metric.title,
            higher_is_better=metric.higher_is_better,
            validation=self._terms.validation,
            estimate=conclusion.estimate,
            baseline=conclusion.baseline,
            test=_tested(model, metric, intake.test) if intake.test else None,
            trials=tuple(replace(trial, bag=None) for trial in search.trials),
            reason=search.reason or "no column could be used",
            warnings=(*warnings, *self._latency.warnings),
            seconds=seconds,
            busy_share=search.scheduler.busy_seconds / (seconds * self._executor.slots),
            started=datetime.fromtimestamp(self._limits.started, UTC).isoformat(timespec="seconds"),
            versions=_versions(),
        )


def _shared(intake: Intake, judge: Judge, executor: Executor) -> tuple[Intake, Judge]:
    """Hand the problem to the workers. Of a large table, keep their copy in place of our own."""
    batch = executor.share(judge.problem).batch
    if batch.numbers.nbytes + batch.codes.nbytes < LARGE_BYTES:
        return intake, judge
    numbers, codes, rows = np.asarray(batch.numbers), np.asarray(batch.codes), intake.training.rows
    rows = evolve(rows, numbers=numbers[:, : rows.numbers.shape[1]], codes=codes)
    problem = evolve(judge.problem, batch=evolve(judge.problem.batch, numbers=numbers, codes=codes))
    return evolve(intake, training=evolve(intake.training, rows=rows)), evolve(judge, problem=problem)


def _tested(model: Model, metric: Metric, test: Labelled) -> Estimate:
    predicted = metric.view(model.readout, model.readout(model.blend(test.rows)))
    return metric.estimate(test.truth, predicted, test.weights, test.groups)


def _out_of_fold(intake: Intake, conclusion: Conclusion) -> pd.DataFrame:
    def labelled(values: np.ndarray) -> np.ndarray:
        return intake.target.classes[values] if intake.target.labels else values

    frame = prediction_frame(intake.target, labelled(conclusion.decided), conclusion.read_out)
    frame.insert(0, "truth", labelled(intake.training.truth[conclusion.rows]))
    return frame.set_index(pd.Index(intake.training.positions[conclusion.rows], name="row"))


def _search_warnings(search: Search, conclusion: Conclusion) -> list[str]:
    failed = [trial for trial in search.trials if trial.status == "failed"]
    warnings = (
        [f"{len(failed)} of {len(search.trials)} trials failed. The first: {failed[0].note}"]
        if failed
        else []
    )
    if not conclusion.parts:
        finished = any(trial.status == "ok" for trial in search.trials)
        cause = "no trial keeps max_latency" if finished else "no trial finished"
        cause = cause if search.reason else "no column can be used to predict"
        warnings.append(f"The model predicts a constant, because {cause}.")
    return warnings


def _versions() -> dict[str, str]:
    libraries = ("numpy", "pandas", "lightgbm", "scikit-learn", "jax", "numba")
    return {
        "tabwright": __version__,
        "python": python_version(),
        **{name: version(name) for name in libraries},
    }

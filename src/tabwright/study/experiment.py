"""Running a study: outer folds of the classic search side by side, then the auto recipe on all cores."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from tabwright.api import fit_with
from tabwright.bench.frameworks import find_frameworks
from tabwright.bench.jobs import Constraint, Job
from tabwright.bench.runner import run_jobs
from tabwright.common.machine import usable_cores
from tabwright.data import read_table
from tabwright.errors import SettingsError, TabwrightError
from tabwright.runs.run import claim_folder
from tabwright.settings import Settings
from tabwright.study.analysis import Results
from tabwright.study.design import METRIC, OUTER_FOLDS, Design
from tabwright.study.nested import Guess, Measured, OuterFold
from tabwright.study.report import FILES, write_report
from tabwright.workers.executors import LocalExecutor, TaskError

AUTO_FILE = "auto.csv"  # in the benchmark's format


def run_study(design: Design, out: str | os.PathLike[str], *, overwrite: bool = False) -> Results:
    """Run the study, and write its tables and its page into the folder `out`."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    frames = {task.name: task.load() for task in design.tasks}
    folder, cores = _claimed(Path(out).expanduser(), overwrite), usable_cores(design.cores)
    measured, count = [], len(frames) * OUTER_FOLDS
    for found in _side_by_side(_outer_folds(design, frames), min(cores, count)):
        measured.append(found)
        outcome = f"{METRIC} {found.guesses['classic_best'].f1_macro:.4f} in {found.seconds:.1f} s"
        console.print(f"{len(measured)}/{count} classic on {found.task}, fold {found.fold}: {outcome}")
    (folder / AUTO_FILE).unlink(missing_ok=True)
    auto = _auto_scores(design, Constraint(design.auto_seconds, cores), folder) if design.auto_seconds else []
    results = Results.of(design, frames, measured, auto)
    write_report(results, folder)
    return results


def _claimed(folder: Path, overwrite: bool) -> Path:
    if not overwrite and (found := [name for name in (*FILES, AUTO_FILE) if (folder / name).exists()]):
        raise SettingsError(f"{folder} already holds {found[0]}. Choose another folder, or ask to overwrite.")
    return claim_folder(folder, overwrite=True)


def _outer_folds(design: Design, frames: dict[str, pd.DataFrame]) -> Iterator[OuterFold]:
    """The largest table first, so that no core is left alone with a long search at the end."""
    search = {"recipe": "classic", "blend": "vote", "trials": design.trials, "learners": design.learners}
    for task in sorted(design.tasks, key=lambda task: -frames[task.name].size):
        for fold in range(OUTER_FOLDS):
            train, test = task.split(frames[task.name], task.target, task.type, fold)
            settings = Settings.of(design.settings(fold, **search))
            yield OuterFold(task.name, fold, train, test, task.target, settings, design.budgets)


def _side_by_side(folds: Iterator[OuterFold], cores: int) -> Iterator[Measured]:
    """Workers start once for the whole study."""
    with closing(LocalExecutor(cores)) as executor:
        executor.share(None)
        running: set[Future] = set()
        while True:
            while len(running) < cores and (fold := next(folds, None)):
                running.add(executor.submit(fold))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from map(_measured, done)


def _measured(future: Future) -> Measured:
    try:
        found = future.result()
    except TaskError as error:
        raise TabwrightError(f"A search of the study failed: {error}.") from error
    if isinstance(found, TabwrightError):
        raise found
    return found


def _auto_scores(design: Design, constraint: Constraint, folder: Path) -> list[dict[str, Any]]:
    """These runs are timed, so the benchmark's runner takes them one at a time."""
    scores = []

    def execute(job: Job) -> dict[str, Any]:
        guess, seconds = _auto_guess(design, job)
        own = guess.scores()
        scores.append({"task": job.task.name, "fold": job.fold, "method": "auto"} | own)
        measures = {
            "result": own[METRIC],
            "acc": own["accuracy"],
            "auc": own["auc"],
            "training_duration": seconds,
        }
        return job.key._asdict() | measures | {"type": job.task.type, "metric": METRIC, "duration": seconds}

    (tabwright,) = find_frameworks("Tabwright")
    jobs = [
        Job(tabwright, task, fold, constraint, True) for task in design.tasks for fold in range(OUTER_FOLDS)
    ]
    run_jobs(jobs, folder / AUTO_FILE, execute)
    return scores


def _auto_guess(design: Design, job: Job) -> tuple[Guess, float]:
    task, (seconds, cores) = job.task, job.constraint
    train, test = task.split(task.load(), task.target, task.type, job.fold)
    settings = Settings.of(design.settings(job.fold, time_budget=seconds, cores=cores, report=False))
    run = fit_with(train, task.target, settings, time.time())
    if "interrupted" in run.record.reason:  # a run takes Ctrl-C as a request for its model so far
        raise KeyboardInterrupt
    outputs = run.model.blend(run.model.schema.read(read_table(test, settings.read_options())))
    return Guess.of(test[task.target].to_numpy(), run.model, outputs), run.record.seconds

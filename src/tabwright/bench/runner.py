"""Work through a list of jobs, one at a time, recording each as it ends."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from tabwright.bench.environments import InstallError, interpreter
from tabwright.bench.jobs import Job
from tabwright.bench.results import record, recorded_jobs

Redo = Literal["none", "failed", "all"]


def run_jobs(
    jobs: Sequence[Job],
    results: Path,
    execute: Callable[[Job], dict[str, Any]],
    *,
    redo: Redo = "none",
    console: Console | None = None,
) -> None:
    """Run the jobs that `results` lacks. A framework that will not install is raised after the others ran."""
    console = console or Console(stderr=True)
    pending = pending_jobs(jobs, results, redo)
    console.print(f"{len(pending)} jobs to run, {len(jobs) - len(pending)} already recorded.")
    results.parent.mkdir(parents=True, exist_ok=True)
    with console.status("Checking the tables"):
        for task in {job.task.name: job.task for job in pending}.values():
            task.load()
    refusals = _install(pending, console)
    _work_through(
        [job for job in pending if job.framework.adapter not in refusals], results, execute, console
    )
    if refusals:
        raise InstallError("\n\n".join(refusals.values()))


def pending_jobs(jobs: Sequence[Job], results: Path, redo: Redo) -> list[Job]:
    done = {key for key, scored in recorded_jobs(results).items() if redo == "none" or scored}
    return [job for job in jobs if redo == "all" or job.key not in done]


def seconds_left(waiting: Sequence[Job], spent: dict[tuple[str, str], list[float]]) -> float:
    """Each job should take what its framework has so far under that constraint; at first, its budget."""
    known = (spent.get((job.label, str(job.constraint)), [job.constraint.seconds]) for job in waiting)
    return sum(sum(seconds) / len(seconds) for seconds in known)


def _install(jobs: Sequence[Job], console: Console) -> dict[Path, str]:
    refusals = {}
    for adapter, framework in {job.framework.adapter: job.framework for job in jobs}.items():
        try:
            with console.status(f"Installing {escape(framework.name)}"):
                interpreter(framework)
        except InstallError as error:
            refusals[adapter] = str(error)
            console.print(f"Skipping {framework.name}, which would not install.", markup=False)
    return refusals


def _work_through(
    jobs: Sequence[Job], results: Path, execute: Callable[[Job], dict[str, Any]], console: Console
) -> None:
    spent: dict[tuple[str, str], list[float]] = {}
    columns = (
        SpinnerColumn(),
        BarColumn(20),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, refresh_per_second=1) as progress:
        bar = progress.add_task("", total=len(jobs))
        for done, job in enumerate(jobs):
            name = f"{job.label} on {job.task.name}, fold {job.fold}, {job.constraint}"
            progress.update(bar, completed=done, description=f"{name}; {_time_left(jobs[done:], spent)}")
            row = execute(job)
            record(results, row)
            spent.setdefault((job.label, str(job.constraint)), []).append(row["duration"])
            line = f"{done + 1}/{len(jobs)} {name}: {_summary(row)}; {_time_left(jobs[done + 1 :], spent)}"
            console.print(line, markup=False, highlight=False, soft_wrap=True)


def _time_left(waiting: Sequence[Job], spent: dict[tuple[str, str], list[float]]) -> str:
    return f"{timedelta(seconds=round(seconds_left(waiting, spent)))} left"


def _summary(row: dict[str, Any]) -> str:
    if "result" not in row:
        return f"failed ({row['info']})"
    return (
        f"{row['metric'].removeprefix('neg_')} {abs(row['result']):.5g} in {row['training_duration']:.1f} s"
    )

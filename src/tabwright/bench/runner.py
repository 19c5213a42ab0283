"""Work through a list of jobs, recording each as it ends."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from tabwright.bench.environments import InstallError, interpreter
from tabwright.bench.jobs import Job
from tabwright.bench.remote import Spread
from tabwright.bench.results import record, recorded_jobs

Redo = Literal["none", "failed", "all"]


def run_jobs(
    jobs: Sequence[Job],
    results: Path,
    execute: Callable[[Job], dict[str, Any]] | Spread,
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
    if isinstance(execute, Spread):  # whose workers install what they need
        _work_through(pending, results, execute(pending), console, execute.executor.slots)
        return
    refusals = _install(pending, console)
    ready = [job for job in pending if job.framework.adapter not in refusals]
    _work_through(ready, results, ((job, execute(job)) for job in ready), console, 1)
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
    jobs: Sequence[Job],
    results: Path,
    rows: Iterator[tuple[Job, dict[str, Any]]],
    console: Console,
    slots: int,
) -> None:
    spent: dict[tuple[str, str], list[float]] = {}
    columns = (
        SpinnerColumn(),
        BarColumn(20),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, refresh_per_second=1) as progress:
        bar, waiting = progress.add_task("", total=len(jobs)), list(jobs)

        def time_left() -> str:
            return f"{timedelta(seconds=round(seconds_left(waiting, spent) / slots))} left"

        def show_next() -> None:
            if waiting:
                progress.update(bar, description=f"{_name(waiting[0])}; {time_left()}")

        show_next()
        for done, (job, row) in enumerate(rows, 1):
            waiting.remove(job)
            record(results, row)
            spent.setdefault((job.label, str(job.constraint)), []).append(row["duration"])
            line = f"{done}/{len(jobs)} {_name(job)}: {_summary(row)}; {time_left()}"
            console.print(line, markup=False, highlight=False, soft_wrap=True)
            progress.advance(bar)
            show_next()


def _name(job: Job) -> str:
    return f"{job.label} on {job.task.name}, fold {job.fold}, {job.constraint}"


def _summary(row: dict[str, Any]) -> str:
    if "result" not in row:
        return f"failed ({row['info']})"
    return (
        f"{row['metric'].removeprefix('neg_')} {abs(row['result']):.5g} in {row['training_duration']:.1f} s"
    )

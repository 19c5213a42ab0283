"""`tabwright bench run` and `tabwright bench report`."""

import json
import signal
from contextlib import nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tabwright.errors import SettingsError
lazy from tabwright.bench.execute import execute
lazy from tabwright.bench.frameworks import find_frameworks
lazy from tabwright.bench.jobs import plan_jobs, usable_constraint
lazy from tabwright.bench.remote import spread_over
lazy from tabwright.bench.report import write_report
lazy from tabwright.bench.runner import run_jobs
lazy from tabwright.bench.scoreboard import read_scoreboard
lazy from tabwright.bench.suites import find_tasks

app = typer.Typer(help="Compare AutoML frameworks on your own tables.", no_args_is_help=True)


class Stopping(StrEnum):
    default = "default"
    on = "on"
    off = "off"
    both = "both"


class Redo(StrEnum):
    none = "none"
    failed = "failed"
    all = "all"


_SWITCHES: dict[str, list[bool | None]] = {
    "default": [None],
    "on": [True],
    "off": [False],
    "both": [False, True],
}


@app.command()
def run(
    source: Annotated[
        str, Argument(help="A manifest of files, 'builtin', openml/t/TASK or openml/s/SUITE.")
    ] = "builtin",
    frameworks: Annotated[
        str, Option("--frameworks", "-f", help="Names or adapter files, separated by commas.")
    ] = "Tabwright,RandomForest,constantpredictor",
    tasks: Annotated[str, Option("--tasks", "-t", help="Only these tasks, separated by commas.")] = "",
    time: Annotated[str, Option(help="Time budgets in seconds, separated by commas.")] = "60",
    folds: Annotated[int, Option(min=1, help="Folds of each task.")] = 1,
    cores: Annotated[int | None, Option(min=1, help="Cores for each job.", show_default="all")] = None,
    early_stopping: Annotated[Stopping, Option(help="For frameworks with the switch.")] = Stopping.default,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="An extra setting for the frameworks.")
    ] = None,
    out: Annotated[Path, Option(dir_okay=False, help="The results file to continue.")] = Path("results.csv"),
    work: Annotated[
        Path | None,
        Option(file_okay=False, help="Folder for logs and predictions.", show_default="beside --out"),
    ] = None,
    redo: Annotated[Redo, Option(help="Which recorded jobs to run again.")] = Redo.none,
    cluster: Annotated[str | None, Option(help="Run the jobs on the Dask scheduler at this address.")] = None,
) -> None:
    """Run frameworks x tasks x folds x budgets. The same command resumes an interrupted run."""
    jobs = plan_jobs(
        [framework for name in _listed(frameworks) for framework in find_frameworks(name)],
        find_tasks(source, _listed(tasks)),
        [usable_constraint(seconds, cores, remote=bool(cluster)) for seconds in _listed(time)],
        folds=folds,
        stopping=_SWITCHES[early_stopping],
        settings=dict(map(_setting, settings or [])),
    )
    if not jobs:
        raise SettingsError("There is nothing to run: --frameworks and --time each need a value.")
    # A job has its own session, so only an orderly exit of the runner ends it.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    work = work or out.with_name(f"{out.stem}-jobs")
    with spread_over(cluster, work) if cluster else nullcontext(partial(execute, work=work)) as run_job:
        run_jobs(jobs, out, run_job, redo=redo.value)


@app.command()
def report(
    results: Annotated[list[Path], Argument(help="Results files: ours or the AutoML Benchmark's.")],
    out: Annotated[Path, Option(file_okay=False, help="Folder for report.html and the tables.")],
    exclude: Annotated[
        list[str] | None, Option(help="Frameworks to leave out; repeat, or use commas.")
    ] = None,
    metadata: Annotated[
        Path | None,
        Option(
            help="OpenML's sizes of the tasks, for AMLB's results.",
            show_default="task_metadata.csv beside them",
        ),
    ] = None,
    all_tasks: Annotated[
        bool, Option("--all-tasks", help="Count a task that a framework never ran as a failure.")
    ] = False,
) -> None:
    """Rank and compare the frameworks: one HTML page, and its tables as CSV."""
    board = read_scoreboard(results, _listed(",".join(exclude or [])), metadata, all_tasks)
    typer.echo(write_report(board, out, sources=[path.name for path in results]))


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _setting(text: str) -> tuple[str, Any]:
    """The value is JSON where it parses as JSON, and text otherwise."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise SettingsError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value

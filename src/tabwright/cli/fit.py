"""`tabwright fit`."""

import itertools
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from tabwright.cli.flags import DATA_HELP, with_flags
from tabwright.cli.job_file import read_job
from tabwright.errors import SettingsError
from tabwright.settings import (
    ColumnSettings,
    GateSettings,
    OutputSettings,
    ReadSettings,
    ReportSettings,
    SearchSettings,
    TrackSettings,
    ValidationSettings,
)
lazy from tabwright.api import completed, fit_with
lazy from tabwright.runs.summary import print_summary

GATE_FAILED = 3  # the exit status; 1 is for an error, and 2 for a wrong flag


@with_flags(
    OutputSettings,
    SearchSettings,
    ColumnSettings,
    ValidationSettings,
    ReportSettings,
    ReadSettings,
    GateSettings,
    TrackSettings,
    verbose=True,
)
def fit(
    data: Annotated[str | None, typer.Argument(metavar="DATA", help=DATA_HELP)] = None,
    target: Annotated[str | None, typer.Option(help="The column to predict.")] = None,
    config: Annotated[
        str | None, typer.Option(help="A TOML file of data, target and settings. Flags come first.")
    ] = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Find the best model that the time allows, and save it with its score and leaderboard."""
    started = time.time() - time.process_time()  # the process has done nothing but import so far
    job = read_job(config) if config else {}
    data, target = _first(data, job.pop("data", None)), _first(target, job.pop("target", None))
    if data is None:
        raise SettingsError("Name the table to learn from, or a job with --config.")
    given = {"verbose": True} | job | settings
    target, checked = completed(target, given if given.get("resume") else {"out": _new_folder(data)} | given)
    run = fit_with(data, target, checked, started)
    if checked.verbose:
        print_summary(run)
    if not run.passed:
        typer.echo(run.gate_failure, err=True)
        raise typer.Exit(GATE_FAILED)


def _first(flag: str | None, in_file: str | None) -> str | None:
    return in_file if flag is None else flag


def _new_folder(data: str) -> str:
    stem = Path(data.replace("openml:", "openml-")).name.split(".")[0].strip("-") or "run"
    names = itertools.chain([stem], (f"{stem}-{count}" for count in itertools.count(2)))
    return next(str(path) for name in names if not any((path := Path("runs", name)).glob("*")))

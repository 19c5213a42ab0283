"""`tabwright fit`."""

import itertools
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from tabwright.cli.flags import Data, with_flags
from tabwright.settings import (
    ColumnSettings,
    OutputSettings,
    ReadSettings,
    ReportSettings,
    SearchSettings,
    Settings,
    ValidationSettings,
)


@with_flags(
    OutputSettings,
    SearchSettings,
    ColumnSettings,
    ValidationSettings,
    ReportSettings,
    ReadSettings,
    verbose=True,
)
def fit(
    data: Data,
    target: Annotated[str, typer.Option(help="The column to predict.")],
    *,
    settings: dict[str, Any],
) -> None:
    """Find the best model that the time allows, and save it with its score and leaderboard."""
    started = time.time() - time.process_time()  # the process has done nothing but import so far
    from tabwright.api import fit_with

    checked = Settings.of(settings if settings.get("resume") else {"out": _new_folder(data)} | settings)
    run = fit_with(data, target, checked, started)
    if checked.verbose:
        from tabwright.summary import print_summary

        print_summary(run)


def _new_folder(data: str) -> str:
    stem = Path(data).name.split(".")[0].strip("-") or "run"
    names = itertools.chain([stem], (f"{stem}-{count}" for count in itertools.count(2)))
    return next(str(path) for name in names if not any((path := Path("runs", name)).glob("*")))

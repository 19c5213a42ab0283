"""`tabwright study`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tabwright.cli.flags import with_flags
from tabwright.errors import SettingsError
from tabwright.settings import ColumnSettings, ReadSettings
lazy from tabwright.cli.tables import print_table
lazy from tabwright.study.design import Design, own_task, standard_tasks
lazy from tabwright.study.experiment import run_study
lazy from tabwright.study.report import PAGE_FILE, readable


@with_flags(ColumnSettings, ReadSettings)
def study(
    data: Annotated[
        str | None, Argument(metavar="[DATA]", help="Your own table.", show_default="four standard tables")
    ] = None,
    *,
    out: Annotated[
        Path, Option(file_okay=False, help="Folder for report.html, scores.csv and the other tables.")
    ],
    target: Annotated[str | None, Option(help="The column of DATA to predict.")] = None,
    tasks: Annotated[str, Option(help="Only these of the standard tables, separated by commas.")] = "",
    trials: Annotated[int, Option(help="Pipelines in each search.")] = 24,
    learners: Annotated[list[str] | None, Option(help="Search only these. Repeat the flag for more.")] = None,
    auto: Annotated[bool, Option(help="Also run the auto recipe on every fold.")] = True,
    time: Annotated[float, Option(help="Seconds for each run of the auto recipe.")] = 10,
    cores: Annotated[int | None, Option(help="Cores to use.", show_default="all")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier study in that folder.")
    ] = False,
    settings: dict[str, Any],
) -> None:
    """Test by nested cross-validation whether searching beats untuned default models."""
    if (data is None) != (target is None):
        raise SettingsError("To study your own table, give both DATA and --target.")
    if data is not None and tasks:
        raise SettingsError("--tasks chooses among the standard tables, so it cannot go with DATA.")
    if data is None:
        chosen = standard_tasks(tasks.replace(",", " ").split())
    else:
        task, settings = own_task(data, target, settings)
        chosen = [task]
    design = Design(chosen, trials, learners, time if auto else None, cores, settings)
    results = run_study(design, out, overwrite=overwrite)
    typer.echo("Held-out macro-F1:")
    print_table(results.summary().T.assign(mean=results.summary().mean()).map("{:.3f}".format).reset_index())
    typer.echo()
    print_table(readable(results.comparisons()))
    typer.echo(f"\n{out / PAGE_FILE}")

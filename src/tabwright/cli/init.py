"""`tabwright init`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tabwright.cli.flags import Data, with_flags
from tabwright.settings import ColumnSettings, ReadSettings
lazy from tabwright.scaffold import write_pipeline


@with_flags(ColumnSettings, ReadSettings)
def init(
    data: Data,
    target: Annotated[str, typer.Option(help="The column to predict.")],
    time: Annotated[
        float | None, typer.Option(help="The job's time budget in seconds.", show_default="60")
    ] = None,
    floor: Annotated[float | None, typer.Option(help="The worst score that passes the gate.")] = None,
    folder: Annotated[Path, typer.Option(file_okay=False, help="The root of your repository.")] = Path(),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")] = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Write job.toml, and the files that run it on every push with Jenkins or GitHub Actions."""
    given = {name: value for name, value in (("time_budget", time), ("floor", floor)) if value is not None}
    for name in write_pipeline(folder, data, target, given | settings, overwrite):
        print(f"Wrote {folder / name}")
    print("\nTry the job:    tabwright fit --config", folder / "job.toml")
    print("GitHub Actions: commit these files and push.")
    print(
        "Jenkins:        copy ci/.env.example to ci/.env, fill it in, and run `docker compose up -d` in ci/."
    )
    if floor is None:
        print("The gate passes every model until job.toml names a floor or a champion.")

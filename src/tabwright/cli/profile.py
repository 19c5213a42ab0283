"""`tabwright profile`."""

from typing import Annotated, Any

import typer

from tabwright.cli.flags import Data, with_flags
from tabwright.settings import ColumnSettings, ReadSettings, Settings
lazy from tabwright import data as tables
lazy from tabwright.cli.tables import print_table


@with_flags(ColumnSettings, ReadSettings)
def profile(
    data: Data,
    target: Annotated[str | None, typer.Option(help="The column to predict, to look for leaks.")] = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Show how each column is read and why, with missing values, duplicates and suspected leaks."""
    checked = Settings.of(settings)
    table = tables.read_table(data, checked.read_options())
    described, y, keep = (
        (None, None, None) if target is None else tables.read_target(table, target, checked.task)
    )
    exclude = [described.name] if described else []
    schema = tables.infer_schema(
        table, exclude=exclude, ignore=checked.ignore or (), types=checked.types or {}
    )
    rows = schema.read(table)
    found = tables.profile(table, schema, rows if keep is None else rows.take(keep), described, y)
    frame = found.frame()
    frame["missing"] = frame["missing"].map("{:.1%}".format, na_action="ignore")
    frame["leak"] = frame["leak"].map({True: "suspected", False: ""})
    print_table(frame if found.leaks else frame.drop(columns="leak"))
    print(f"{len(table):,} rows; {found.duplicate_rows:,} of {found.duplicates_checked:,} are repeats.")
    if described:
        missing = f" {len(table) - found.rows:,} rows have no target." if found.rows < len(table) else ""
        print(f"The task for {described.name!r} is {described.task}: {described.reason}.{missing}")
    for warning in (*rows.notes, *found.warnings):
        print(f"Warning: {warning}")

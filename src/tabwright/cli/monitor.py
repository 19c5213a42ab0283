"""What `--track` adds to `tabwright evaluate`."""

import pandas as pd

from tabwright.cli.tables import print_table
from tabwright.data import Table
from tabwright.model.model import Model
from tabwright.monitoring import drift, log_batch
from tabwright.settings import TrackSettings

SHOWN = 10  # columns, the most moved


def show_and_log(model: Model, table: Table, scores: pd.DataFrame | None, settings: TrackSettings) -> None:
    moved = drift(model, table)
    shown = moved.head(SHOWN).round(3).assign(drifted=moved["drifted"].map({True: "yes", False: ""}))
    print(f"There are no values of {model.target.name!r}, so there is no score.\n" if scores is None else "")
    print_table(shown.rename(columns=lambda name: name.replace("_", " ")).reset_index())
    print(
        f"{moved['drifted'].sum()} of {len(moved)} columns have drifted from the training rows.", flush=True
    )
    print(f"Tracked as {log_batch(model, table, scores, moved, settings)}")

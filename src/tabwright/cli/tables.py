"""Data frames on the terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table


def print_table(frame: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.dtypes.items():
        table.add_column(str(name), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(
            *(
                "" if pd.isna(cell) else f"{cell:,.5g}" if isinstance(cell, float) else str(cell)
                for cell in row
            )
        )
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)

"""`tabwright predict` and `tabwright evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tabwright.cli.flags import Data, ModelPath, with_flags
from tabwright.errors import SettingsError
from tabwright.settings import ReadSettings

if TYPE_CHECKING:
    import pandas as pd

    from tabwright.data import Table
    from tabwright.model.model import Model

Threshold = Annotated[float | None, typer.Option(help="Predict the positive class from this probability up.")]


@with_flags(ReadSettings)
def predict(
    model: ModelPath,
    data: Data,
    out: Annotated[
        str | None, typer.Option(help="A CSV or Parquet file. By default, standard output.")
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(help="A column to copy beside the predictions.")] = None,
    interval: Annotated[
        float | None, typer.Option(help="Add bounds with this coverage, such as 0.9.")
    ] = None,
    threshold: Threshold = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Write a prediction for each row, and for classes their probabilities."""
    from tabwright.data import stream_tables, write_tables

    if out and Path(out).resolve() in (Path(data).resolve(), Path(model).resolve()):
        raise SettingsError(f"--out {out} would replace an input. Choose another file.")
    loaded = _load(model, threshold)

    def predicted(table: "Table") -> "pd.DataFrame":
        frame = loaded.predict_frame(table, interval)
        for position, (name, column) in enumerate(table.select(keep or ()).items()):
            frame.insert(position, f"{name}_kept" if name in frame else name, column.array)
        return frame

    write_tables(map(predicted, stream_tables(data, ReadSettings(**settings).read_options())), out)


@with_flags(ReadSettings)
def evaluate(
    model: ModelPath,
    data: Data,
    metric: Annotated[list[str] | None, typer.Option(help="A metric, in place of the usual ones.")] = None,
    weight: Annotated[str | None, typer.Option(help="A column of row weights.")] = None,
    threshold: Threshold = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Score a model on a labelled table, beside a constant prediction."""
    from tabwright import evaluation
    from tabwright.cli.tables import print_table
    from tabwright.data import read_table

    loaded, table = _load(model, threshold), read_table(data, ReadSettings(**settings).read_options())
    scores = evaluation.evaluate(loaded, table, metric or (), weight=weight)
    print_table(scores.reset_index())
    print(f"{len(table):,} rows. Low to high is the 95% interval; the baseline is a constant prediction.")


def _load(path: str, threshold: float | None) -> "Model":
    from tabwright.model.model import load

    return load(path) if threshold is None else load(path).with_threshold(threshold)

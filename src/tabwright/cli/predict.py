"""`tabwright predict`, `explain` and `evaluate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import pandas as pd

from tabwright.cli.flags import Data, ModelPath, with_flags
from tabwright.errors import SettingsError
from tabwright.settings import ReadSettings, TrackSettings
lazy from tabwright.cli.monitor import show_and_log
lazy from tabwright.cli.tables import print_table
lazy from tabwright.data import Table, read_table, stream_tables, write_tables
lazy from tabwright.evaluation import Evaluation
lazy from tabwright.model.model import Model, load
lazy from tabwright.monitoring import has_labels

Out = Annotated[str | None, typer.Option(help="A CSV or Parquet file. By default, standard output.")]
Keep = Annotated[list[str] | None, typer.Option(help="A column to copy beside the results.")]
Threshold = Annotated[float | None, typer.Option(help="Predict the positive class from this probability up.")]


@with_flags(ReadSettings)
def predict(
    model: ModelPath,
    data: Data,
    out: Out = None,
    keep: Keep = None,
    interval: Annotated[
        float | None, typer.Option(help="Add bounds with this coverage, such as 0.9.")
    ] = None,
    threshold: Threshold = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Write a prediction for each row, and for classes their probabilities."""
    _spare_inputs(out, data, model)
    loaded = _load(model, threshold)
    _write_for_each_row(lambda table: loaded.predict_frame(table, interval), data, settings, keep, out)


@with_flags(ReadSettings)
def explain(
    model: ModelPath,
    data: Data,
    out: Out = None,
    keep: Keep = None,
    label: Annotated[
        str | None,
        typer.Option("--class", help="The class to explain. By default the positive or predicted one."),
    ] = None,
    background: Annotated[
        str | None, typer.Option(help="A table to compare with, in place of typical rows.")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(help="Background rows to use: more are slower and more exact.")
    ] = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Write what each column contributes to each row's prediction. With the base, they add up to it."""
    _spare_inputs(out, data, model, background)
    loaded = _load(model, None)
    rows = None if background is None else read_table(background, ReadSettings(**settings).read_options())
    _write_for_each_row(
        lambda table: loaded.explain(table, label, background=rows, samples=samples),
        data,
        settings,
        keep,
        out,
    )


@with_flags(ReadSettings, TrackSettings)
def evaluate(
    model: ModelPath,
    data: Data,
    out: Annotated[
        str | None, typer.Option(help="Also write a report on this table, as one HTML page.")
    ] = None,
    metric: Annotated[list[str] | None, typer.Option(help="A metric, in place of the usual ones.")] = None,
    subgroup: Annotated[list[str] | None, typer.Option(help="A column whose subgroups are scored.")] = None,
    weight: Annotated[str | None, typer.Option(help="A column of row weights.")] = None,
    threshold: Threshold = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Score a model on a labelled table, beside a constant prediction."""
    _spare_inputs(out, data, model)
    if out and Path(out).suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"--out {out} should end in .html: the report is a web page.")
    tracking = TrackSettings(track=settings.pop("track", None), experiment=settings.pop("experiment", None))
    loaded, table = _load(model, threshold), read_table(data, ReadSettings(**settings).read_options())
    if tracking.track and not (out or has_labels(loaded, table)):
        show_and_log(loaded, table, None, tracking)
        return
    evaluation = Evaluation(loaded, table, metric or (), weight)
    scores, report = evaluation.scores, evaluation.report(subgroup or ()) if out or subgroup else None
    print_table(scores.reset_index())
    print(
        f"{len(evaluation):,} rows. Low to high is the 95% interval; the baseline is a constant prediction."
    )
    if report and subgroup:
        print()
        print_table(report.subgroups.dropna(axis=1, how="all").rename(columns={"score": scores.index[0]}))
    if report and out:
        report.save(out)
    print(f"The report is {out}" if out else "For errors, curves and importances, add --out evaluation.html")
    if tracking.track:
        show_and_log(loaded, table, scores, tracking)


def _spare_inputs(out: str | None, *inputs: str | None) -> None:
    if out and Path(out).resolve() in [Path(path).resolve() for path in inputs if path]:
        raise SettingsError(f"--out {out} would replace an input. Choose another file.")


def _load(path: str, threshold: float | None) -> Model:
    return load(path) if threshold is None else load(path).with_threshold(threshold)


def _write_for_each_row(
    results: Callable[[Table], pd.DataFrame],
    data: str,
    settings: dict[str, Any],
    keep: list[str] | None,
    out: str | None,
) -> None:
    def with_kept(table: Table) -> pd.DataFrame:
        frame = results(table)
        for position, (name, column) in enumerate(table.select(keep or ()).items()):
            frame.insert(position, f"{name}_kept" if name in frame else name, column.array)
        return frame

    write_tables(map(with_kept, stream_tables(data, ReadSettings(**settings).read_options())), out)

"""Watching a model in use: each batch's score and drift, as one step of a run in MLflow."""

from typing import Any

import pandas as pd

from tabwright.data import Table, read_table
from tabwright.data.drift import drift as drift_of_rows
from tabwright.data.labels import is_gap
from tabwright.errors import DataError, TabwrightError
from tabwright.evaluation import evaluate
from tabwright.model.model import Model
from tabwright.search.metrics import Estimate
from tabwright.settings import TrackSettings
from tabwright.tracking.messages import Batch, Entry
from tabwright.tracking.post import Post
from tabwright.tracking.tracker import defined, model_name, score_metrics


def drift(model: Model, data: Any) -> pd.DataFrame:
    """For each column, its `drift` since training, its `missing` share, and whether it has `drifted`."""
    table = read_table(data)
    if not len(table):
        raise DataError(f"{table.origin} has no rows.")
    return drift_of_rows(model.card.profile, model.schema, model.schema.read(table))


def monitor(model: Model, data: Any, *, track: Any = True, experiment: str | None = None) -> str:
    """Log the batch's drift and, if it has labels, the model's scores. Returns where to see them."""
    table = read_table(data)
    scores = evaluate(model, table) if has_labels(model, table) else None
    return log_batch(
        model, table, scores, drift(model, table), TrackSettings(track=track, experiment=experiment)
    )


def has_labels(model: Model, table: Table) -> bool:
    """A batch whose outcomes are not yet known lacks the column, or has it empty."""
    if table.match(model.target.name) is None:
        return False
    values = table.select([model.target.name]).iloc[:, 0]
    return not all(is_gap(str(value)) for value in values.dropna().unique())


def log_batch(
    model: Model, table: Table, scores: pd.DataFrame | None, moved: pd.DataFrame, settings: TrackSettings
) -> str:
    """`score` is always the model's own metric, so that the steps of its curve can be compared."""
    metrics = {
        "rows": len(table),
        "drifted_columns": moved["drifted"].sum(),
        "largest_drift": moved["drift"].max(),
    }
    metrics |= {f"drift/{name}": value for name, value in moved["drift"].items()}
    if scores is not None:
        metrics |= {f"scores/{name}": value for name, value in scores["score"].items()}
        if model.card.metric in scores.index:
            own = scores.loc[[model.card.metric]].iloc[0]
            metrics |= score_metrics(Estimate(own["score"], own["low"], own["high"]))
            metrics["score_in_training"] = model.card.score
    entry = Entry({"metric": model.card.metric, "target": model.target.name}, {}, defined(metrics))
    post, name = Post(settings), model_name(model)
    post.send(Batch(f"monitor {model.target.name[:150]} {name}", name, table.origin, entry))
    receipt = post.close()
    if receipt.problem:
        raise TabwrightError(f"The batch was not logged at {post.address}: {receipt.problem}.")
    return receipt.link

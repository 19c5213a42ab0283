"""Partial dependence: the mean prediction when every row is given the same value of a column."""

import numpy as np

from tabwright.data import Column
from tabwright.insight.findings import Dependence, Importances
from tabwright.insight.probe import Probe
from tabwright.insight.scored import by_weight
from tabwright.insight.subgroups import MISSING
from tabwright.model.hybrids import column_values
from tabwright.model.readout import Classes

NANOSECONDS = 0.2e9  # modelled
MOST_COLUMNS = 6
POINTS, LEVELS = 17, 8
FEWEST_ROWS, MOST_ROWS = 10, 500
MOST_CLASSES = 6


def dependence(probe: Probe, ranked: Importances) -> list[Dependence]:
    """For the most important columns that are not text."""
    places = {column.name: place for place, column in enumerate(probe.columns) if column.kind != "text"}
    helpful = [name for name, value in zip(ranked.columns, ranked.values, strict=True) if value > 0]
    affordable = int(NANOSECONDS / probe.nanoseconds / POINTS)  # rows, summed over the columns
    chosen = [places[name] for name in helpful if name in places][
        : min(MOST_COLUMNS, affordable // FEWEST_ROWS)
    ]
    if not chosen:
        return []
    by_truth = np.argsort(probe.truth, kind="stable")  # so that even a few rows span the target
    own = by_truth[by_weight(probe.weights[by_truth], min(affordable // len(chosen), MOST_ROWS, len(probe)))]
    values, means = column_values(probe.rows), []
    grids = [_donors(probe.columns[place], values[place], probe.weights) for place in chosen]
    for place, donors in zip(chosen, grids, strict=True):
        swapped = np.full(len(donors) * len(own), place)
        read_out = probe.predict_swapping(np.tile(own, len(donors)), donors.repeat(len(own)), swapped)
        means.append(
            read_out.reshape(len(donors), len(own), read_out.size // max(len(swapped), 1)).mean(axis=1)
        )
    outputs = _outputs(probe, means)
    return [
        Dependence(
            probe.columns[place].name,
            probe.columns[place].kind,
            _named(probe.columns[place], values[place, donors]),
            {name: mean[:, output].tolist() for name, output in outputs.items()},
        )
        for place, donors, mean in zip(chosen, grids, means, strict=True)
    ]


def _donors(column: Column, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row for each of the commonest levels, for each of few values, or for each of some quantiles."""
    distinct, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    totals = np.bincount(places, weights)
    if column.kind == "category":
        return firsts[np.argsort(-totals, kind="stable")[:LEVELS]]
    present = np.flatnonzero(~np.isnan(distinct))
    if len(present) > POINTS:
        present = np.unique(by_weight(totals[present], POINTS))
    return firsts[present] if len(present) else firsts


def _named(column: Column, values: np.ndarray) -> list[float | str]:
    if column.kind == "category":
        return [(*column.levels, MISSING, "(unseen)")[int(code)] for code in values]
    return [float(f"{value:.7g}") for value in values] if column.kind == "number" else values.tolist()


def _outputs(probe: Probe, means: list[np.ndarray]) -> dict[str, int]:
    """The target's value, the positive class, or the classes that these columns move most."""
    target, readout = probe.model.target, probe.model.readout
    if not isinstance(readout, Classes):
        return {target.name: 0}
    movement = np.sum([np.ptp(mean, axis=0) for mean in means], axis=0)
    codes = [readout.positive] if target.task == "binary" else sorted(np.argsort(-movement)[:MOST_CLASSES])
    return {target.labels[code]: code for code in codes}

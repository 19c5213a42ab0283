"""Scores for the subgroups of a column, whether or not the model reads that column."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tabwright.data import Table, infer_schema
from tabwright.data.labels import is_gap, spell
from tabwright.insight.findings import Subgroup
from tabwright.insight.scored import Scored
from tabwright.model.hybrids import column_values
from tabwright.search.metrics import Metric

MOST_SUBGROUPS = 12
MISSING = "(missing)"


@dataclass(frozen=True)
class Division:
    column: str
    labels: list[str]
    places: np.ndarray  # each row's, among the labels

    @classmethod
    def of(cls, table: Table, name: object) -> Division:
        """By quarters of numbers and dates that have many values, and otherwise by value."""
        name = table.find(name)
        schema = infer_schema(table, exclude=[other for other in table.names if other != name])
        kind = schema.columns[0].kind
        if kind not in ("number", "date"):
            return cls(name, *_levels(table, name, None))
        (values,) = column_values(schema.read(table))
        few = len(np.unique(values)) <= MOST_SUBGROUPS
        return cls(name, *(_levels(table, name, values) if few else _quarters(values, kind == "date")))

    def score(self, scored: Scored, metric: Metric, positive: int) -> list[Subgroup]:
        parts = ((label, scored.take(self.places == place)) for place, label in enumerate(self.labels))
        return [
            Subgroup(self.column, label, part.estimate(metric), *_means(part, positive))
            for label, part in parts
            if len(part)
        ]


def _quarters(values: np.ndarray, are_dates: bool) -> tuple[list[str], np.ndarray]:
    def name(value: float) -> str:
        if are_dates:
            return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
        return np.format_float_positional(np.float32(value), 6, fractional=False, trim="-")

    ordered = np.sort(values[~np.isnan(values)])
    cuts = np.unique(np.quantile(ordered, [0.25, 0.5, 0.75, 1], method="lower"))
    ends = ordered.searchsorted(cuts, "right")
    ranges = [dict.fromkeys(map(name, ordered[[start, end - 1]])) for start, end in pairwise([0, *ends])]
    return [*(" to ".join(bounds) for bounds in ranges), MISSING], cuts.searchsorted(values)  # NaN sorts last


def _levels(table: Table, name: str, order: np.ndarray | None) -> tuple[list[str], np.ndarray]:
    """The commonest values, in their order if they have one, and the rest as one."""
    keys = table.keys(name)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    shown = np.argsort(-counts, kind="stable")[: MOST_SUBGROUPS - (len(counts) > MOST_SUBGROUPS)]
    shown = shown if order is None else shown[np.argsort(order[firsts[shown]])]
    values = table.take(firsts[shown]).select([name])[name].tolist()
    labels = [MISSING if np.all(pd.isna(value)) or is_gap(value) else spell(value) for value in values]
    places = np.full(len(counts), len(shown))
    places[shown] = np.arange(len(shown))
    return [*labels, f"({len(counts) - len(shown):,} other values)"], places[keys]


def _means(part: Scored, positive: int) -> tuple[float | None, float | None]:
    if part.read_out.ndim == 1:
        pair = (part.truth, part.read_out)
    elif part.read_out.shape[1] == 2:
        pair = (part.truth == positive, part.read_out[:, positive])
    else:
        return None, None
    actual, predicted = np.average(pair, axis=1, weights=part.weights).tolist()
    return actual, predicted

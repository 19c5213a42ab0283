"""The findings behind a report, as plain data: what `findings.json` holds."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from tabwright.common.plain import Plain
from tabwright.errors import warn
from tabwright.search.metrics import Estimate

Numbers = list[float]


class Rival(Plain, frozen=True):
    """A baseline, scored on the same rows as the model."""

    name: str
    note: str
    score: Estimate
    lead: Estimate  # the model's, row for row; above zero is better, whatever the metric

    @property
    def beaten(self) -> bool:
        return self.lead.low is not None and self.lead.low > 0

    @property
    def ahead(self) -> bool:
        return self.lead.high is not None and self.lead.high < 0


class Importances(Plain, frozen=True):
    """How much worse the score is with each column shuffled, the most important first."""

    columns: list[str]
    values: Numbers
    spreads: list[float | None]  # over the shuffles
    unmeasured: list[str]  # of a wide table, the columns that move the predictions least
    rows: int = 0
    shuffles: int = 0

    def frame(self) -> pd.DataFrame:
        measured = pd.DataFrame({"importance": self.values, "spread": self.spreads}, dtype=float)
        frame = measured.reindex(range(len(self.columns) + len(self.unmeasured)))
        frame.insert(0, "column", self.columns + self.unmeasured)
        return frame


class Dependence(Plain, frozen=True):
    """The mean prediction when every row is given each of some values of a column."""

    column: str
    kind: str
    values: list[float | str]  # dates are seconds since 1970
    means: dict[str, Numbers]  # by class; under the target's name for regression

    @property
    def shown_values(self) -> list[Any]:
        return list(pd.to_datetime(self.values, unit="s")) if self.kind == "date" else self.values


class Subgroup(Plain, frozen=True):
    column: str
    label: str
    score: Estimate
    actual: float | None  # the mean target, or the share of the positive class
    predicted: float | None


class Curve(Plain, frozen=True):
    label: str
    x: Numbers
    y: Numbers
    area: float


class Calibration(Plain, frozen=True):
    """Bands of stated probability, and how often what was stated came true, with its 95% interval."""

    stated: Numbers
    observed: Numbers
    low: Numbers
    high: Numbers
    gap: float  # between stated and observed, on average over the rows
    chance_gap: float  # that perfect probabilities would show on this many rows


class ClassViews(Plain, frozen=True):
    labels: list[str]  # of the confusion matrix
    confusion: list[Numbers]  # a row for each true class
    accuracy: float
    roc: list[Curve]
    precision_recall: list[Curve]
    calibration: Calibration

    def frame(self) -> pd.DataFrame:
        """Recall, precision and F1 for each class."""
        matrix = pd.DataFrame(self.confusion)
        right, actual, named = matrix.to_numpy().diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
        scores = {"recall": right / actual, "precision": right / named, "f1": 2 * right / (actual + named)}
        return pd.DataFrame({"class": self.labels, "rows": actual.round().astype(int), **scores})


class ValueViews(Plain, frozen=True):
    predicted: Numbers  # of a sample of rows
    actual: Numbers
    edges: Numbers  # of the histogram of residuals
    shares: Numbers
    median_miss: float
    large_miss: float  # that nine rows in ten stay within


class Findings(Plain, frozen=True):
    score: Estimate  # on the rows from which the views and the subgroups are drawn
    constant: Rival
    simple: Rival | None
    views: ClassViews | ValueViews
    subgroups: list[Subgroup]
    importances: Importances
    dependence: list[Dependence]
    weighted: bool

    def subgroup_frame(self) -> pd.DataFrame:
        rows = [
            (s.column, s.label, s.score.rows, s.score.value, s.score.low, s.score.high, s.actual, s.predicted)
            for s in self.subgroups
        ]
        numbers = ["score", "low", "high", "actual", "predicted"]
        frame = pd.DataFrame(rows, columns=["column", "subgroup", "rows", *numbers])
        return frame.astype(dict.fromkeys(numbers, float))

    def dependence_frame(self) -> pd.DataFrame:
        rows = [
            (found.column, value, output, mean)
            for found in self.dependence
            for output, means in found.means.items()
            for value, mean in zip(found.shown_values, means, strict=True)
        ]
        return pd.DataFrame(rows, columns=["column", "value", "output", "mean"])


def read_findings(path: Path) -> Findings | None:
    """None if there are none that can be read: a run opens without them."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Findings) if path.exists() else None
    except (OSError, ValueError) as error:
        warn(f"{path} cannot be read, so the run has no report: {error}")
        return None


class Inquiry:
    """Findings that are worked out when first wanted. Then the rows and members that they took are let go."""

    def __init__(self, source: Findings | Callable[[], Findings] | None = None) -> None:
        self._source, self._lock = source, threading.Lock()

    def findings(self) -> Findings | None:
        with self._lock:
            if callable(self._source):
                self._source = self._source()
            return self._source

    def __reduce__(self) -> tuple[type, tuple[Findings | None]]:
        """A pickle holds the findings, and never the rows."""
        try:
            return Inquiry, (self.findings(),)
        except Exception as error:
            warn_of_no_report(error)
            return Inquiry, (None,)


def warn_of_no_report(error: BaseException) -> None:
    cause = (
        "it was interrupted" if isinstance(error, KeyboardInterrupt) else f"{type(error).__name__}: {error}"
    )
    warn(f"The model is sound, but its report was not made ({cause}).")

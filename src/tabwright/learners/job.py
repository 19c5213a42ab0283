"""What a learner is given and what it gives back."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tabwright.features.encoding import Batch, Encoding
from tabwright.features.lesson import SUMMARIES, Lesson, output_count
from tabwright.learners.losses import Loss, row_losses
from tabwright.model.member import Member

Options = Mapping[str, Any]  # a candidate's settings: JSON values only

TREE_VIEWS = ("plain", "encoded", "derived")  # of bytes; the others are of floats
MAX_COLUMNS = 1000  # that a view takes from the table
MAX_ENCODED = 200  # columns of target means


@dataclass(frozen=True)
class Shape:
    """The size of a fold's training rows, from which costs are modelled."""

    rows: int
    numbers: int
    categories: int
    bins: int  # over all columns
    dense: int  # columns of the dense view
    outputs: int
    classes: int  # 0 for regression
    minority: float = 0.5  # the share of rows outside the commonest class
    terms: float = 0.0  # of text, in a typical row

    @classmethod
    def of(cls, encoding: Encoding, y: np.ndarray, classes: int) -> Shape:
        bins = int(encoding.binner.counts.sum() + encoding.levels.clip(max=255).sum())
        minority = float(1 - np.bincount(y).max() / len(y)) if classes else 0.5
        numbers, categories, outputs = encoding.number_width, len(encoding.levels), output_count(classes)
        terms = sum(vocabulary.terms_a_row for vocabulary in encoding.vocabularies)
        return cls(len(y), numbers, categories, bins, encoding.dense_width, outputs, classes, minority, terms)

    @property
    def columns(self) -> int:
        return self.numbers + self.categories

    def widths(self, view: str) -> tuple[int, int]:
        """A view's shared columns and, roughly, its own."""
        encoded = min(2 * self.categories, MAX_ENCODED) + 4
        own = {"plain": 0, "derived": encoded + 50}.get(view, encoded)
        return min(self.columns if view in TREE_VIEWS else self.dense, MAX_COLUMNS), own

    def view_bytes(self, view: str) -> int:
        """What a worker holds for each training row: its target, the view, and what the view is made from."""
        shared, own = self.widths(view)
        return (
            24
            + 8 * self.outputs
            + int(40 * self.terms)
            + 4 * own
            + (shared + own) * (1 if view in TREE_VIEWS else 4)
        )

    def preparing_seconds(self, options: Options) -> float:
        """For a view of bytes."""
        shared, own = self.widths(options["view"])
        choosing = 0.15 if options["view"] == "derived" else 0.01
        text = 350 * self.terms * min(self.outputs, SUMMARIES)
        return choosing + 1e-9 * self.rows_for(options) * (200 + 70 * shared + 130 * own + text)

    def rows_for(self, options: Options) -> int:
        return min(self.rows, options.get("rows", self.rows))


@dataclass(frozen=True)
class Fold:
    """Training rows and the rows to predict. A worker keeps it, with what learners derive from it."""

    lesson: Lesson
    valid: Batch  # empty in a refit
    valid_y: np.ndarray
    valid_weights: np.ndarray
    loss: Loss
    _derived: dict[object, Any] = field(default_factory=dict)

    def once[T](self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(self, *arguments)`, computed for the first candidate that asks."""
        key = (make, arguments)
        if key not in self._derived:
            self._derived[key] = make(self, *arguments)
        return self._derived[key]

    def valid_loss(self, outputs: np.ndarray) -> float:
        return float(row_losses(self.loss, self.valid_y, outputs) @ self.valid_weights)


@dataclass(frozen=True)
class Job:
    fold: Fold
    options: Options
    seed: int
    deadline: float  # as `time.time()`; a learner returns the best it has by then
    stage: float | None = None  # a refit goes this far, as it has no rows to stop on
    seconds: float = math.inf  # for training, which starts when the learner first asks what is left

    @property
    def seconds_left(self) -> float:
        return self._end - time.time()

    @cached_property
    def _end(self) -> float:
        """Importing, compiling and preparing views are not charged to the one candidate that does them."""
        return min(self.deadline, time.time() + self.seconds)


@dataclass(frozen=True)
class Fitted:
    """A path of models: boosting rounds, epochs or penalties. The search picks the stage, from all folds."""

    outputs: dict[float, np.ndarray]  # for the fold's validation rows, by stage
    member: Callable[[float], Member]
    cut: bool = False  # whether the deadline ended it
    curves: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, members: dict[float, Member], valid: np.ndarray, cut: bool = False) -> Fitted:
        """From a member for each stage, and the validation rows under their common view."""
        outputs = {stage: member.on_view(valid).astype(np.float32) for stage, member in members.items()}
        return cls(outputs, members.__getitem__, cut)


def whole_copies(options: Options, shape: Shape) -> float:
    """The bytes for each row of a learner that copies the table a few times."""
    return 100 + 6 * shape.columns + 10 * max(shape.dense, shape.columns) + 30 * shape.outputs


@dataclass(frozen=True)
class Learner:
    """A model family. `fit` runs in a worker, and imports its training library there."""

    fit: Callable[[Job], Fitted]
    cost: Callable[[Options, Shape], float]  # modelled seconds for one fold on one core
    # Options that cost about the given share, or None if what is left would not be worth fitting.
    # A learner without it runs as proposed, for as long as the whole budget allows.
    shrink: Callable[[Options, Shape, float], Options | None] | None = None
    row_bytes: Callable[[Options, Shape], float] = whole_copies  # at its peak, for each training row
    warm_up: float = 0.0  # seconds of importing and compiling, once for each worker
    refit: bool = False  # whether one fit on all rows should replace the folds' members
    # Some options in a phrase of its own, and the options that are left.
    summarise: Callable[[Options], tuple[str, Options]] | None = None

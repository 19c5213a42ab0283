"""The views that learners ask for, fitted inside a fold."""

from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from tabwright.features.bins import Binner
from tabwright.features.compiled import side_by_side
from tabwright.features.lesson import Lesson
from tabwright.features.scaling import Scaler
from tabwright.features.targets import TargetMeans, TextScores
from tabwright.features.views import Extra, Shared, View
from tabwright.learners.job import MAX_COLUMNS, MAX_ENCODED, TREE_VIEWS, Fold
lazy from tabwright.learners.derivation import derive

# plain: bins. encoded: also target means of categories. derived: also crosses and combinations.
# dense: scaled numbers, common levels as flags, and target means of categories with many levels.
# straight: the same, without bending large numbers. ranked: the same, with ranks for numbers.
ViewName = Literal["plain", "encoded", "derived", "dense", "straight", "ranked"]
Learned = tuple[Extra, np.ndarray]  # with its values for the training rows

SAMPLE_ROWS = 20_000
CODED_ROWS = 100_000


@dataclass(frozen=True)
class Prepared:
    view: View
    train: np.ndarray  # bytes by column, or floats by row
    valid: np.ndarray


def prepare(fold: Fold, name: ViewName) -> Prepared:
    """Call through `fold.once`."""
    lesson = fold.lesson
    shared: Shared = "bins" if name in TREE_VIEWS else cast(Shared, name)
    learned = list(fold.once(_text_scores))
    if name != "plain":
        learned += fold.once(_category_means, 3 if shared == "bins" else 12)
    if name == "derived":
        learned += derive(fold)
    extras, values = tuple(extra for extra, _ in learned), [value for _, value in learned]
    step = 1 + len(lesson.y) // SAMPLE_ROWS
    own = side_by_side([value[::step] for value in values]) if values else np.empty((1, 0), np.float32)
    view = View(
        shared, (Binner if shared == "bins" else Scaler).fit(own), extras, _most_related(lesson, shared)
    )
    train = lesson.map(
        lambda batch, chunk: view.assemble(batch, [value[chunk] for value in values]),
        "F" if shared == "bins" else "C",
    )
    return Prepared(view, train, view(fold.valid))


def _text_scores(fold: Fold) -> list[Learned]:
    terms = fold.lesson.source.terms
    return [TextScores.fit(fold.lesson, column) for column, matrix in enumerate(terms) if matrix.shape[1]]


def _category_means(fold: Fold, more_than: int) -> list[Learned]:
    lesson, encoding = fold.lesson, fold.lesson.encoding
    by_levels = np.argsort(-encoding.levels, kind="stable")
    columns = [
        *(encoding.number_width + by_levels[encoding.levels[by_levels] > more_than]),
        *fold.once(coded),
    ]
    most = MAX_ENCODED // (lesson.summaries.shape[1] + 1)
    return [TargetMeans.fit(lesson, [(column,) for column in columns[:most]])] if columns else []


def coded(fold: Fold) -> list[int]:
    """Number columns that act like codes: their values repeat, and neighbouring values differ in target.

    Where the target is smooth in a column, the standardised gaps between neighbours have a variance of one.
    """
    lesson, found = fold.lesson, []
    step = 1 + len(lesson.y) // CODED_ROWS
    numbers, target = lesson.take(slice(None, None, step)).numbers, lesson.summaries[::step]
    for column in np.flatnonzero(lesson.encoding.binner.counts > 12)[:MAX_ENCODED]:
        ordered = np.sort(numbers[:, column])
        if np.count_nonzero(ordered[1:] > ordered[:-1]) > len(ordered) / 3:
            continue
        _, level, rows = np.unique(numbers[:, column], return_inverse=True, return_counts=True)
        means = np.column_stack([np.bincount(level, y) / rows for y in target.T])
        gaps = (np.diff(means, axis=0) ** 2).sum(axis=1) / (1 / rows[1:] + 1 / rows[:-1])
        # Levels of a few rows would only dilute what the common ones show.
        telling = np.minimum(rows[1:], rows[:-1]).clip(max=20)
        excess = gaps @ telling / max(telling.sum() * target.var(axis=0).sum(), 1e-12) - 1
        if excess * telling.sum() > 4 * np.sqrt(3 * telling @ telling):
            found.append(int(column))
    return found


def _most_related(lesson: Lesson, shared: Shared) -> np.ndarray | None:
    """Of a very wide table, the columns that correlate most with the target."""
    width = lesson.encoding.bins_width if shared == "bins" else lesson.encoding.dense_width
    if width <= MAX_COLUMNS:
        return None
    step = 1 + len(lesson.y) * width // (SAMPLE_ROWS * MAX_COLUMNS)
    sample = getattr(lesson.take(slice(None, None, step)), shared).astype(np.float32)
    sample -= sample.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", sample, sample)) + 1e-9
    strength = np.linalg.norm(sample.T @ lesson.summaries[::step], axis=1) / spread
    return np.sort(np.argsort(-strength, kind="stable")[:MAX_COLUMNS]).astype(np.int32)

"""The views that learners ask for, fitted inside a fold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabwright.features.bins import Binner
from tabwright.features.compiled import side_by_side
from tabwright.features.lesson import Lesson
from tabwright.features.scaling import Scaler
from tabwright.features.targets import TargetMeans, TextScores
from tabwright.features.views import Extra, Shared, View
from tabwright.learners.job import Fold

# plain: bins. encoded: also target means of categories. derived: also crosses and combinations.
# dense: scaled numbers, common levels as flags, and target means of categories with many levels.
# straight: the same, without bending large numbers. ranked: the same, with ranks for numbers.
ViewName = Literal["plain", "encoded", "derived", "dense", "straight", "ranked"]
Learned = tuple[Extra, np.ndarray]  # with its values for the training rows

MAX_COLUMNS = 1000
MAX_ENCODED = 200  # columns of target means
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Prepared:
    view: View
    train: np.ndarray
    valid: np.ndarray


def prepare(fold: Fold, name: ViewName) -> Prepared:
    """Call through `fold.once`."""
    lesson = fold.lesson
    shared: Shared = "bins" if name == "plain" or name == "encoded" or name == "derived" else name
    learned = list(fold.once(_text_scores))
    if name != "plain":
        learned += _category_means(lesson, more_than=3 if shared == "bins" else 12)
    if name == "derived":
        from tabwright.learners.derivation import derive

        learned += derive(fold)
    extras, values = tuple(extra for extra, _ in learned), [value for _, value in learned]
    own = side_by_side(values) if values else np.empty((1, 0), np.float32)
    finish = (Binner if shared == "bins" else Scaler).fit(own[:: 1 + len(own) // SAMPLE_ROWS])
    view = View(shared, finish, extras, _most_related(getattr(lesson.batch, shared), lesson))
    return Prepared(view, view.assemble(lesson.batch, values), view(fold.valid))


def _text_scores(fold: Fold) -> list[Learned]:
    terms = fold.lesson.batch.terms
    return [TextScores.fit(fold.lesson, column) for column, matrix in enumerate(terms) if matrix.shape[1]]


def _category_means(lesson: Lesson, more_than: int) -> list[Learned]:
    encoding = lesson.batch.encoding
    columns = [
        column
        for column in np.argsort(-encoding.levels, kind="stable")
        if encoding.levels[column] > more_than
    ]
    if not columns:
        return []
    most = MAX_ENCODED // (lesson.summaries.shape[1] + 1)
    return [TargetMeans.fit(lesson, [(encoding.number_width + column,) for column in columns[:most]])]


def _most_related(matrix: np.ndarray, lesson: Lesson) -> np.ndarray | None:
    """Of a very wide table, the columns that correlate most with the target."""
    if matrix.shape[1] <= MAX_COLUMNS:
        return None
    step = 1 + len(matrix) // SAMPLE_ROWS
    sample = matrix[::step].astype(np.float32)
    sample -= sample.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", sample, sample)) + 1e-9
    strength = np.linalg.norm(sample.T @ lesson.summaries[::step], axis=1) / spread
    return np.sort(np.argsort(-strength, kind="stable")[:MAX_COLUMNS]).astype(np.int32)

"""Target encodings: of levels and their combinations, and of text."""

import numpy as np
lazy from scipy.sparse.linalg import lsqr

from tabwright.common.plain import Plain, require, require_array, require_indices
from tabwright.features.compiled import by_column, compiled, side_by_side
from tabwright.features.encoding import Batch, Encoding
from tabwright.features.lesson import Lesson

ORDER = 3  # columns in a combination, at most
MIXER = 0x5851F42D4C957F2D  # hashes a combination of keys, by overflow
PRIOR_ROWS = 5.0
TEXT_RIDGE = 2.5


class TargetMeans(Plain, frozen=True):
    """For each combination of columns, the shrunken mean target of each level, and how common it is."""

    combinations: np.ndarray  # (combinations, ORDER) columns of `Batch.keys`, padded with -1
    starts: np.ndarray  # where each combination's levels begin
    levels: np.ndarray  # rising within a combination
    values: np.ndarray  # (levels, summaries + 1); an unknown level gets zeros

    @classmethod
    def fit(cls, lesson: Lesson, combinations: list[tuple[int, ...]]) -> tuple[TargetMeans, np.ndarray]:
        """The encoding, and the training rows' cross-fitted values."""
        tables = [_encode_levels(lesson, columns) for columns in combinations]
        levels, values, fitted = zip(*tables, strict=True)
        padded = [[*columns, *[-1] * (ORDER - len(columns))] for columns in combinations]
        starts = np.cumsum([0, *map(len, levels)])
        encoding = cls(np.array(padded, np.int32), starts, np.concatenate(levels), np.concatenate(values))
        return encoding, side_by_side(list(fitted))

    def __call__(self, batch: Batch) -> np.ndarray:
        encoded = np.zeros((len(self.combinations) * self.values.shape[1], len(batch)), np.float32)
        _look_up(by_column(batch.keys), self.combinations, self.starts, self.levels, self.values, encoded)
        return encoded.T

    @property
    def nanoseconds(self) -> float:
        return len(self.combinations) * (4 + 1.5 * np.log2(len(self.levels) / len(self.combinations)))

    def check(self, encoding: Encoding) -> int:
        require_array("combinations", self.combinations, np.int32, None, ORDER)
        require_array("level starts", self.starts, np.int64, len(self.combinations) + 1)
        require_array("levels", self.levels, np.int64, self.starts[-1])
        require_array("level values", self.values, np.float32, len(self.levels), None)
        require_indices("combined columns", self.combinations, encoding.bins_width, start=-1)
        require(
            self.starts[0] == 0 and (self.starts[1:] > self.starts[:-1]).all(), "level starts should rise"
        )
        return len(self.combinations) * self.values.shape[1]


def _encode_levels(lesson: Lesson, columns: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    keys = np.zeros(len(lesson.y), np.int64)
    for column in columns:
        keys = keys * MIXER + lesson.source.key(column, lesson.rows)
    levels, level = np.unique(keys, return_inverse=True)

    def table(rows: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(levels), lesson.summaries.shape[1] + 1))
        _add_up(level, rows, lesson.weights, lesson.summaries, sums)
        totals, count = sums[:, :-1], sums[:, -1:]
        # Centred on these rows alone: the overall mean would tell of the rows left out.
        means = (totals - count * totals.sum(axis=0) / max(count.sum(), 1e-9)) / (count + PRIOR_ROWS)
        return np.hstack([means, np.log1p(count * len(level) / len(rows))]).astype(np.float32)

    values = table(np.arange(len(level)))
    return (
        levels,
        values,
        lesson.cross_fit(values.shape[1], lambda learn, apply: table(learn).take(level[apply], axis=0)),
    )


@compiled
def _add_up(
    level: np.ndarray, rows: np.ndarray, weights: np.ndarray, summaries: np.ndarray, sums: np.ndarray
) -> None:
    for row in rows:
        for output in range(summaries.shape[1]):
            sums[level[row], output] += weights[row] * summaries[row, output]
        sums[level[row], -1] += weights[row]


@compiled
def _look_up(
    keys: np.ndarray,
    combinations: np.ndarray,
    starts: np.ndarray,
    levels: np.ndarray,
    values: np.ndarray,
    encoded: np.ndarray,
) -> None:
    rows, width = keys.shape[1], values.shape[1]
    key, at = np.empty(rows, np.int64), np.empty(rows, np.uint64)
    for index in range(len(combinations)):
        for row in range(rows):
            key[row], at[row] = 0, starts[index]
        for place in range(ORDER):
            column = combinations[index, place]
            if column >= 0:
                for row in range(rows):
                    key[row] = key[row] * MIXER + keys[column, row]
        span = starts[index + 1] - starts[index]
        while span > 1:  # all rows bisect in step, so that their loads overlap
            half = np.uint64(span // 2)
            for row in range(rows):
                at[row] += half * np.uint64(levels[at[row] + half] <= key[row])
            span -= span // 2
        for output in range(width):
            for row in range(rows):
                encoded[index * width + output, row] = values[at[row], output] * (levels[at[row]] == key[row])


class TextScores(Plain, frozen=True):
    """A ridge regression of the target on one text column's terms."""

    column: int
    weights: np.ndarray  # (terms, summaries)

    @classmethod
    def fit(cls, lesson: Lesson, column: int) -> tuple[TextScores, np.ndarray]:
        """The scores, and the training rows' cross-fitted values."""
        terms = lesson.source.terms[column][lesson.rows]
        weights = _regress(lesson, column, np.arange(terms.shape[0]))
        fitted = lesson.cross_fit(
            weights.shape[1], lambda learn, apply: terms[apply] @ _regress(lesson, column, learn)
        )
        return cls(column, weights), fitted

    def __call__(self, batch: Batch) -> np.ndarray:
        return batch.terms[self.column] @ self.weights

    @property
    def nanoseconds(self) -> float:
        return 100.0 * self.weights.shape[1]

    def check(self, encoding: Encoding) -> int:
        require(0 <= self.column < len(encoding.vocabularies), "a text score should name a text column")
        terms = len(encoding.vocabularies[self.column].buckets)
        require_array("term weights", self.weights, np.float32, terms, None)
        return self.weights.shape[1]


def _regress(lesson: Lesson, column: int, rows: np.ndarray) -> np.ndarray:
    root = np.sqrt(lesson.weights[rows])[:, None]
    terms, summaries = (lesson.source.terms[column][lesson.rows[rows]] * root).tocsr(), lesson.summaries[rows]
    # Terms count for more as they tell more of the target (Wang and Manning's naive Bayes scaling).
    centred = (summaries - summaries.mean(axis=0)) * root
    present = terms.sign()
    pull = np.linalg.norm(present.T @ centred, axis=1) / (present.sum(axis=0) + 10)
    scale = (pull / max(float(pull.mean()), 1e-9)) ** 0.35
    scaled = (terms * scale).tocsr()
    solved = [lsqr(scaled, y, damp=TEXT_RIDGE**0.5, atol=1e-3, iter_lim=30)[0] * scale for y in centred.T]
    return np.column_stack(solved).astype(np.float32)

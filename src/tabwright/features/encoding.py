"""The label-free work, done once for all candidates: a table's encoding, and rows under it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tabwright.features.bins import Binner
from tabwright.features.compiled import side_by_side, take_rows
from tabwright.features.dates import date_features, date_width
from tabwright.features.scaling import Scaler
from tabwright.features.text import Vocabulary, text_lengths
from tabwright.plain import Plain, require, require_array, require_indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from tabwright.data import Rows, Schema

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 4_000_000
SAMPLE_TEXTS = 30_000
RARE_BIN = 254
ONE_HOT_LEVELS = 24  # for each column
ONE_HOT_COLUMNS = 500  # for all together


class Encoding(Plain, frozen=True):
    levels: np.ndarray  # how many each category column has
    date_origins: np.ndarray
    vocabularies: tuple[Vocabulary, ...]
    binner: Binner
    scaler: Scaler
    with_gaps: np.ndarray  # number columns that get a missing-or-not flag
    one_hot: np.ndarray  # (flags, 2): a category column and one of its codes

    @classmethod
    def fit(cls, schema: "Schema", rows: "Rows") -> "Encoding":
        size = min(SAMPLE_ROWS, max(500, SAMPLE_CELLS // max(rows.numbers.shape[1], 1)))
        sample = _sample(rows, size)
        origins = np.nan_to_num(np.fmin.reduce(sample.dates, axis=0))
        numbers = _numbers(sample, origins)
        texts = _sample(sample, SAMPLE_TEXTS).texts if rows.texts else ()
        return cls(
            levels=np.array([len(column.levels) for column in schema.of_kind("category")], np.int32),
            date_origins=origins,
            vocabularies=tuple(map(Vocabulary.fit, texts)),
            binner=Binner.fit(numbers),
            scaler=Scaler.fit(numbers),
            with_gaps=np.flatnonzero(np.isnan(numbers).any(axis=0)).astype(np.int32),
            one_hot=_common_codes(sample.codes),
        )

    def __call__(self, rows: "Rows") -> "Batch":
        terms = tuple(
            vocabulary(text) for vocabulary, text in zip(self.vocabularies, rows.texts, strict=True)
        )
        return Batch(self, _numbers(rows, self.date_origins), rows.codes, terms)

    @property
    def number_width(self) -> int:
        return len(self.scaler.centre)

    @property
    def bins_width(self) -> int:
        return self.number_width + len(self.levels)

    @property
    def dense_width(self) -> int:
        return self.number_width + len(self.with_gaps) + len(self.one_hot)

    def check(self, schema: "Schema") -> None:
        numbers, categories, dates, texts = (
            len(schema.of_kind(kind)) for kind in ("number", "category", "date", "text")
        )
        width = numbers + date_width(dates) + texts
        require_array("level counts", self.levels, np.int32, categories)
        require_array("date origins", self.date_origins, np.float64, dates)
        require_array("columns with gaps", self.with_gaps, np.int32, None)
        require_array("one-hot codes", self.one_hot, np.int32, None, 2)
        require_indices("columns with gaps", self.with_gaps, width)
        require_indices("one-hot columns", self.one_hot[:, 0], categories)
        require(len(self.vocabularies) == texts, "each text column should have a vocabulary")
        for vocabulary in self.vocabularies:
            vocabulary.check()
        self.binner.check(width)
        self.scaler.check(width)


@dataclass(frozen=True)
class Batch:
    """Rows under an encoding. Each derived array is made on first use and shared by all members."""

    encoding: Encoding
    numbers: np.ndarray  # number columns, then date features, then text lengths
    codes: np.ndarray
    terms: tuple["csr_array", ...]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: np.ndarray) -> "Batch":
        terms = tuple(matrix[rows] for matrix in self.terms)
        return Batch(self.encoding, take_rows(self.numbers, rows), take_rows(self.codes, rows), terms)

    @cached_property
    def bins(self) -> np.ndarray:
        """Numbers, then categories. Codes fall in frequency, so it is the rare ones that share a bin."""
        numbers = self.encoding.binner(self.numbers)
        if not self.codes.shape[1]:
            return numbers
        levels = self.encoding.levels
        codes = np.where(self.codes > levels, RARE_BIN, np.minimum(self.codes + 1, RARE_BIN))
        return side_by_side([numbers, np.where(self.codes == levels, 0, codes).astype(np.uint8)])

    @cached_property
    def dense(self) -> np.ndarray:
        """Scaled numbers, then flags for missing numbers and for common levels."""
        return side_by_side([self.encoding.scaler(self.numbers), *self._flags])

    @cached_property
    def straight(self) -> np.ndarray:
        """As `dense`, without bending large values."""
        return side_by_side([self.encoding.scaler(self.numbers, smooth=False), *self._flags])

    @cached_property
    def ranked(self) -> np.ndarray:
        """As `dense`, with each number's bin in its place, which evens out skewed columns."""
        bins, count = self.bins[:, : self.numbers.shape[1]], self.encoding.binner.counts
        return side_by_side([(bins - (count + 1) / 2) * (bins > 0) * (2.5 / (count + 1)), *self._flags])

    @cached_property
    def _flags(self) -> list[np.ndarray]:
        encoding, blocks = self.encoding, []
        if len(encoding.with_gaps):
            blocks.append(np.isnan(self.numbers.T[encoding.with_gaps].T))
        if len(encoding.one_hot):
            blocks.append(encoding.one_hot[:, 1] == self.codes.T[encoding.one_hot[:, 0]].T)
        return blocks

    @cached_property
    def keys(self) -> np.ndarray:
        """Every column as a discrete key: the bins of numbers, then the full codes of categories."""
        return side_by_side([self.bins[:, : self.numbers.shape[1]].astype(np.int32), self.codes])


def _sample(rows: "Rows", size: int) -> "Rows":
    if len(rows) <= size:
        return rows
    return rows.take(np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False)))


def _numbers(rows: "Rows", date_origins: np.ndarray) -> np.ndarray:
    dates = [date_features(rows.dates, date_origins)] if len(date_origins) else []
    return side_by_side([rows.numbers, *dates, *map(text_lengths, rows.texts)])


def _common_codes(codes: np.ndarray) -> np.ndarray:
    most = int(np.clip(ONE_HOT_COLUMNS // max(codes.shape[1], 1), 4, ONE_HOT_LEVELS))
    flags = []
    for index, column in enumerate(codes.T):
        counts = np.bincount(column)
        common = np.argsort(-counts, kind="stable")[: 1 if np.count_nonzero(counts) == 2 else most]
        flags += [(index, code) for code in common if counts[code] >= 2]
    return np.array(flags, np.int32).reshape(-1, 2)

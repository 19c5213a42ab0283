"""The label-free work, done once for all candidates: a table's encoding, and rows under it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace
lazy from scipy.sparse import csr_array

from tabwright.common.plain import Plain, require, require_array, require_indices
from tabwright.features.bins import Binner
from tabwright.features.compiled import side_by_side, take_rows
from tabwright.features.dates import date_features, date_width
from tabwright.features.scaling import Scaler
from tabwright.features.text import Vocabulary, text_lengths
lazy from tabwright.data import Rows, Schema

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 4_000_000
SAMPLE_TEXTS = 30_000
RARE_BIN = 254
ONE_HOT_LEVELS = 24  # for each column
ONE_HOT_COLUMNS = 500  # for all together
FEW_VALUES = 4


class Encoding(Plain, frozen=True):
    levels: np.ndarray  # how many each category column has
    date_origins: np.ndarray
    vocabularies: tuple[Vocabulary, ...]
    binner: Binner
    scaler: Scaler
    flags: np.ndarray  # (flags, 2): a column of `Batch.bins`, and the bin that raises the flag

    @classmethod
    def fit(cls, schema: Schema, rows: Rows) -> Encoding:
        size = min(SAMPLE_ROWS, max(500, SAMPLE_CELLS // max(rows.numbers.shape[1], 1)))
        sample = _sample(rows, size)
        origins = np.nan_to_num(np.fmin.reduce(sample.dates, axis=0))
        numbers = _numbers(sample, origins)
        texts = _sample(sample, SAMPLE_TEXTS).texts if rows.texts else ()
        encoding = cls(
            levels=np.array([len(column.levels) for column in schema.of_kind("category")], np.int32),
            date_origins=origins,
            vocabularies=tuple(map(Vocabulary.fit, texts)),
            binner=Binner.fit(numbers),
            scaler=Scaler.fit(numbers),
            flags=np.zeros((0, 2), np.int32),
        )
        return replace(encoding, flags=_flags_of(Batch(encoding, numbers, sample.codes, ())))

    def __call__(self, rows: Rows) -> Batch:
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
        return self.number_width + len(self.flags)

    def check(self, schema: Schema) -> None:
        numbers, categories, dates, texts = (
            len(schema.of_kind(kind)) for kind in ("number", "category", "date", "text")
        )
        width = numbers + date_width(dates) + texts
        require_array("level counts", self.levels, np.int32, categories)
        require_array("date origins", self.date_origins, np.float64, dates)
        require_array("flags", self.flags, np.int32, None, 2)
        require_indices("flagged columns", self.flags[:, 0], width + categories)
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
    terms: tuple[csr_array, ...]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: np.ndarray) -> Batch:
        terms = tuple(matrix[rows] for matrix in self.terms)
        return Batch(self.encoding, take_rows(self.numbers, rows), take_rows(self.codes, rows), terms)

    @cached_property
    def bins(self) -> np.ndarray:
        """Numbers, then categories."""
        numbers = self.encoding.binner(self.numbers)
        if not self.codes.shape[1]:
            return numbers
        return side_by_side([numbers, _category_bins(self.codes, self.encoding.levels)])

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
        columns, bins = self.encoding.flags.T
        return [bins.astype(np.uint8) == self.bins.T[columns].T] if len(columns) else []

    @cached_property
    def keys(self) -> np.ndarray:
        """Every column as a discrete key: the bits of each number, then the full codes of categories."""
        return side_by_side([_bits(self.numbers), self.codes])

    def key(self, column: int, rows: np.ndarray) -> np.ndarray:
        """`keys[rows, column]`, without making the rest."""
        numbers = self.numbers.shape[1]
        return (
            _bits(self.numbers[:, column][rows])
            if column < numbers
            else self.codes[:, column - numbers][rows]
        )


def _bits(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), np.float32(np.inf), numbers + 0).view(np.int32)  # one NaN, one zero


def _sample(rows: Rows, size: int) -> Rows:
    if len(rows) <= size:
        return rows
    return rows.take(np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False)))


def _numbers(rows: Rows, date_origins: np.ndarray) -> np.ndarray:
    dates = [date_features(rows.dates, date_origins)] if len(date_origins) else []
    return side_by_side([rows.numbers, *dates, *map(text_lengths, rows.texts)])


def _flags_of(sample: Batch) -> np.ndarray:
    """Gaps in numbers, common levels, and the inner values of numbers so few that they may be codes."""
    numbers, counts = sample.numbers.shape[1], sample.encoding.binner.counts
    flags = [(column, 0) for column in np.flatnonzero(np.isnan(sample.numbers).any(axis=0))]
    few = np.flatnonzero((counts > 2) & (counts <= FEW_VALUES))
    if len(few) <= ONE_HOT_COLUMNS / FEW_VALUES:
        flags += [(column, inner) for column in few for inner in range(2, int(counts[column]))]
    most = int(np.clip(ONE_HOT_COLUMNS // max(sample.codes.shape[1], 1), 4, ONE_HOT_LEVELS))
    for index, (codes, levels) in enumerate(zip(sample.codes.T, sample.encoding.levels, strict=True)):
        rows = np.bincount(_category_bins(codes, levels))
        common = np.argsort(-rows, kind="stable")[: 1 if np.count_nonzero(rows) == 2 else most]
        flags += [(numbers + index, level) for level in common if rows[level] >= 2]
    return np.array(flags, np.int32).reshape(-1, 2)


def _category_bins(codes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Codes fall in frequency, so it is the rare levels that share a bin, with the unseen ones."""
    bins = np.where(codes > levels, RARE_BIN, np.minimum(codes + 1, RARE_BIN))
    return np.where(codes == levels, 0, bins).astype(np.uint8)

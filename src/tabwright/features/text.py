"""Free text as TF-IDF of hashed words and word pairs. A model file holds hashes, not the words."""

from functools import cached_property

import numpy as np
from scipy import sparse
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from tabwright.common.plain import Plain, require_array, require_indices
from tabwright.features.compiled import compiled

BUCKETS = 1 << 21
TERMS = 50_000  # the commonest, of those in at least two rows
BYTES = 10_000  # read from the start of each text


class Vocabulary(Plain, frozen=True):
    buckets: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, texts: pa.Array) -> Vocabulary:
        counts = _term_counts(texts, np.arange(BUCKETS, dtype=np.int32), BUCKETS)
        rows_with = np.bincount(counts.indices, minlength=BUCKETS)
        common = np.flatnonzero(rows_with >= 2)
        kept = np.sort(common[np.argsort(-rows_with[common], kind="stable")[:TERMS]])
        idf = 1 + np.log((1 + len(texts)) / (1 + rows_with[kept]))
        return cls(kept.astype(np.int32), idf.astype(np.float32))

    def __call__(self, texts: pa.Array) -> sparse.csr_array:
        """One row of unit length for each text."""
        terms = _term_counts(texts, self._term_of_bucket, len(self.buckets))
        terms.data = (1 + np.log(terms.data)) * self.idf[terms.indices]
        row = np.repeat(np.arange(len(texts)), np.diff(terms.indptr))
        terms.data /= np.sqrt(np.bincount(row, terms.data**2))[row].astype(np.float32)
        return terms

    @property
    def terms_a_row(self) -> float:
        return float(np.exp(1 - self.idf).sum())

    def check(self) -> None:
        require_array("text buckets", self.buckets, np.int32, None)
        require_array("text weights", self.idf, np.float32, len(self.buckets))
        require_indices("text buckets", self.buckets, BUCKETS)

    @cached_property
    def _term_of_bucket(self) -> np.ndarray:
        terms = np.full(BUCKETS, -1, np.int32)
        terms[self.buckets] = np.arange(len(self.buckets))
        return terms


def text_lengths(texts: pa.Array) -> np.ndarray:
    return pc.utf8_length(texts).to_numpy().astype(np.float32)[:, None]


def _term_counts(texts: pa.Array, term_of_bucket: np.ndarray, width: int) -> sparse.csr_array:
    lowered = pc.utf8_lower(texts).cast("large_string")
    _, offsets, data = lowered.buffers()
    starts = np.frombuffer(offsets, np.int64)[lowered.offset :][: len(texts) + 1].copy()
    letters = np.frombuffer(data or b"", np.uint8).copy()
    terms, counts = np.empty((2, len(letters) + 2 * len(texts)), np.int32)
    ends = np.zeros(len(texts) + 1, np.int64)
    _hash_terms(letters, starts, term_of_bucket, np.zeros(width, np.int64), terms, counts, ends)
    found = counts[: ends[-1]].astype(np.float32), terms[: ends[-1]].copy(), ends
    return sparse.csr_array(found, shape=(len(texts), width))


@compiled
def _hash_terms(
    letters: np.ndarray,
    starts: np.ndarray,
    term_of_bucket: np.ndarray,
    last_seen: np.ndarray,  # for each term, one past its latest place among `terms`
    terms: np.ndarray,
    counts: np.ndarray,
    ends: np.ndarray,
) -> None:
    """A word is a run of letters, digits and bytes beyond ASCII, hashed by FNV-1a."""
    found = 0
    for row in range(len(starts) - 1):
        stop = min(starts[row + 1], starts[row] + BYTES)
        word = previous = 0
        for at in range(starts[row], stop + 1):
            byte = letters[at] if at < stop else 32
            if byte >= 128 or 97 <= byte <= 122 or 48 <= byte <= 57:
                word = ((word if word else 2166136261) ^ byte) * 16777619 & 0xFFFFFFFF
            elif word and byte != 39:  # an apostrophe does not end a word
                for code in (word, (previous * 1000003 ^ word) & 0xFFFFFFFF if previous else 0):
                    term = term_of_bucket[(code ^ code >> 21) & (BUCKETS - 1)]
                    if code and term >= 0:
                        if last_seen[term] <= ends[row]:
                            terms[found], counts[found], last_seen[term] = term, 0, found + 1
                            found += 1
                        counts[last_seen[term] - 1] += 1
                previous, word = word, 0
        ends[row + 1] = found

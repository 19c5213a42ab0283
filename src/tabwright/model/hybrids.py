"""Hybrid rows, which take some columns from one row and the rest from another.

Contributions, importances and partial dependence all come from predicting such rows.
"""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from tabwright.data import Column, Rows, Schema
from tabwright.model.blend import CHUNK, Blend

CELLS = 2_000_000  # of hybrid rows held at once

Swaps = Callable[
    [np.ndarray], np.ndarray
]  # some hybrids' numbers -> (columns, hybrids): taken from the donor?


def used_columns(schema: Schema) -> list[Column]:
    """The columns that a model reads, in the order of the blocks of `Rows`."""
    return [column for kind in ("number", "category", "date", "text") for column in schema.of_kind(kind)]


def column_values(rows: Rows) -> np.ndarray:
    """(columns, rows) numbers, codes and dates. Texts, which come last, are left out."""
    return np.concatenate([rows.numbers.T, rows.codes.T, rows.dates.T])


def predict_hybrids(
    blend: Blend,
    own: tuple[Rows, np.ndarray],
    donors: tuple[Rows, np.ndarray],
    swaps: Swaps,
    most_at_once: int = CHUNK,
) -> np.ndarray:
    """The outputs for each pair of an own row and a donor, both given as rows and positions in them."""
    (rows, at), (donor_rows, donor_at) = own, donors
    size = int(np.clip(CELLS // (blend.encoding.bins_width + 1), 16, most_at_once))
    outputs = np.empty((len(at), len(blend.constant)))
    for first in range(0, len(at), size):
        chunk = np.arange(first, min(first + size, len(at)))
        outputs[chunk] = blend(_splice(rows.take(at[chunk]), donor_rows.take(donor_at[chunk]), swaps(chunk)))
    return outputs


def _splice(own: Rows, donors: Rows, swapped: np.ndarray) -> Rows:
    pairs = [(own.numbers, donors.numbers), (own.codes, donors.codes), (own.dates, donors.dates)]
    *masks, text_masks = np.split(swapped, np.cumsum([block.shape[1] for block, _ in pairs]))
    numbers, codes, dates = (
        np.ascontiguousarray(np.where(mask, given.T, kept.T)).T
        for mask, (kept, given) in zip(masks, pairs, strict=True)
    )
    texts = (
        pc.if_else(mask, given.cast(kept.type), kept)
        for mask, kept, given in zip(text_masks, own.texts, donors.texts, strict=True)
    )
    return Rows(numbers, codes, dates, tuple(texts))

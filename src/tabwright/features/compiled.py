"""How loops are compiled, and the memory layout that they expect."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# No `parallel`: it can abort under concurrent callers. Without the GIL, ordinary threads do the job.
compiled: Decorator = numba.njit(cache=True, nogil=True, error_model="numpy")
# Lets sums be reordered, and so vectorised, but keeps NaN and infinity meaningful.
vectorised: Decorator = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)


def by_column(matrix: np.ndarray) -> np.ndarray:
    """The matrix as (columns, rows) in the one layout compiled for; free if it is column-major."""
    columns = np.ascontiguousarray(matrix.T)
    return columns if columns.flags.writeable else columns.copy()


def take_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return matrix.T.take(rows, axis=1).T


def side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.concatenate([block.T for block in blocks]).T

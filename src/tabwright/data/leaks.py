"""Finding a column that gives the target away on its own.

Rows are sorted by the column, and each is guessed to have its neighbour's target, never its own. In a
category the neighbour must have the same level, so a column of ids explains nothing.
"""

from dataclasses import dataclass

import numpy as np

_MIN_ROWS = 40  # with fewer, some column fits by luck
_MIN_ERRORS = 8  # that guessing the commonest value must make, for the same reason
_MAX_ERROR = 0.02  # of a leak, as a share of a constant guess's error


@dataclass(frozen=True)
class LeakJudge:
    y: np.ndarray  # of shuffled rows; ranks for regression, so that a few outliers decide nothing
    regression: bool
    constant: float  # the best guess without any column
    classes: int

    @classmethod
    def for_target(cls, y: np.ndarray, *, regression: bool) -> LeakJudge | None:
        """None if these rows are too few to tell a leak from luck."""
        values, counts = np.unique(y, return_counts=True)
        if (
            len(y) < max(_MIN_ROWS, 0 if regression else 4 * len(values))
            or len(y) - counts.max() < _MIN_ERRORS
        ):
            return None
        if not regression:
            return cls(y, False, values[counts.argmax()], len(values))
        ranks = (np.cumsum(counts) - counts / 2)[values.searchsorted(y)]
        return cls(ranks, True, ranks.mean(), 0)

    def gives_away(self, values: np.ndarray, *, ordered: bool) -> bool:
        """Judge one column, given as floats with NaN for gaps."""
        order = np.argsort(values, kind="stable")
        values, y = values[order], self.y[order]
        same = (values[1:] == values[:-1]) | np.isnan(values[:-1])  # gaps sort last, and are alike
        guess = np.concatenate([y[1:2], y[:-1]]) if ordered else np.full_like(y, self.constant)
        guess[:-1][same] = y[1:][same]
        guess[1:][same] = y[:-1][same]
        # A continuous column that orders the classes perfectly still errs once at each boundary.
        allowed = self.classes - 1 if ordered and not self.regression and same.mean() < 0.5 else 0
        return self._error(guess, y) - allowed <= _MAX_ERROR * self._error(self.constant, y)

    def _error(self, guess: np.ndarray | float, y: np.ndarray) -> float:
        return float(np.square(y - guess).sum() if self.regression else np.count_nonzero(y != guess))

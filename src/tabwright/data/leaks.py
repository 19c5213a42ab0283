"""Finding a column that gives the target away on its own."""

import numpy as np

_MIN_ROWS = 40  # with fewer, some column fits by luck
_MIN_ERRORS = 8  # that guessing the commonest class must make
_SUSPICIOUS = 0.98


def explained(values: np.ndarray, y: np.ndarray, *, ordered: bool, regression: bool) -> float:
    """The share of a constant guess's error that one column removes, with each row guessed from another.

    Rows are sorted by the column, and each is guessed to have its neighbour's target. For a category
    the neighbour must have the same level, so a column of ids explains nothing. The rows must be shuffled.
    """
    order = np.argsort(values, kind="stable")
    values, y = values[order], y[order]
    constant = y.mean() if regression else np.bincount(y).argmax()
    same = (values[1:] == values[:-1]) | np.isnan(values[:-1])  # gaps sort last, and are alike
    same_before, same_after = np.r_[False, same], np.r_[same, False]
    before, after = np.r_[y[1], y[:-1]], np.r_[y[1:], y[-2]]
    guess = np.where(same_before, before, np.where(same_after, after, before if ordered else constant))
    if regression:
        return 1 - float(np.square(y - guess).sum() / np.square(y - constant).sum())
    # Each boundary between two classes costs one wrong guess, even in a column that orders them perfectly.
    boundaries = len(np.unique(y)) - 1 if ordered and not same.mean() > 0.5 else 0
    return 1 - max(np.count_nonzero(guess != y) - boundaries, 0) / np.count_nonzero(y != constant)


def can_judge(y: np.ndarray, *, regression: bool) -> bool:
    if len(y) < _MIN_ROWS:
        return False
    return bool(y.std() > 0) if regression else len(y) - np.bincount(y).max() >= _MIN_ERRORS


def gives_away(values: np.ndarray, y: np.ndarray, *, ordered: bool, regression: bool) -> bool:
    return explained(values, y, ordered=ordered, regression=regression) >= _SUSPICIOUS

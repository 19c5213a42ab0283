"""Tasks: a table, its target, and a way to split it into folds."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from sklearn.model_selection import train_test_split

from tabwright.errors import DataError, suggestion

TASK_TYPES = ("binary", "multiclass", "regression")

Split = tuple[pd.DataFrame, pd.DataFrame]


def holdout_split(frame: pd.DataFrame, target: str, task: str, fold: int = 0) -> Split:
    """70% of the rows to train on and 30% to test on, shuffled with the fold as the seed.

    Classes keep their proportions, unless one has a single row.
    """
    stratified = task != "regression" and frame[target].value_counts().loc[lambda rows: rows > 0].min() > 1
    train, test = train_test_split(
        frame, test_size=0.3, random_state=fold, stratify=frame[target] if stratified else None
    )
    return train, test


@dataclass(frozen=True)
class Task:
    name: str
    type: str
    target: str
    read: Callable[[], pd.DataFrame]
    split: Callable[[pd.DataFrame, str, str, int], Split] = holdout_split
    id: str = ""
    max_folds: int | None = None

    def __post_init__(self) -> None:
        if self.type not in TASK_TYPES:
            raise DataError(f"The type of task {self.name!r} must be one of {TASK_TYPES}, not {self.type!r}.")

    def load(self) -> pd.DataFrame:
        """The rows that have a target, which must suit the task's type."""
        frame = self.read()
        if self.target not in frame:
            hint = suggestion(self.target, frame.columns)
            raise DataError(f"Task {self.name!r} has no column {self.target!r}.{hint}")
        frame = frame.dropna(subset=self.target)
        if not _suits(frame[self.target], self.type):
            raise DataError(
                f"Task {self.name!r} cannot be {self.type}: its target {self.target!r} has "
                f"{frame[self.target].nunique()} distinct values of type {frame[self.target].dtype}."
            )
        return frame


def _suits(target: pd.Series, task: str) -> bool:
    distinct = target.nunique()
    if task == "regression":
        return distinct > 1 and pd.api.types.is_numeric_dtype(target)
    return distinct == 2 if task == "binary" else 2 < distinct <= len(target) * 0.3

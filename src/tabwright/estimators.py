"""scikit-learn estimators over the same engine."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from tabwright.api import fit
from tabwright.data import Table, read_table
from tabwright.settings import SearchSettings


class _AutoEstimator(BaseEstimator, SearchSettings):
    """Its parameters are the fields of `SearchSettings`. After `fit`, `run_` and `model_` hold the result."""

    _task: str

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        table = self._table(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        names = {"target": getattr(y, "name", None) or "target", "weight": "weight", "group": "group"}
        y = self._target(column_or_1d(y, warn=True))
        check_consistent_length(X if hasattr(X, "__len__") else np.asarray(X), y, sample_weight, groups)
        roles = {}
        for role, values in (("target", y), ("weight", sample_weight), ("group", groups)):
            if values is not None:
                roles[role] = _unused(str(names[role]), table)
                table = table.with_column(roles[role], column_or_1d(values))
        settings = {item.name: getattr(self, item.name) for item in fields(SearchSettings)}
        self.run_ = fit(table, task=self._task, **roles, **settings)
        self.model_ = self.run_.model
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(self._table(X, reset=False))

    def _target(self, y: np.ndarray) -> np.ndarray:
        return y

    def _table(self, X: Any, reset: bool) -> Table:
        """Frames are matched by name, in any order. Arrays follow scikit-learn's rules."""
        if hasattr(X, "columns"):
            if reset:
                validate_data(self, X, skip_check_array=True)
            return read_table(X)
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=1 + reset, estimator=self)
        return read_table(validate_data(self, X, reset=reset, skip_check_array=True))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.trials is None or self.time_budget is not None
        return tags


def _unused(name: str, table: Table) -> str:
    return name + "_" * max(map(len, table.names)) if table.match(name) else name


class AutoClassifier(ClassifierMixin, _AutoEstimator):
    """The best classifier that the time allows: `AutoClassifier(time_budget=60).fit(X, y)`."""

    _task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes_

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict_proba(self._table(X, reset=False))

    def _target(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y[y == y] if y.dtype.kind == "f" else y.astype(str))
        return y


class AutoRegressor(RegressorMixin, _AutoEstimator):
    """The best regressor that the time allows: `AutoRegressor(time_budget=60).fit(X, y)`."""

    _task = "regression"

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict_interval(self._table(X, reset=False), coverage)

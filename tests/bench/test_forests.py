import importlib
import math

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from tabwright.bench.execute import WORKER


@pytest.fixture
def forests(monkeypatch):
    monkeypatch.syspath_prepend(WORKER)
    return importlib.import_module("tabwright.bench.adapters.forests")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [(1, [1]), (4, [2, 1, 3, 4]), (100, [10, 1, 2, 4, 6, 8, 28, 46, 64, 82, 100])],
)
def test_max_features_follow_amlb(forests, columns, expected):
    assert forests.max_features_values(columns) == expected


def test_a_forest_grows_to_its_limit_or_its_deadline(forests):
    x = np.arange(20.0)[:, None]
    assert len(forests.grow(RandomForestRegressor(), x, x[:, 0], math.inf, trees=30).estimators_) == 30
    assert len(forests.grow(RandomForestRegressor(), x, x[:, 0], -math.inf).estimators_) == 10


def test_tuning_finds_that_one_useful_column_needs_all_columns(forests, monkeypatch):
    monkeypatch.setattr(forests, "TUNING_TREES", 10)
    x = np.random.default_rng(0).normal(size=(100, 4))
    tune = RandomForestRegressor(random_state=0), x, x[:, 0], "r2"
    assert forests.best_max_features(*tune, math.inf) == 4
    assert forests.best_max_features(*tune, -math.inf) == 2

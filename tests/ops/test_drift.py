import numpy as np
import pytest
from tables import mixed, quick

import tabwright

pytestmark = [
    pytest.mark.usefixtures("inline"),
    pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning"),
]


@pytest.fixture
def model():
    return quick(mixed(rows=1000)).model


def test_the_training_rows_have_not_drifted_nor_have_fresh_batches_of_any_size(model):
    assert tabwright.drift(model, mixed(rows=1000)).drift.max() < 1e-4
    batches = [mixed(rows=rows, seed=seed) for rows in (1, 10, 30, 100, 2000) for seed in range(1, 11)]
    assert sum(tabwright.drift(model, batch).drifted.sum() for batch in batches) <= 2  # of 250 columns


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("age", lambda values: values + 8),
        ("age", lambda values: values.where(values.index % 2 == 0)),
        ("visits", lambda values: values * 0),
        ("colour", lambda values: values.replace("red", "crimson")),
        ("town", lambda values: values.where(values.index % 2 == 0, "town1")),
    ],
)
def test_only_the_column_that_moved_has_drifted(model, column, change):
    batch = mixed(seed=1).drop(columns="y")
    found = tabwright.drift(model, batch.assign(**{column: change(batch[column])}))
    assert found.index[found.drifted].tolist() == [column] == found.index[:1].tolist()


def test_drift_is_the_population_stability_index():
    before, now = (np.random.default_rng(0).normal(mean, 1, 5000) for mean in (0, 0.5))
    edges = np.r_[-np.inf, np.quantile(before, np.arange(1, 10) / 10), np.inf]
    p, q = (np.histogram(values, edges)[0] / 5000 for values in (before, now))
    model = quick({"x": before, "y": before > 0}).model
    assert tabwright.drift(model, {"x": now}).drift["x"] == pytest.approx((q - p) @ np.log(q / p), rel=0.02)

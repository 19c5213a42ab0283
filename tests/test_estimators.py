import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import mixed

from tabwright import AutoClassifier, AutoRegressor, TabwrightWarning, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning")

CANNOT_HOLD = {
    "check_sample_weight_equivalence_on_dense_data": "copies of a row fall into different folds",
}


@parametrize_with_checks(
    [AutoClassifier(trials=1, cores=1), AutoRegressor(trials=1, cores=1)],
    expected_failed_checks=lambda estimator: CANNOT_HOLD,
)
@pytest.mark.usefixtures("inline")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_pipeline_is_cross_validated():
    table = mixed("regression")
    pipeline = make_pipeline(StandardScaler(), AutoRegressor(trials=1))
    assert cross_val_score(pipeline, table[["age", "income"]].to_numpy(), table.y, cv=2).min() > 0.4


@pytest.mark.usefixtures("inline")
def test_a_frame_with_categories_weights_and_groups():
    table = mixed().rename(columns={"age": "target", "visits": "weight"})
    x, y = table.drop(columns="y"), table.y
    estimator = AutoClassifier(trials=1).fit(x, y, sample_weight=np.arange(400) % 3, groups=table.town)
    assert estimator.score(x, y) > 0.8
    assert estimator.feature_names_in_.tolist() == [column.name for column in estimator.model_.schema.columns]
    assert evaluate(estimator.model_, table).score["roc_auc"] > 0.8  # it finds the target by its own name
    assert estimator.run_.record.validation == "5 grouped folds"


@pytest.mark.usefixtures("inline")
def test_a_warning_points_at_the_callers_line():
    table = mixed()
    x = table.drop(columns="y")
    estimator = AutoClassifier(trials=1).fit(x, table.y)
    with pytest.warns(TabwrightWarning, match="colour") as caught:
        estimator.predict(x.assign(colour="mauve"))
    assert [warning.filename for warning in caught] == [__file__]

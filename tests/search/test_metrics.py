import numpy as np
import pytest
from sklearn import metrics
from tables import mixed, quick

from tabwright.data import Target
from tabwright.errors import SettingsError
from tabwright.search.metrics import resolve_metric

BINARY = Target("y", "binary", "", ("no", "yes"), "object")
MULTICLASS = Target("y", "multiclass", "", ("a", "b", "c"), "object")
REGRESSION = Target("y", "regression", "")
RNG = np.random.default_rng(0)
TRUTH, WEIGHTS, CHANCE = RNG.integers(0, 2, 200), RNG.random(200), RNG.random(200).round(1) * 0.9 + 0.05
PROBABILITIES, LABELS = np.c_[1 - CHANCE, CHANCE], (CHANCE > 0.5).astype(int)


@pytest.mark.parametrize(
    ("name", "target", "ours", "function", "theirs", "higher"),
    [
        ("auc", BINARY, PROBABILITIES, metrics.roc_auc_score, CHANCE, True),
        ("neg_log_loss", BINARY, PROBABILITIES, metrics.log_loss, CHANCE, False),
        ("average_precision", BINARY, PROBABILITIES, metrics.average_precision_score, CHANCE, True),
        ("neg_brier_score", BINARY, PROBABILITIES, metrics.brier_score_loss, CHANCE, False),
        ("accuracy", BINARY, LABELS, metrics.accuracy_score, LABELS, True),
        ("f1_score", BINARY, LABELS, metrics.f1_score, LABELS, True),
        ("RMSE", REGRESSION, CHANCE, metrics.root_mean_squared_error, CHANCE, False),
        ("mae", REGRESSION, CHANCE, metrics.mean_absolute_error, CHANCE, False),
        ("r2", REGRESSION, CHANCE, metrics.r2_score, CHANCE, True),
    ],
)
def test_a_named_metric_is_scikit_learns_in_its_usual_units(name, target, ours, function, theirs, higher):
    metric = resolve_metric(name, target)
    assert metric(TRUTH, ours, WEIGHTS) == pytest.approx(function(TRUTH, theirs, sample_weight=WEIGHTS))
    assert metric.higher_is_better == higher


@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_every_scorer_name_suits_some_task(name):
    refusals = []
    for target in (BINARY, MULTICLASS, REGRESSION):
        try:
            resolve_metric(name, target)
        except SettingsError as error:
            refusals.append(error)
    assert len(refusals) < 3 or name.endswith("_samples")  # those are for several labels a row


def test_the_positive_class_is_the_one_named():
    expected = metrics.recall_score(TRUTH, LABELS, pos_label=0)
    assert resolve_metric("recall", BINARY, positive=0)(TRUTH, LABELS, np.ones(200)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("function", "needs", "higher"),
    [
        (lambda y, guess: np.mean((y == "yes") & (guess == "no")), "labels", False),
        (lambda y, probability: np.mean(probability[y == "yes"]), "probabilities", True),
        (metrics.roc_auc_score, "probabilities", True),
        (metrics.log_loss, "probabilities", False),
        (metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="yes"), "labels", True),
    ],
)
def test_a_function_sees_the_users_labels_and_its_direction_is_found(function, needs, higher):
    metric = resolve_metric(function, BINARY)
    assert (metric.needs, metric.higher_is_better) == (needs, higher)


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("acuracy", BINARY, "Did you mean 'accuracy'"),
        ("rmse", BINARY, "does not suit"),
        ("f1", MULTICLASS, "average"),
    ],
)
def test_a_misfit_is_told_before_the_search(name, target, message):
    with pytest.raises(SettingsError, match=message):
        resolve_metric(name, target)


@pytest.mark.usefixtures("inline")
def test_the_threshold_is_tuned_for_a_metric_on_labels_unless_given():
    def rare(seed, rows):
        table = mixed("regression", rows, seed)
        return table.assign(
            y=np.where(table.y + np.random.default_rng(seed).normal(0, 15, rows) > 140, "fraud", "ok")
        )

    table, unseen = rare(0, 2000), rare(1, 5000)
    tuned, fixed = (
        quick(table, metric="balanced_accuracy", positive="fraud", threshold=t).model for t in (None, 0.5)
    )
    assert tuned.threshold < 0.2 and fixed.threshold == 0.5
    scores = [metrics.balanced_accuracy_score(unseen.y, model.predict(unseen)) for model in (tuned, fixed)]
    assert scores[0] > scores[1] + 0.05
    assert (
        (tuned.with_threshold(0.3).predict(unseen) == "fraud") == (tuned.predict_proba(unseen)[:, 0] >= 0.3)
    ).all()


@pytest.mark.usefixtures("inline")
def test_a_lopsided_regression_metric_moves_the_predictions():
    table = mixed("regression", 1000)
    run = quick(table, metric=lambda y, guess: metrics.mean_pinball_loss(y, guess, alpha=0.9))
    assert (run.oof.prediction > run.oof.truth).mean() == pytest.approx(0.9, abs=0.06)

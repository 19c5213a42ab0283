"""The classic recipe, as users call it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from tables import mixed

import tabwright
from tabwright.data import Target
from tabwright.errors import SettingsError
from tabwright.learners import LEARNERS
from tabwright.learners.job import Shape
from tabwright.search.metrics import resolve_metric
from tabwright.search.recipes.classic import space

pytestmark = pytest.mark.usefixtures("inline")
QUICK = ["logistic_regression", "knn", "naive_bayes", "decision_tree"]


def classic(table, **settings):
    return tabwright.fit(table, "y", recipe="classic", cores=1, **settings)


@pytest.mark.parametrize(("task", "metric"), [("multiclass", "f1_macro"), ("regression", "rmse")])
def test_by_default_the_best_of_24_pipelines_is_refitted_on_all_rows(task, metric, tmp_path):
    table = mixed(task, 200)
    run = classic(table)
    board, (part,) = run.leaderboard, run.model.blend.parts
    assert board.status.tolist() == ["ok"] * 24
    assert (run.model.card.metric, run.record.validation) == (metric, "3 stratified folds")
    assert board.settings.str.match(r"imputer=\w+, scaler=\w+, feature_step=\w+").all()
    assert part.trial == board.trial[0]
    (member,) = part.members
    imputer = run.record.trials[part.trial].candidate.options["imputer"]
    assert member.view.fill[0] == pytest.approx(table.age.agg(imputer))
    assert run.score > 0.6 if task == "multiclass" else run.score < 0.6 * table.y.std()
    run.model.save(tmp_path / "model")
    np.testing.assert_array_equal(tabwright.load(tmp_path / "model").predict(table), run.model.predict(table))


def test_the_vote_is_of_the_best_three_distinct_learners():
    run = classic(mixed(rows=200), blend="vote", learners=QUICK)
    board = run.leaderboard
    assert set(board.learner) == set(QUICK)
    assert set(board.trial[board.weight > 0]) == set(board.drop_duplicates("learner").trial[:3])
    assert board.weight[board.weight > 0].tolist() == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("strategy", ["bayesian", "portfolio"])
def test_other_strategies_search_the_same_space(strategy):
    board = classic(mixed(rows=200), strategy=strategy, learners=QUICK, trials=12).leaderboard
    assert (board.status == "ok").all() and board.settings.str.startswith("imputer=").all()
    assert len(board) == 12 and board.score[0] > 0.75


def test_a_learner_of_the_other_task_is_refused_with_the_right_ones():
    with pytest.raises(SettingsError, match=r"no learner 'svc'.*svr"):
        classic(mixed("regression"), learners=["svc"])


def test_dates_and_text_are_learned_from():
    rng = np.random.default_rng(0)
    happy, day = rng.random(240) < 0.5, rng.integers(0, 700, 240)
    words = [f"order {row} was {'quite lovely' if good else 'truly awful'}" for row, good in enumerate(happy)]
    table = pd.DataFrame({"note": words, "day": pd.Timestamp("2024") + pd.to_timedelta(day, "D")})
    run = classic(table.assign(y=2 * happy + (day > 350)), learners=QUICK, trials=8)
    assert (run.leaderboard.status == "ok").all() and run.score > 0.9


def test_no_pipeline_fails_on_an_awkward_table():
    table = mixed("multiclass", 24).assign(lonely=[1.5] + [np.nan] * 23)
    table.loc[0, "y"], table.loc[1, "income"] = "rare", 1e12
    with pytest.warns(tabwright.TabwrightWarning, match="hardly be learned"):
        run = classic(table)
    assert set(run.leaderboard.status) == {"ok"}
    new = table.assign(income=3e38, age=np.nan, visits=-3e38)
    np.testing.assert_allclose(run.model.predict_proba(new).sum(axis=1), 1)


def test_macro_f1_is_scikit_learns_with_weights_and_absent_classes():
    rng = np.random.default_rng(0)
    truth, predicted, weights = rng.choice([0, 1, 3], 50), rng.choice([1, 3, 4], 50), rng.random(50)
    metric = resolve_metric("f1_macro", Target("y", "multiclass", "", tuple("abcde")))
    expected = f1_score(truth, predicted, average="macro", sample_weight=weights)
    assert metric(truth, predicted, weights) == pytest.approx(expected)


def test_a_time_budget_is_a_further_limit():
    run = classic(mixed(rows=200), time_budget=600, learners=QUICK)
    assert run.record.reason == "all trials were run" and len(run.leaderboard) == 24


def test_a_forest_short_of_time_gives_up_trees_before_rows():
    shape = Shape(rows=5000, numbers=20, categories=0, bins=5000, dense=20, outputs=1, classes=2)
    shrink, options = LEARNERS["extra_trees"].shrink, {"scaler": "none", "n_estimators": 200}
    assert shrink(options, shape, 0.6) == options | {"n_estimators": 102}
    assert shrink(options, shape, 0.001) == options | {"n_estimators": 30, "rows": 500}


def test_on_a_large_table_costly_pipelines_are_sampled():
    shape = Shape(rows=200_000, numbers=20, categories=0, bins=5000, dense=20, outputs=1, classes=2)
    candidate = space(tabwright.Settings(), shape).only(["svc"]).draw(np.random.default_rng(0))
    svc = LEARNERS["svc"]
    smaller = svc.shrink(candidate.options, shape, 0.1)
    assert smaller["rows"] < candidate.options["rows"] == 10_000
    assert 0.05 < svc.cost(smaller, shape) / svc.cost(candidate.options, shape) <= 0.1

"""The study: its protocol against scikit-learn's, its statistics, and the command."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import mixed
from typer.testing import CliRunner

import tabwright
from tabwright.cli import app
from tabwright.errors import DataError, SettingsError
from tabwright.study.design import DEFAULTS, Design, own_task, standard_tasks, synthetic_mixed
from tabwright.study.experiment import run_study

QUICK = ["logistic_regression", "naive_bayes", "decision_tree"]


def study(*arguments):
    return CliRunner().invoke(app, ["study", *map(str, arguments), "--cores", "1"], catch_exceptions=False)


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    tasks = standard_tasks(["breast_cancer", "wine", "digits"])
    return run_study(Design(tasks, trials=7, learners=QUICK[1:], auto_seconds=None, cores=1), folder), folder


def test_the_defaults_give_the_published_scores(public):
    scores = pd.read_csv(public[1] / "scores.csv")
    assert [*scores] == ["task", "method", "fold", "accuracy", "f1_macro", "auc"]
    assert [*scores.method.unique()] == [*DEFAULTS, "classic_best", "classic_vote"] and len(
        scores
    ) == 3 * 6 * 5
    means = scores.groupby(["task", "method"]).f1_macro.mean().round(3)
    assert means["breast_cancer", "default_logistic"] == 0.971
    assert means["wine", "default_logistic"] == 0.983
    assert means["digits", "default_knn"] == 0.979


def test_every_metric_of_a_default_matches_scikit_learn_fold_by_fold(public):
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(random_state=42))
    names = {"accuracy": "accuracy", "f1_macro": "f1_macro", "auc": "roc_auc_ovr"}
    folds = StratifiedKFold(5, shuffle=True, random_state=42)
    expected = cross_validate(forest, *load_wine(return_X_y=True), cv=folds, scoring=names)
    found = public[0].scores.query("task == 'wine' and method == 'default_forest'")
    for name in names:
        np.testing.assert_allclose(found[name], expected[f"test_{name}"], atol=1e-3)


@pytest.mark.usefixtures("inline")
@pytest.mark.parametrize(("pool", "trials"), [("full space", 7), ("first 3", 3)])
def test_a_selection_is_what_a_user_gets_from_that_many_trials(public, pool, trials):
    (task,) = standard_tasks(["breast_cancer"])
    train, test = task.split(task.load(), "target", task.type, 2)
    run = tabwright.fit(train, "target", recipe="classic", trials=trials, learners=QUICK[1:], random_state=44)
    (row,) = (
        public[0].selections.query("task == 'breast_cancer' and fold == 2 and pool == @pool").itertuples()
    )
    assert (row.settings, row.inner) == (run.leaderboard.settings[0], run.leaderboard.score[0])
    assert row.f1_macro == pytest.approx(tabwright.evaluate(run.model, test).score["f1_macro"])


def test_an_ablation_is_the_best_that_is_left_of_the_pool(public):
    results = public[0]
    left = results.trials.query("feature_step == 'none'").groupby(["task", "fold"]).inner.max()
    chosen = results.selections.query("pool == 'no feature step'").set_index(["task", "fold"]).inner
    pd.testing.assert_series_equal(chosen.sort_index(), left)
    assert "linear and kernel only" not in results.ablations().index
    assert results.budgets().trials.tolist() == [3, 6, 7] * 3


def test_the_comparison_pairs_outer_folds(public):
    wide = public[0].scores.pivot(index=["task", "fold"], columns="method", values="f1_macro")
    gains = wide.classic_best - wide[[*DEFAULTS]].mean(axis=1)
    row = public[0].comparisons().set_index(["method", "against"]).loc["classic_best", "average_default"]
    assert (row.wins, row.losses) == ((gains > 0).sum(), (gains < 0).sum())
    assert (row.difference, row.p_value) == pytest.approx((gains.mean(), wilcoxon(gains).pvalue))


def test_an_earlier_study_is_kept(public):
    before = (public[1] / "scores.csv").read_bytes()
    with pytest.raises(SettingsError, match="already holds"):
        study("--out", public[1])
    assert (public[1] / "scores.csv").read_bytes() == before


def test_a_users_table_with_the_auto_recipe(tmp_path):
    table = mixed("multiclass", 120).replace({"y": {"top": "<b>top</b>"}})
    table.loc[0, "y"], table.loc[1, "y"] = "rare", None
    table.to_csv(tmp_path / "shop.csv", sep=";", decimal=",", index=False)
    flags = ["--trials", 3, "--learners", "logistic_regression", "--time", 0.5, "--out", tmp_path / "out"]
    result = study(tmp_path / "shop.csv", "--target", "y", *flags)
    scores, page = pd.read_csv(tmp_path / "out/scores.csv"), (tmp_path / "out/report.html").read_text()
    assert result.exit_code == 0 and set(scores.task) == {"shop"} and scores.notna().all(axis=None)
    assert scores.query("method == 'auto'").fold.tolist() == [0, 1, 2, 3, 4]
    assert scores.query("method == 'default_logistic'").accuracy.mean() > 0.6
    assert "&lt;b&gt;top" in page and "<b>top" not in page and "has only 1 row" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "y"], "both DATA and --target"),
        (["--tasks", "wines"], "Did you mean 'wine'"),
        (["--trials", 0], "trials must be"),
        (["--tasks", "wine", "--learners", "svm"], "Did you mean 'svc'"),
    ],
)
def test_wrong_options_are_told(flags, message, tmp_path):
    with pytest.raises(SettingsError, match=message):
        study("--out", tmp_path, *flags)


@pytest.mark.parametrize(
    ("table", "message"), [(mixed("regression"), "compares classifiers"), (mixed(rows=8), "5 rows or more")]
)
def test_an_unsuitable_table_is_told(table, message):
    with pytest.raises(DataError, match=message):
        own_task(table, "y", {})


def test_the_generated_table_has_what_the_public_ones_lack():
    table = synthetic_mixed()
    assert table.equals(synthetic_mixed()) and table.select_dtypes(exclude="number").shape[1] == 3
    assert table.drop(columns="target").isna().any().all() and 0.2 < table.target.mean() < 0.3

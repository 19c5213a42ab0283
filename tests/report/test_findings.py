import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from tables import mixed, quick

import tabwright
from tabwright.errors import DataError
from tabwright.insight import importance
from tabwright.insight.scored import thin

pytestmark = [pytest.mark.usefixtures("inline"), pytest.mark.filterwarnings("error:.*report was not made")]


def test_the_views_are_those_of_the_out_of_fold_predictions(whole_run):
    run = whole_run[0]
    oof, views = run.oof, run.report.findings.views
    assert run.report.findings.constant.score.value == pytest.approx(run.record.baseline.value)
    if run.model.task == "regression":
        assert views.median_miss == pytest.approx((oof.truth - oof.prediction).abs().median(), rel=0.02)
        return
    assert views.confusion == metrics.confusion_matrix(oof.truth, oof.prediction).tolist()
    np.testing.assert_allclose(views.frame().f1, metrics.f1_score(oof.truth, oof.prediction, average=None))
    assert len(views.roc) == (1 if run.model.task == "binary" else 3)
    for roc, precision in zip(views.roc, views.precision_recall, strict=True):
        pair = oof.truth == roc.label, oof[f"p_{roc.label}"]
        assert roc.area == pytest.approx(metrics.roc_auc_score(*pair))
        assert precision.area == pytest.approx(metrics.average_precision_score(*pair))


def test_importances_and_dependence_recover_how_the_table_was_made(whole_run):
    run = whole_run[0]
    found = run.importances.set_index("column").importance
    assert found.is_monotonic_decreasing and set(found.index[:2]) == {"age", "income"}
    assert found.index[-1] == "visits" and abs(found["visits"]) < 0.05 * found["age"]
    output = {"binary": "yes", "multiclass": "top", "regression": "y"}[run.model.task]
    means = run.report.partial_dependence.set_index(["output", "column", "value"])["mean"][output]
    assert means["colour"].idxmax() == "red"
    assert np.corrcoef(means["age"].index.astype(float), means["age"])[0, 1] > 0.9
    if run.model.task == "regression":  # one unit of the target for each year
        assert np.polyfit(means["age"].index.astype(float), means["age"], 1)[0] == pytest.approx(1, abs=0.15)


def test_a_memorised_column_is_not_important():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 2)), columns=["signal", "noise"])
    table["y"] = table.signal + rng.normal(size=600)
    run = quick(table, learners=["forest"])
    unseen, seen = (
        report.importances.set_index("column").importance
        for report in (run.report, tabwright.report_on(run.model, table))
    )
    assert abs(unseen["noise"]) < 0.1 * unseen["signal"]
    assert seen["noise"] > abs(unseen["noise"]) + 0.05


def test_of_a_wide_table_the_columns_that_matter_are_measured(monkeypatch):
    monkeypatch.setattr(importance, "NANOSECONDS", 1e8)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 300))).add_prefix("x")
    found = quick(table.assign(y=table.x17 + table.x150 - table.x299)).importances
    assert set(found.column[:3]) == {"x17", "x150", "x299"}
    assert len(found) == 300 and found.importance.isna().sum() > 200


def test_a_model_too_slow_to_measure_still_has_a_page(monkeypatch):
    monkeypatch.setattr(importance, "NANOSECONDS", 1e3)
    run = quick(mixed())
    assert run.importances.importance.isna().all() and "Not measured" in run.report.html


def test_a_sample_keeps_rare_classes_and_the_classes_weights():
    truth = (np.arange(100_000) % 5000 == 1).astype(int)
    chosen, weights = thin(truth, np.ones(len(truth)), 400)
    assert len(chosen) < 450 and truth[chosen].sum() == 20
    np.testing.assert_allclose(np.bincount(truth[chosen], weights), np.bincount(truth))


def test_subgroups_are_scored_by_columns_that_the_model_does_not_read():
    table = mixed("regression", rows=600)
    table["site"] = np.where(table.index % 4, "calm", "noisy")
    table["y"] += (table.site == "noisy") * np.random.default_rng(1).normal(0, 25, 600)
    table.loc[:9, "y"] = np.nan
    with pytest.warns(tabwright.TabwrightWarning, match="10 of 600 rows have no value"):
        run = quick(table, ignore=["site"], subgroups=["Site", "age", "town", "visits"])
    found = run.report.subgroups.set_index(["column", "subgroup"])
    noisy = run.oof[table.site[run.oof.index] == "noisy"]
    assert found.score["site", "noisy"] == pytest.approx(
        metrics.root_mean_squared_error(noisy.truth, noisy.prediction)
    )
    assert found.low["site", "noisy"] > found.high["site", "calm"]
    assert set(found.rows.groupby("column").sum()) == {590}
    assert found.rows["age"].index[0].startswith(f"{table.age[10:].min():g} to ")
    assert found.rows["age", "(missing)"] == table.age[10:].isna().sum()
    assert found.rows["town"].index[-1] == "(9 other values)" and found.rows["visits"].index[0] == "0"
    assert "clearly worse on 1 subgroup" in run.report.html


def test_a_misspelt_subgroup_is_told_before_the_search(monkeypatch):
    monkeypatch.setattr("tabwright.runs.engine.Engine.run", lambda *_: pytest.fail("the search began"))
    with pytest.raises(DataError, match="Did you mean 'colour'"):
        quick(mixed(), subgroups=["color"])


@pytest.mark.parametrize(
    "settings",
    [
        {"group": "town"},
        {"time_column": "order"},
        {"weight": "visits"},
        {"test_share": 0.3},
        {"folds": 12},
        {"validation": mixed(seed=1, rows=150).assign(order=0)},
        {"metric": lambda y_true, y_pred: np.mean(y_true == y_pred)},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_every_way_to_validate_has_findings(settings):
    run = quick(mixed().assign(order=np.arange(400) // 4), subgroups=["colour"], **settings)
    findings = run.report.findings
    assert findings.score.value == pytest.approx(run.record.estimate.value)
    assert findings.constant.beaten and findings.simple.score.value > 0.7
    assert findings.constant.lead.rows == run.estimate.rows >= findings.simple.lead.rows
    assert findings.importances.columns[0] in ("age", "income")
    assert run.report.subgroups.rows.sum() == len(run.oof)
    if "validation" in settings:
        red = run.report.subgroups.set_index("subgroup").rows["red"]
        assert red == (settings["validation"].colour == "red").sum()

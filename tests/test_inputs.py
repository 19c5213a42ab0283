"""Inputs that have broken other tools, from the table to the predictions."""

import numpy as np
import pandas as pd
import pytest
from tables import mixed, quick

from tabwright import TabwrightWarning
from tabwright.errors import DataError

pytestmark = pytest.mark.usefixtures("inline")
lenient = pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning")
LEARNERS = ["boosting", "forest", "kernel_ridge", "linear", "mlp", "random_boosting"]


@lenient
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "labels", [["a"] * 59 + ["b"], ["a"] * 28 + ["b"] * 29 + ["c", "c", "d"], ["a"] * 58 + ["b", "c"]]
)
def test_a_class_of_one_or_two_rows_is_kept(learner, labels):
    run = quick(mixed(rows=60).assign(y=labels), learners=[learner])
    assert run.leaderboard.status.tolist() == ["ok"] and len(run.oof) == 60
    probabilities = run.model.predict_proba(mixed(rows=60))
    assert probabilities.shape == (60, len(set(labels))) and (probabilities > 0).all()


def test_rows_without_a_target_are_dropped_and_counted_and_infinity_is_refused():
    table = mixed("regression")
    table.loc[[5, 9], "y"] = np.nan
    with pytest.warns(TabwrightWarning, match="2 of 400 rows have no value"):
        assert quick(table).oof.index.tolist() == [row for row in range(400) if row not in (5, 9)]
    table.loc[7, "y"] = np.inf
    with pytest.raises(DataError, match=r"infinity, in row \d"):
        quick(table)


def test_a_level_that_no_row_has_is_ignored():
    table = mixed().astype({"y": pd.CategoricalDtype(["no", "never", "yes"])})
    assert quick(table).model.classes_.tolist() == ["no", "yes"]


@lenient
def test_ratings_are_classes_unless_told_otherwise():
    table = mixed("regression").assign(y=lambda frame: pd.qcut(frame.y, 5, labels=False) + 1)
    guessed = quick(table).model.target
    assert guessed.task == "multiclass" and "5 different whole numbers" in guessed.reason
    assert quick(table, task="regression").model.task == quick(table, metric="mae").model.task == "regression"


def test_a_target_of_one_value_and_twin_names_are_refused():
    with pytest.raises(DataError, match=r"'y'.*one class, 'same'"):
        quick(mixed().assign(y="same"))
    with pytest.raises(DataError, match="age"):
        quick(mixed().rename(columns={"income": "age"}))


def test_odd_names_work_and_are_shown_as_they_are():
    table = mixed().set_axis(["a[0]", "b,c", 'say "x"', "<d>", 7, 8], axis=1)
    model = quick(table, target=8).model
    assert [column.name for column in model.schema.columns] == ["a[0]", "b,c", 'say "x"', "<d>", "7"]
    assert (model.predict(table) == table[8]).mean() > 0.8


@lenient
@pytest.mark.parametrize("learner", LEARNERS)
def test_present_or_missing_is_a_signal_and_empty_columns_do_no_harm(learner):
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.5
    table = pd.DataFrame(
        {"flag": np.where(y, 1.0, np.nan), "empty": np.nan, "once": [2.0] + [np.nan] * 199, "y": y}
    )
    model = quick(table, learners=[learner]).model
    assert (model.predict(table) == y).all()
    assert not model.predict(table.assign(flag=None, once=None, empty="text")).any()


@pytest.mark.parametrize("learner", LEARNERS)
def test_infinity_and_huge_numbers_give_finite_outputs_and_a_count(learner):
    table = mixed("regression", 200)
    table.loc[:2, "income"] = [np.inf, -np.inf, 1e300]
    with pytest.warns(TabwrightWarning, match=r"3 .*'income'|'income'.* 3"):
        run = quick(table, learners=[learner])
    with pytest.warns(TabwrightWarning, match="income"):
        assert np.isfinite(run.model.predict(table)).all() and run.model.blend.parts


def test_equal_instants_predict_the_same():
    table = mixed("regression").assign(at=pd.date_range("2024-01-01", periods=400, freq="5h", tz="UTC"))
    table["y"] += 2 * table["at"].dt.hour
    model = quick(table).model
    zones = ["Asia/Tokyo", "America/Lima"] * 200
    written = [at.tz_convert(zone).isoformat() for at, zone in zip(table["at"], zones, strict=True)]
    for other in (table["at"].dt.tz_convert("Asia/Tokyo"), written):
        np.testing.assert_array_equal(model.predict(table.assign(at=other)), model.predict(table))


@lenient
def test_numbers_mixed_with_strings_follow_one_reported_rule():
    table = mixed().astype({"income": object})
    table.loc[:3, "income"] = "ask us"
    model = quick(table).model
    column = next(column for column in model.schema.columns if column.name == "income")
    assert column.kind == "number" and "mix of numbers" in column.reason
    np.testing.assert_array_equal(model.predict_proba(table[:2]), model.predict_proba(table)[:2])


@lenient
def test_an_id_is_left_out_and_very_many_levels_stay_small(tmp_path):
    table = mixed(rows=40_000).assign(id=lambda frame: "c" + frame.index.astype(str))
    table["shop"] = "s" + (table.index % 20_000).astype(str)
    model = quick(table, folds=2).model
    kinds = {column.name: column.kind for column in model.schema.columns}
    assert (kinds["id"], kinds["shop"]) == ("ignored", "category")
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 2e6


def test_a_column_that_gives_the_target_away_is_named():
    with pytest.warns(TabwrightWarning, match="'refund'.*gives the target away"):
        run = quick(mixed().assign(refund=lambda frame: (frame.y == "yes") * frame.income))
    assert run.model.card.profile.leaks == ("refund",)


@lenient
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("rows", [2, 10])
@pytest.mark.parametrize("y", [[0, 1] * 5, np.arange(10) * 1.5], ids=["classes", "values"])
def test_a_few_rows_of_one_feature_work(learner, rows, y):
    table = pd.DataFrame({"x": np.linspace(0.1, 1, 10), "y": y})[:rows]
    run = quick(table, learners=[learner])
    assert run.leaderboard.status.tolist() == ["ok"]
    assert np.isfinite(run.model.predict(table)).all()


def test_no_usable_feature_gives_a_labelled_constant():
    table = pd.DataFrame({"same": 1, "y": ["a", "a", "b"] * 10})
    with pytest.warns(TabwrightWarning, match="constant, because no column"):
        model = quick(table).model
    np.testing.assert_allclose(model.predict_proba(table[:1]), [[2 / 3, 1 / 3]])


def test_unseen_levels_warn_extra_columns_are_ignored_and_missing_ones_are_listed():
    table = mixed()
    model = quick(table).model
    with pytest.warns(TabwrightWarning, match=r"'colour'.*50|50.*'colour'"):
        assert len(model.predict(table[:4].assign(colour=["red", "red", "mauve", "teal"]))) == 4
    assert (model.predict(table.assign(extra="x")) == model.predict(table)).all()
    assert model.predict_proba(table[:0]).shape == (0, 2)
    with pytest.raises(DataError, match=r"age.*town"):
        model.predict(table.drop(columns=["age", "town"]))

"""Tables built so that any leak would show."""

import numpy as np
import pandas as pd
import pytest
from tables import mixed, quick

import tabwright
from tabwright.search.intake import take_in
from tabwright.search.posing import pose
from tabwright.settings import Settings

pytestmark = [
    pytest.mark.usefixtures("inline"),
    pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning"),
]
FAST = {"trials": 6, "learners": ["boosting", "kernel_ridge", "linear"]}


def validation_of(frame, **settings):
    return pose(take_in(frame, "y", Settings(**settings)), Settings(**settings), np.inf).problem.validation


def every_crossing(validation):
    """Outer folds, the folds within each, and those of the blend, as rows of the table."""
    for number in range(len(validation.folds)):
        train, valid = validation.fold(number)
        yield train, valid
        yield from ((train[learn], train[own]) for learn, own in validation.inner(train))
    yield from ((validation.scored[learn], validation.scored[own]) for learn, own in validation.crossings())


def patients():
    """A patient's rows are near copies with one label, which nothing about a new patient tells."""
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(150), 6))
    traits = rng.normal(size=(150, 3))[patient] + rng.normal(0, 0.01, (900, 3))
    frame = pd.DataFrame(traits, columns=list("abc")).assign(patient=patient, ward=[f"w{p}" for p in patient])
    return frame.assign(y=rng.integers(0, 2, 150)[patient])


def test_groups_never_straddle_any_fold():
    frame = patients()
    crossings = list(every_crossing(validation_of(frame, group="patient")))
    assert len(crossings) == 35
    assert all(set(frame.patient[learn]).isdisjoint(frame.patient[own]) for learn, own in crossings)
    assert quick(frame, **FAST).score > 0.95
    assert quick(frame, group="patient", **FAST).score < 0.62


def test_the_users_folds_are_kept_within_folds_too():
    frame = patients().assign(fold=lambda frame: "f" + (frame.patient % 4).astype(str))
    crossings = list(every_crossing(validation_of(frame, fold_column="fold")))
    assert all(set(frame.fold[learn]).isdisjoint(frame.fold[own]) for learn, own in crossings)
    run = quick(frame, fold_column="fold", **FAST)
    assert run.score < 0.62 and run.record.validation == "your 4 folds"


def test_time_folds_only_look_forward_and_the_model_sees_the_newest_rows():
    rng = np.random.default_rng(0)
    day = rng.permutation(np.repeat(np.arange(180), 5))
    frame = pd.DataFrame(
        {"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"), "label": [f"d{d}" for d in day]}
    )
    frame["y"] = rng.normal(size=180)[day]  # shared within a day, and new on each
    assert all(
        day[learn].max() < day[own].min()
        for learn, own in every_crossing(validation_of(frame, time_column="day"))
    )
    assert quick(frame, **FAST).score < 0.6
    assert quick(frame, time_column="day", **FAST).score > 0.85

    frame = frame.assign(
        x=rng.normal(size=900), shop=np.where((day > 165) & (rng.random(900) < 0.7), "new", "old")
    )
    frame["y"] = frame.x + 5 * (frame.shop == "new")
    model = quick(frame.drop(columns="label"), time_column="day").model
    assert (model.predict(frame) - frame.x)[frame.shop == "new"].mean() > 2


def test_a_validation_table_is_what_is_scored():
    train, other = mixed("regression"), mixed("regression", 200, seed=1)
    run = quick(train, validation=other.assign(y=other.y + 50))
    assert run.oof.index.tolist() == list(range(400, 600))
    assert run.score > 40


def test_held_back_rows_reach_neither_the_search_nor_the_model():
    frame = patients()
    run = quick(frame, test_share=0.2, group="patient")
    held = frame.drop(run.oof.index)
    assert len(held) == run.estimate.rows == 180 and set(held.patient).isdisjoint(
        frame.patient[run.oof.index]
    )
    assert run.score == pytest.approx(tabwright.evaluate(run.model, held).score["roc_auc"])


@pytest.mark.parametrize("roles", [{}, {"group": "group"}, {"time_column": "time"}])
@pytest.mark.parametrize("learner", ["boosting", "forest", "kernel_ridge", "linear"])
def test_every_row_keeps_its_own_weight(roles, learner):
    """Heavy rows follow x and light rows oppose it."""
    rng = np.random.default_rng(0)
    x, heavy = rng.normal(size=600), rng.random(600) < 0.4
    frame = pd.DataFrame({"x": x.round(1), "y": np.where(heavy, x, -x), "w": np.where(heavy, 1000, 1)})
    frame = frame.assign(group=rng.integers(0, 60, 600), time=rng.integers(0, 30, 600)).sample(
        frac=1, random_state=0
    )
    frame.loc[frame.index[:20], "y"] = np.nan
    run = quick(frame, weight="w", learners=[learner], ignore=["group", "time"], **roles)
    assert np.corrcoef(run.model.predict(frame), frame.x)[0, 1] > 0.8
    assert run.score < 0.6


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_intervals_hold_what_they_claim(task):
    run, unseen = quick(mixed(task, 1500), trials=2), mixed(task, 20_000, seed=1)
    low, high = run.interval
    assert low < tabwright.evaluate(run.model, unseen).score.iloc[0] < high
    assert high - low < 0.15 * run.score
    if task == "regression":
        bounds = run.model.predict_interval(unseen, 0.9)
        assert 0.87 < unseen.y.between(*bounds.T).mean() < 0.94


def test_one_group_cannot_be_divided():
    with pytest.raises(ValueError, match="two groups"):
        quick(mixed().assign(site="a"), group="site")

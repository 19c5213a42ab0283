import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from tables import mixed, quick

import tabwright
from tabwright.errors import ModelFileError, SettingsError


def test_a_run_beats_the_constant_and_its_score_is_that_of_its_out_of_fold_predictions(whole_run):
    run, table, _ = whole_run
    oof = run.oof
    assert oof.truth.tolist() == table.y.tolist()
    expected = {
        "binary": lambda: metrics.roc_auc_score(oof.truth, oof.p_yes),
        "multiclass": lambda: metrics.log_loss(oof.truth, oof.filter(like="p_")),
        "regression": lambda: metrics.root_mean_squared_error(oof.truth, oof.prediction),
    }[run.model.task]()
    assert run.score == pytest.approx(expected)
    assert run.interval[0] < run.score < run.interval[1]
    assert run.score > 0.9 if run.model.task == "binary" else run.score < 0.6 * run.record.baseline.value


def test_the_leaderboard_has_every_trial(whole_run):
    board = whole_run[0].leaderboard
    assert sorted(board.trial) == list(range(8)) and set(board.status) == {"ok"}
    assert board.weight.sum() == pytest.approx(1)
    assert (board[["spread", "fit_seconds", "predict_microseconds"]] > 0).all(axis=None)
    assert board.learner.nunique() >= 3


def test_a_folder_reopens_as_the_run(whole_run):
    run, table, folder = whole_run
    reopened = tabwright.open_run(folder)
    assert (reopened.score, reopened.interval) == (run.score, run.interval)
    pd.testing.assert_frame_equal(reopened.leaderboard, run.leaderboard)
    pd.testing.assert_frame_equal(reopened.oof, run.oof)
    pd.testing.assert_frame_equal(reopened.model.predict_frame(table), run.model.predict_frame(table))
    assert len(pd.read_csv(folder / "leaderboard.csv")) == 8


def test_a_run_is_saved_later_but_never_over_another(whole_run, tmp_path):
    run = whole_run[0]
    run.save(tmp_path)
    with pytest.raises(SettingsError, match="earlier run"):
        run.save(tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(ModelFileError, match="upgrade"):
        tabwright.open_run(tmp_path)
    with pytest.raises(ModelFileError, match="whole run"):
        tabwright.open_run(tmp_path / "absent")


def test_the_library_is_quiet_unless_asked(capfd):
    quick(mixed())
    assert capfd.readouterr() == ("", "")
    quick(mixed(), verbose=True)
    summary, progress = capfd.readouterr()
    assert "binary classification" in progress and "best AUC" in progress
    assert "95% interval" in summary and "constant" in summary


@pytest.mark.usefixtures("inline")
def test_an_array_is_a_table_with_numbered_columns():
    x = np.random.default_rng(0).normal(size=(200, 3))
    model = quick(np.c_[x, x[:, 0] + x[:, 1]], target=3).model
    assert np.corrcoef(model.predict(x), x[:, 0] + x[:, 1])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time_buget": 5}, "Did you mean 'time_budget'"),
        ({"time_budget": -1}, "time_budget must be a number"),
        ({"trials": 2.5}, "whole number"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
        ({"learners": ["boostin"]}, "Did you mean 'boosting'"),
        ({"positive": "maybe"}, "not a class"),
        ({"resume": True}, "name its folder"),
    ],
)
@pytest.mark.usefixtures("inline")
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        quick(mixed(), **settings)

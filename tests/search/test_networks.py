"""The recipe `networks`, as its users meet it."""

import re

import numpy as np
import pytest
from tables import mixed
from typer.testing import CliRunner

import tabwright
from tabwright.cli import app
from tabwright.errors import SettingsError
from tabwright.search.recipes import networks
from tabwright.search.strategies import BayesianSearch, History
from tabwright.search.surrogate import GaussianProcess
from tabwright.search.trials import Trial
from tabwright.settings import Settings


def fit(table, **settings):
    return tabwright.fit(
        table, "y", **{"recipe": "networks", "cores": 1, "trials": 6, "epochs": 20} | settings
    )


def test_the_defaults_are_a_hundred_trials_of_a_hundred_epochs_and_a_score_from_untouched_rows(
    inline, tmp_path
):
    table = mixed(rows=500)
    run = tabwright.fit(table, "y", recipe="networks", cores=1, out=tmp_path)
    board = run.leaderboard
    assert len(board) == board.settings.nunique() == 100 and set(board.status) == {"ok"}
    layer = r"(relu|tanh|hermite2) (5|10|15|20|25|30)"
    assert board.settings.str.fullmatch(rf"{layer}( > {layer}){{2,4}}, rate=0\.0{{1,3}}1").all()
    assert (run.record.metric, len(run.oof), run.estimate.rows) == ("accuracy", 100, 100)
    assert run.score == run.record.test.value > 0.75 and board.weight[0] == 1
    for trial in tabwright.open_run(tmp_path).record.trials:
        lengths = {name: len(curve) for name, curve in trial.curves.items()}
        assert lengths == dict.fromkeys(("loss", "valid_loss", "accuracy", "valid_accuracy"), 100)
    np.testing.assert_array_equal(
        tabwright.load(tmp_path).predict_proba(table), run.model.predict_proba(table)
    )


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_other_tasks_beat_a_constant(inline, task):
    run = fit(mixed(task), learning_rates=0.01, test_share=0)
    baseline = run.record.baseline.value
    assert run.record.test is None
    assert run.score > 1.4 * baseline if task == "multiclass" else run.score < 0.7 * baseline


def test_the_model_is_the_very_network_that_was_validated(inline):
    table = mixed()
    run = fit(table, epochs=1, trials=1)
    np.testing.assert_allclose(
        run.model.predict_proba(table.iloc[run.oof.index])[:, 1], run.oof.p_yes, atol=1e-5
    )


def test_a_trial_that_diverges_is_recorded_as_failed():
    with pytest.warns(tabwright.TabwrightWarning, match="trials failed"):
        run = fit(mixed("regression"), learning_rates=[0.01, 100], activations="relu", trials=10)
    board = run.leaderboard
    failed = board[board.status == "failed"]
    assert failed.settings.str.contains("rate=100").all() and failed.note.str.contains("Divergence").all()
    assert "rate=0.01" in board.settings[0]


def test_flags_change_every_range_and_the_strategy(inline, tmp_path, monkeypatch):
    strategies, propose = [], BayesianSearch.propose
    monkeypatch.setattr(
        BayesianSearch, "propose", lambda *given: strategies.append(given[0]) or propose(*given)
    )
    mixed().to_csv(tmp_path / "table.csv", index=False)
    flags = (
        "--target y --recipe networks --trials 8 --cores 1 --layers 1,2 --units 7 --units 9 --epochs 5 "
        "--activations hermite3,tanh --learning-rates 0.02 --batch-sizes 16 --initial-points 3 "
        "--gp-alpha 0.1 --gp-beta 1 --acquisition expected_improvement"
    )
    result = CliRunner().invoke(
        app, ["fit", str(tmp_path / "table.csv"), "--out", str(tmp_path), *flags.split()]
    )
    assert result.exit_code == 0, result.output
    layer = r"(hermite3|tanh) [79]"
    for text in tabwright.open_run(tmp_path).leaderboard.settings:
        assert re.fullmatch(rf"{layer}( > {layer})?, rate=0.02, epochs=5, batch=16", text)
    used = strategies[0]
    assert (used.initial_points, used.alpha, used.beta, used.acquisition) == (
        3,
        0.1,
        1,
        "expected_improvement",
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"units": [10, 0]}, "Each of units must be a whole number from 1"),
        ({"layers": "3-5"}, "Each of layers must be a whole number"),
        ({"layers": []}, "at least one value"),
        ({"activations": ["hermite"]}, "Did you mean 'hermite"),
        ({"activations": "hermite99"}, "'hermite40', not 'hermite99'"),
        ({"recipe": "auto"}, "epochs is a setting of the recipe 'networks'"),
        ({"strategy": "random", "gp_beta": 1}, "gp_beta is a setting of the strategy 'bayesian'"),
    ],
)
def test_a_wrong_setting_is_named(inline, settings, message):
    with pytest.raises(SettingsError, match=message):
        fit(mixed(), **settings)


@pytest.mark.parametrize(
    "acquisition", ["confidence_bound", "expected_improvement", "probability_of_improvement"]
)
def test_each_acquisition_homes_in_on_a_structure_and_leaves_those_that_fail(acquisition):
    strategy = BayesianSearch(
        networks.space(Settings(), None), lambda trial: trial.score, acquisition=acquisition
    )
    trials = []
    for number in range(60):
        candidate = strategy.propose(number, History(trials, []), np.random.default_rng(number))
        given = candidate.options
        score = (given["activation2"] != "tanh") + abs(given["units1"] - 20) / 10 + (given["layers"] != 4)
        trials.append(Trial(number, candidate, "failed" if given["rate"] == 0.01 else "ok", score=score))
    assert len({trial.candidate.key for trial in trials}) == 60
    late = [trial for trial in trials[30:] if trial.status == "ok"]
    # Random search would keep 20, with a mean of 2.1.
    assert len(late) > 25 and np.mean([trial.score for trial in late]) < 1


def test_a_pending_point_narrows_the_spread_and_leaves_the_mean():
    points = np.linspace(0, 1, 6)[:, None]
    process, there = GaussianProcess.fit(points, np.sin(3 * points[:, 0]), 0.001), np.array([[2.0]])
    (mean, spread), (later_mean, later_spread) = (
        process.predict(there, there[:0]),
        process.predict(there, there),
    )
    assert later_mean == pytest.approx(mean) and later_spread < 0.9 * spread

"""What each release stored opens whole. `keep.py` adds a release's folder, which is then never changed."""

from pathlib import Path
from typing import get_args

import pandas as pd
import pytest

import tabwright
from tabwright.bench.results import read_results
from tabwright.model.member import Form

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
MODELS = sorted(Path(__file__).parent.rglob("*.tabwright"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_models_predict_what_they_did(release):
    for model in release.rglob("*.tabwright"):
        predicted = tabwright.load(model).predict_frame(release / "table.csv")
        stored = pd.read_csv(release / f"{model.stem}-predicted.csv")
        pd.testing.assert_frame_equal(predicted, stored, check_dtype=False, rtol=1e-4, atol=1e-4)


def test_every_form_is_in_a_stored_model():
    parts = [part for model in MODELS for part in tabwright.load(model).blend.parts]
    assert {type(form) for part in parts for form in part.members[0].forms} == set(get_args(Form))


@each_release
def test_a_run_opens_with_its_trials_predictions_gate_and_report(release):
    run = tabwright.open_run(release / "run")
    stored = pd.read_csv(release / "run/leaderboard.csv")
    pd.testing.assert_frame_equal(run.leaderboard.drop(columns="note"), stored.drop(columns="note"))
    assert len(run.oof) + run.record.test.rows == len(run.ledger) == 150
    assert run.record.gate and run.passed
    assert set(run.report.subgroups.column) == {"town"} and "advert" in run.report.html


@pytest.mark.usefixtures("inline")
@each_release
def test_a_run_serves_as_precedent_and_champion(release):
    run = tabwright.fit(release / "table.csv", like=release / "run", champion=release / "run")
    assert [check.name for check in run.record.gate if check.passed] == ["champion"]


@each_release
def test_benchmark_results_keep_every_value(release):
    stored = pd.read_csv(release / "results.csv")
    assert read_results(release / "results.csv")[stored.columns].notna().equals(stored.notna())

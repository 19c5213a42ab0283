import dataclasses
import html
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from tables import mixed, quick

import tabwright
from tabwright.errors import SettingsError, TabwrightWarning
from tabwright.insight.material import Material
from tabwright.model.forest import Forest
from tabwright.search.trials import Candidate

pytestmark = [pytest.mark.usefixtures("inline"), pytest.mark.filterwarnings("error:.*report was not made")]


def words(page):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def test_a_saved_run_has_its_page_and_reopens_with_its_findings(whole_run):
    run, _, folder = whole_run
    page = (folder / "report.html").read_text()
    shown, classes = words(page), run.model.task != "regression"
    assert (
        shown.index("It has learned something real")
        < shown.index(f"{run.score:#.4g}")
        < shown.index("Leaderboard")
    )
    views = ["Confusion matrix", "ROC", "Precision and recall", "Calibration"] if classes else ["Residuals"]
    rest = ["Permutation importance", "Partial dependence", "Best score against time", "Scores by learner"]
    for expected in [
        *views,
        *rest,
        "What is in the blend",
        "holds no training rows",
        run.model.card.fingerprint,
    ]:
        assert expected in shown
    assert not re.search(r"<script|<link|\bsrc=|href=\"[^#]|url\([^#]", page)
    reopened = tabwright.open_run(folder)
    pd.testing.assert_frame_equal(reopened.importances, run.importances)
    assert reopened.report.html == page


def test_a_notebook_gets_the_page_in_a_frame(whole_run):
    frame = whole_run[0]._repr_html_()
    assert frame.startswith("<iframe sandbox") and frame.count("<") == 2
    assert "Can you trust it?" in frame


def test_without_a_folder_the_work_waits_and_a_pickle_holds_no_rows(monkeypatch, tmp_path):
    calls, examine, table = [], Material.examine, mixed()
    monkeypatch.setattr(Material, "examine", lambda material: calls.append(1) or examine(material))
    run = quick(table, metric=lambda y_true, y_pred: np.mean(y_true == y_pred))
    assert not calls
    pickled = pickle.dumps(run)
    assert table.income.to_numpy(np.float32)[:8].tobytes() not in pickled
    assert len(pickled) < len(pickle.dumps((run.model, run.record, run.oof))) + 30_000
    pd.testing.assert_frame_equal(pickle.loads(pickled).importances, run.importances)
    run.save(tmp_path)
    assert len(calls) == 1 and (tmp_path / "report.html").exists()


def test_no_report_leaves_none_not_even_an_earlier_runs(tmp_path):
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(SettingsError, match=r"report\.html"):
        quick(mixed(), out=tmp_path)
    run = quick(mixed(), out=tmp_path, overwrite=True, report=False)
    assert not {"report.html", "findings.json"} & {file.name for file in tmp_path.iterdir()}
    assert run._repr_html_() is None
    with pytest.raises(SettingsError, match="report=False"):
        _ = run.importances


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("tabwright.insight.material.Material.of_run", MemoryError),
        ("tabwright.insight.material.importances", KeyboardInterrupt),
        ("tabwright.runs.run.run_page", ZeroDivisionError),
    ],
)
def test_a_report_that_fails_costs_nothing_else(step, error, monkeypatch, tmp_path):
    def fail(*_):
        raise error

    monkeypatch.setattr(step, fail)
    with pytest.warns(TabwrightWarning, match="report was not made"):
        run = quick(mixed(), out=tmp_path)
    assert tabwright.open_run(tmp_path).score == run.score > 0.8
    assert not (tmp_path / "report.html").exists()


def test_damaged_findings_do_not_keep_a_run_from_opening(whole_run, tmp_path):
    whole_run[0].write_record(tmp_path)
    whole_run[0].model.save(tmp_path / "model.tabwright")
    (tmp_path / "findings.json").write_text("{")
    with pytest.warns(TabwrightWarning, match="findings.json"):
        assert tabwright.open_run(tmp_path).score == whole_run[0].score


@pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning")
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda t: t.assign(outcome=t.y), "Do not rely on it yet. A column gives the target away"),
        (lambda t: t.assign(y=np.resize(["a", "b"], 400)), "Do not rely on it yet. It is not clearly better"),
        (lambda t: t[["y"]].assign(same=1), "The model predicts a constant"),
        (lambda t: t.assign(y=t.y.mask(t.index < 3, "rare")), "can hardly be learned: 'rare'"),
        (lambda t: t.head(12), "rests on only 12 rows"),
        (lambda t: t.assign(y=t.town), "6 others"),
    ],
    ids=["leak", "noise", "no columns", "rare class", "tiny", "many classes"],
)
def test_the_page_says_what_is_wrong(change, expected):
    assert expected in words(quick(change(mixed())).report.html)


def test_the_card_says_when_a_model_holds_rows(monkeypatch):
    monkeypatch.setattr(Forest, "holds_rows", True, raising=False)
    shown = words(quick(mixed(), intended_use="Only for the spring campaign.", random_state=7).report.html)
    assert "The model file holds training rows" in shown
    assert "Only for the spring campaign." in shown and "Seed 7" in shown


def page_with_trials(change):
    """Of a run whose trials 0 to 4 are changed copies of its only one."""
    run = quick(mixed())
    trials = tuple(replace(run.record.trials[0], number=number, **change(number)) for number in range(5))
    return words(dataclasses.replace(run, record=replace(run.record, trials=trials)).report.html)


def test_near_ties_failures_and_preprocessing_choices_are_shown():
    def change(number):
        candidate = Candidate("knn", {"imputer": "mean", "scaler": ("robust", "minmax")[number % 2]})
        outcome = (
            {"score": (0.95, 0.949, 0.9, 0.1)[number]} if number < 4 else {"score": None, "status": "failed"}
        )
        return {"candidate": candidate, **outcome}

    shown = page_with_trials(change)
    assert "0.9500 best" in shown and "0.9490 near-tie" in shown and "0.9000 near-tie" not in shown
    assert "failed" in shown and "Scores by scaler" in shown and "Scores by imputer" not in shown


def test_the_best_three_networks_are_drawn_with_their_curves():
    def change(number):
        options = {
            "layers": 2,
            "units1": 30,
            "activation1": "relu",
            "units2": number + 5,
            "activation2": "hermite2",
        }
        curves = {name: [0.7, 0.6, None] for name in ("loss", "valid_loss", "accuracy", "valid_accuracy")}
        return {"candidate": Candidate("network", options), "score": 0.5 + number / 10, "curves": curves}

    shown = page_with_trials(change)
    assert re.findall(r"30 relu (\d) hermite2", shown) == ["9", "8", "7"] and shown.count("Epoch") == 6


def test_a_new_table_gets_the_views_and_is_held_to_the_estimate(whole_run):
    model = whole_run[0].model
    table = mixed(model.task, seed=5)
    report = tabwright.report_on(model, table, subgroups="colour")
    assert report.findings.score.value == pytest.approx(tabwright.evaluate(model, table).score.iloc[0])
    assert set(report.importances.column[:2]) == {"age", "income"} and report.subgroups.rows.sum() == 400
    changed = words(tabwright.report_on(model, table.assign(age=80 - table.age)).html)
    assert "It scores worse than training estimated" in changed and "Permutation importance" in changed


def test_the_evaluate_command_writes_the_page(tmp_path):
    quick(mixed()).model.save(tmp_path / "m.tabwright")
    mixed(seed=5).query("y == 'yes'").to_csv(tmp_path / "new.csv", index=False)  # so AUC is undefined
    arguments = ["evaluate", "m.tabwright", "new.csv", "--subgroup", "colour", "--out", "new.html"]
    done = subprocess.run(
        [sys.executable, "-m", "tabwright", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "green" in done.stdout, done.stderr
    assert "These rows cannot show" in words((tmp_path / "new.html").read_text())

import io
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest
from tables import mixed

import tabwright


def command(*words, cwd=None, given=None):
    arguments = [sys.executable, "-m", "tabwright", *map(str, words)]
    return subprocess.run(arguments, cwd=cwd, input=given, capture_output=True, text=True)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    table = mixed().assign(code=lambda frame: frame.index.map("{:05}".format))
    table.assign(y=table.y.map({"no": "-1", "yes": "=SUM(A1)"})).to_csv(folder / "churn.csv", index=False)
    return folder, command(
        "fit", "churn.csv", "--target", "Y", "--trials", 1, "--types", "visits=category", cwd=folder
    )


def test_fit_states_the_task_and_ends_with_a_command_that_works(fitted):
    folder, done = fitted
    assert done.returncode == 0 and "binary classification" in done.stderr
    assert "Baseline" in done.stdout and "'code'" in done.stdout
    words = done.stdout.splitlines()[-1].split()[2:-1]
    predicted = pd.read_csv(io.StringIO(command(*words, "churn.csv", cwd=folder).stdout))
    assert predicted.columns.tolist() == ["prediction", "p_-1", "p_=SUM(A1)"]
    assert set(predicted.prediction) == {"-1", "'=SUM(A1)"} and len(predicted) == 400
    assert {"model.tabwright", "leaderboard.csv", "run.json"} <= {
        file.name for file in (folder / "runs/churn").iterdir()
    }


def test_predict_reads_standard_input_and_keeps_codes_as_written(fitted):
    folder, _ = fitted
    rows = (folder / "churn.csv").read_text()
    assert (
        command(
            "predict", "runs/churn", "-", "--keep", "code", "--out", "p.parquet", cwd=folder, given=rows
        ).returncode
        == 0
    )
    predicted = pd.read_parquet(folder / "p.parquet")
    assert predicted.code[7] == "00007"
    assert (
        predicted.prediction.tolist()
        == tabwright.load(folder / "runs/churn").predict(folder / "churn.csv").tolist()
    )


def test_a_streamed_file_warns_once_for_each_column(fitted):
    folder, _ = fitted
    table = mixed(rows=250_000).assign(town=lambda frame: "new" + (frame.index // 999).astype(str))
    table.to_parquet(folder / "many.parquet", row_group_size=50_000)
    done = command("predict", "runs/churn", "many.parquet", "--out", "many.csv", cwd=folder)
    assert done.stderr.count("column 'town'") == 1
    assert len(pd.read_csv(folder / "many.csv")) == 250_000


def test_evaluate_and_profile(fitted):
    folder, _ = fitted
    lines = command("evaluate", "runs/churn", "churn.csv", cwd=folder).stdout.splitlines()
    assert float(next(line for line in lines if "roc_auc" in line).split()[1]) > 0.9
    shown = command("profile", "churn.csv", "--target", "y", cwd=folder).stdout
    assert "ignored" in shown and "category" in shown and "is binary" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "churn.csv", "--target", "incme"], "Did you mean 'income'"),
        (["fit", "absent.csv", "--target", "y"], "absent.csv"),
        (["fit", "churn.csv", "--target", "y", "--out", "runs/churn"], "earlier run"),
        (["predict", "churn.csv", "churn.csv"], "not a Tabwright file"),
        (["predict", "runs/churn", "churn.csv", "--out", "churn.csv"], "replace an input"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(fitted, words, message):
    done = command(*words, cwd=fitted[0])
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert [folder.name for folder in (fitted[0] / "runs").iterdir()] == ["churn"]


def test_every_setting_has_a_flag_and_help_imports_nothing_heavy():
    program = (
        "import sys, typer, tabwright.cli as cli;"
        "print(*(p.name for p in typer.main.get_command(cli.app).commands['fit'].params), *sys.modules)"
    )
    names = set(
        subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, check=True
        ).stdout.split()
    )
    assert {item.name for item in fields(tabwright.Settings)} <= names
    assert not names & {"numpy", "pandas"}

"""A real `mlflow server`, a real `mlflow models serve`, and trackers that fail."""

import subprocess
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import requests
from loopback import Reply, closed_port, eventually, free_port, running, serving
from msgspec.structs import replace
from tables import mixed, quick

import tabwright
from tabwright.cli import with_bare_track
from tabwright.errors import SettingsError
from tabwright.tracking import post
from tabwright.tracking.tracker import Tracker

pytestmark = [
    pytest.mark.skipif(not find_spec("mlflow"), reason="needs MLflow"),
    pytest.mark.usefixtures("inline"),
]

ODD = "cost ($/kg) ../x"  # not a name that MLflow takes for a metric


class Server:
    def __init__(self, address):
        self.address = address

    def ask(self, path, **body):
        send = requests.post if path.endswith("search") else requests.get
        options = {"json": body} if path.endswith("search") else {"params": body}
        return send(f"{self.address}/api/2.0/mlflow/{path}", timeout=60, **options).json()

    def runs(self, experiment, kind):
        """Each as one dict of its info, params, tags and latest metrics."""
        found = self.ask("experiments/get-by-name", experiment_name=experiment).get("experiment")
        query = f"tags.`tabwright.kind` = '{kind}'"
        runs = self.ask("runs/search", experiment_ids=[found["experiment_id"]], filter=query) if found else {}
        return [
            run["info"] | {item["key"]: item["value"] for items in run["data"].values() for item in items}
            for run in runs.get("runs", [])
        ]

    def history(self, run, key):
        points = self.ask("metrics/get-history", run_id=run["run_id"], metric_key=key, max_results=1000)
        return {point.get("step", 0): point["value"] for point in points.get("metrics", [])}


@pytest.fixture(scope="module")
def server(tmp_path_factory, no_outside):
    folder, port = tmp_path_factory.mktemp("mlflow"), free_port()
    arguments = ("server", "--host", "127.0.0.1", "--port", port, "--workers", 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
        patch.setattr(post, "SILENCE_SECONDS", 100.0)  # these tests are not about a busy machine
        patch.setattr(post, "LINGER_SECONDS", 100.0)
        with running("mlflow", *arguments, log=folder / "log", cwd=folder):
            eventually(lambda: requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok)
            yield Server(f"http://127.0.0.1:{port}")


def table(**options):
    return mixed(**options).rename(columns={"income": ODD})


def git(*words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *words], check=True, capture_output=True, text=True
    ).stdout.strip()


def test_a_fit_is_visible_as_it_runs_and_its_model_is_served(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git("init", "--initial-branch=idea")
    git("commit", "--allow-empty", "--message=First")
    tried, midway = Tracker.tried, []

    def tried_and_seen(self, trial):
        tried(self, replace(trial, curves={"valid_loss": [0.5, None, 0.25]}))  # as a network has
        if trial.number == 0:  # the search waits here, so what is seen was sent during it
            eventually(lambda: [child for child in server.runs("churn", "trial") if "score" in child])
            midway.extend(server.runs("churn", "fit"))

    monkeypatch.setattr(Tracker, "tried", tried_and_seen)
    address = server.address.replace("//", "//me:dummy-password@")
    with warnings.catch_warnings(action="error", category=tabwright.TabwrightWarning):
        run = quick(
            table(), trials=3, learners=["boosting"], track=address, experiment="churn", floor=0.5, out="run"
        )

    (parent,), children = server.runs("churn", "fit"), server.runs("churn", "trial")
    assert [seen["status"] for seen in midway] == ["RUNNING"] and parent["status"] == "FINISHED"
    assert parent["score"] == run.score and parent["tabwright.gate"] == "passed" and parent["learners"]
    assert parent["run_name"] == f"y by auto, idea@{git('rev-parse', 'HEAD')[:7]}"
    assert parent["tabwright.fingerprint"] == run.model.card.fingerprint
    assert (parent["mlflow.source.git.commit"], parent["mlflow.source.git.branch"]) == (
        git("rev-parse", "HEAD"),
        "idea",
    )
    assert list(server.history(parent, "trial_score").values()) == [
        trial.score for trial in run.record.trials
    ]
    for trial, child in zip(
        run.record.trials, sorted(children, key=lambda child: child["run_name"]), strict=True
    ):
        assert (child["mlflow.parentRunId"], child["score"]) == (parent["run_id"], trial.score)
        assert {name: child[name] for name in trial.candidate.options} == {
            name: str(value) for name, value in trial.candidate.options.items()
        }
        assert server.history(child, "stage_loss") == dict(trial.stage_losses) != {}
        assert server.history(child, "valid_loss") == {1: 0.5, 3: 0.25}
    uploaded = {file["path"] for file in server.ask("artifacts/list", run_id=parent["run_id"])["files"]}
    assert uploaded >= {path.name for path in Path("run").iterdir()} >= {"report.html", "model.tabwright"}
    assert "dummy-password" not in f"{parent}{Path('run/run.json').read_text()}{run.tracked}"

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.address)
    port, rows = free_port(), table(seed=1, rows=30).drop(columns="y")
    serve = ("models", "serve", "--model-uri", run.tracked.model, "--env-manager", "local", "--port", port)
    with running("mlflow", *serve, log=tmp_path / "log"):
        eventually(lambda: requests.get(f"http://127.0.0.1:{port}/ping", timeout=60).ok)
        bodies = {
            "application/json": f'{{"dataframe_split": {rows.to_json(orient="split", index=False)}}}',
            "text/csv": rows.iloc[:, ::-1].to_csv(index=False),
        }
        for kind, body in bodies.items():
            answer = requests.post(
                f"http://127.0.0.1:{port}/invocations", body, headers={"Content-Type": kind}
            )
            assert answer.ok, answer.text
            pd.testing.assert_frame_equal(
                pd.DataFrame(answer.json()["predictions"]), run.model.predict_frame(rows)
            )
    store = next(tmp_path.parent.glob("mlflow*/mlartifacts"))
    assert {path.suffix for path in next(store.rglob("MLmodel")).parent.rglob("*.*")} == {
        ".yaml",
        ".txt",
        ".whl",
        ".tabwright",
    }


def test_each_batch_is_a_step_of_one_run_for_the_model(server, cli):
    quick(table(), out="run", report=False)
    fresh = table(seed=1)
    fresh.to_csv("monday.csv", index=False)
    fresh.assign(**{ODD: fresh[ODD] * 3}).drop(columns="y").to_csv("tuesday.csv", index=False)
    monday, tuesday = (
        cli("evaluate", "run", f"{day}.csv", "--track", server.address) for day in ("monday", "tuesday")
    )
    assert (
        "roc_auc" in monday.stdout and "roc_auc" not in tuesday.stdout and "1 of 5 columns" in tuesday.stdout
    )
    (run,) = server.runs("tabwright", "monitor")
    assert server.history(run, "score") == {0: tabwright.evaluate(tabwright.load("run"), fresh).score.iloc[0]}
    assert server.history(run, "drifted_columns") == {0: 0, 1: 1} and run["batch.1"] == "tuesday.csv"
    moved = server.history(run, next(name for name in run if name.startswith("drift/cost")))
    assert moved[0] < 0.2 < 1 < moved[1]


def test_a_dead_tracker_costs_nothing_but_a_warning(tmp_path):
    with (
        closed_port() as port,
        pytest.warns(tabwright.TabwrightWarning, match="Tracking at .* incomplete") as told,
    ):
        run = quick(mixed(), track=f"http://me:dummy-password@127.0.0.1:{port}", out=tmp_path, report=False)
    assert "dummy-password" not in str(told[0].message)
    assert tabwright.open_run(tmp_path).score == run.score == quick(mixed()).score


def test_a_silent_tracker_is_given_up(monkeypatch):
    monkeypatch.setattr(post, "SILENCE_SECONDS", 0.5)
    with (
        serving(lambda request: None) as address,
        pytest.warns(tabwright.TabwrightWarning, match="did not answer"),
    ):
        assert quick(mixed(), track=address, report=False).score > 0.85


def test_behind_a_slow_tracker_the_model_goes_first_and_the_wait_is_bounded(server, monkeypatch):
    def slowly(request):
        time.sleep(0.05)
        headers = {"Content-Type": request.headers.get("Content-Type")}
        answer = requests.request(
            request.command, server.address + request.path, data=request.body, headers=headers
        )
        return Reply(answer.content, answer.status_code)

    tried = Tracker.tried
    monkeypatch.setattr(Tracker, "tried", lambda self, trial: [tried(self, trial) for _ in range(1000)])
    monkeypatch.setattr(post, "LINGER_SECONDS", 0.0)
    with (
        serving(slowly) as address,
        pytest.warns(tabwright.TabwrightWarning, match=r"too slow for the last \d+ trials"),
    ):
        run = quick(mixed(), track=address, experiment="slow", report=False)
    (parent,) = server.runs("slow", "fit")
    assert (parent["status"], parent["score"]) == ("FINISHED", run.score) and run.tracked.model


def test_nothing_is_tracked_unless_asked(monkeypatch):
    asked = []
    with serving(lambda request: asked.append(request) or Reply()) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert quick(mixed()).tracked is None and not asked
        assert post.tracking_uri(True) == address


def test_a_bare_flag_means_a_local_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert with_bare_track(["--track", "--time", "5", "--track", "x.db", "--track"]) == [
        *("--track=true", "--time", "5", "--track", "x.db", "--track=true")
    ]
    assert post.tracking_uri("true") == f"sqlite:///{tmp_path}/mlflow.db"
    with pytest.raises(SettingsError, match="such as http://localhost:5000"):
        quick(mixed(), track="localhost")

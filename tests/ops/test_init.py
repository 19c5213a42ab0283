"""The files of `tabwright init`, as far as they can be checked without Jenkins and Docker."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest
from tables import mixed

import tabwright
from tabwright.cli.job_file import read_job
from tabwright.errors import DataError, SettingsError

yaml = pytest.importorskip("yaml")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def shell(command, check=True, **options):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def stages():
    return re.findall(r"steps \{ sh '(.+)' \}", Path("Jenkinsfile").read_text())


@pytest.fixture
def project(cli):
    mixed().to_csv("rows.csv", index=False)
    Path(".gitignore").write_text("mine")
    assert cli("init", "rows.csv", "--target", "y", "--time", 5, "--floor", 0.7).exit_code == 0


def test_nothing_is_replaced_unasked_and_no_secret_can_be_committed(project, cli):
    Path("Jenkinsfile").write_text("mine")
    Path("job.toml").unlink()
    with pytest.raises(SettingsError, match="already has Jenkinsfile"):
        cli("init", "rows.csv", "--target", "y")
    assert Path("Jenkinsfile").read_text() == "mine" and not Path("job.toml").exists()
    cli("init", "rows.csv", "--target", "y", "--overwrite")
    lines = Path(".gitignore").read_text().splitlines()
    assert lines[0] == "mine" and len(lines) == len(set(lines))
    shell("git init && git check-ignore ci/.env && ! git check-ignore ci/.env.example")
    assert not re.search(r"(?m)^\w+=.", Path("ci/.env.example").read_text())


def test_the_users_text_stays_text_and_a_hub_brings_its_extra(cli):
    target = 'a "b"\n\\é😀'
    cli("init", "kaggle:acme/churn", "--target", target, "--types", "zip code=category")
    job = read_job("job.toml")
    assert (job["data"], job["target"], job["types"]) == (
        "kaggle:acme/churn",
        target,
        {"zip code": "category"},
    )
    assert Path("ci/requirements.txt").read_text().endswith(".whl[mlflow,kaggle]\n")


def test_a_job_that_could_not_run_is_not_written(cli):
    mixed().to_csv("rows.csv", index=False)
    with pytest.raises(DataError, match="Did you mean 'income'"):
        cli("init", "rows.csv", "--target", "incom")
    with pytest.raises(SettingsError, match="fresh clone would not have"):
        cli("init", "rows.csv", "--target", "y", "--folder", "repository")
    assert [path.name for path in Path().iterdir()] == ["rows.csv"]


def test_both_pipelines_run_the_same_commands_and_no_image_runs_as_root(project):
    steps = yaml.safe_load(Path(".github/workflows/tabwright.yml").read_text())["jobs"]["fit"]["steps"]
    assert [step["run"] for step in steps if "run" in step] == stages() != []
    images = Path("ci/Dockerfile").read_text().split("\nFROM ")[1:]
    assert [re.findall(r"(?m)^USER (\w+)", image)[-1] for image in images] == ["jenkins", "tabwright"]


@needs("groovy")
def test_groovy_parses_the_jenkinsfile_and_the_job_definition(project, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(Path(shutil.which("java")).resolve().parents[1]))
    Path("job.groovy").write_text(yaml.safe_load(Path("ci/jenkins.yaml").read_text())["jobs"][0]["script"])
    Path("broken.groovy").write_text(Path("Jenkinsfile").read_text().replace("}", "", 1))
    Path("check.groovy").write_text(
        "args.each { try { new GroovyShell().parse(new File(it)); println 'ok' }"
        " catch (e) { println 'bad' } }"
    )
    assert shell("groovy check.groovy Jenkinsfile job.groovy broken.groovy").stdout.split() == [
        "ok",
        "ok",
        "bad",
    ]


@needs("actionlint")
def test_actionlint_passes_the_workflow(project):
    assert shell("actionlint .github/workflows/tabwright.yml").stdout == ""


@needs("docker-compose")
def test_compose_has_no_default_secret_and_publishes_to_loopback_only(project):
    example = Path("ci/.env.example").read_text()
    filled = re.sub(r"(?m)^(\w+)=$", r"\1=dummy-\1", example)
    for name in set(re.findall(r"(?m)^(\w+)=", example)) - {"KAGGLE_API_TOKEN"}:
        Path("ci/.env").write_text(filled.replace(f"dummy-{name}\n", "\n"))
        assert f"variable {name} is missing" in shell("docker-compose config", check=False, cwd="ci").stderr
    Path("ci/.env").write_text(filled)
    stack = json.loads(shell("docker-compose config --format json", cwd="ci").stdout)
    published = {
        name: [port["host_ip"] for port in it.get("ports", [])] for name, it in stack["services"].items()
    }
    assert published == {"jenkins": ["127.0.0.1"], "mlflow": ["127.0.0.1"], "ngrok": []}
    deny, verify = yaml.safe_load(stack["configs"]["webhook-only"]["content"])["on_http_request"]
    assert deny["actions"][0]["type"] == "deny" and "!= '/github-webhook/'" in deny["expressions"][0]
    assert verify["actions"][0]["config"] == {"provider": "github", "secret": "dummy-GITHUB_WEBHOOK_SECRET"}
    wanted = set(re.findall(r"\$\{(\w+)\}", Path("ci/jenkins.yaml").read_text()))
    assert wanted and wanted <= stack["services"]["jenkins"]["environment"].keys()


def test_the_stages_run_on_a_fresh_clone_of_a_pushed_branch(project, tmp_path_factory):
    """Tabwright comes from the committed wheel. Its libraries are lent by this environment, with no index."""
    pytest.importorskip("mlflow")
    Path("job.toml").write_text(
        Path("job.toml").read_text().replace("time_budget = 5.0", "trials = 1\ncores = 1")
    )
    away = tmp_path_factory.mktemp("away")
    shell(f"git init --bare {away}/origin.git && git init --initial-branch=idea && git add --all")
    shell(f"git -c user.name=T -c user.email=t@example.com commit -m Job && git push {away}/origin.git idea")
    shell("git clone --branch idea origin.git clone && mkdir lent", cwd=away)
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "tabwright" not in library.name and not library.name.startswith("pip"):
            (away / "lent" / library.name).symlink_to(library)
    offline = {"PYTHONPATH": str(away / "lent"), "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    path = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])}
    done = [shell(stage, cwd=away / "clone", env=os.environ | offline | path) for stage in stages()]

    assert "meets the floor" in done[-1].stdout and "incomplete" not in done[-1].stderr
    assert tabwright.open_run(away / "clone/runs/job").record.test.rows == 80
    assert (away / "clone/runs/job/report.html").exists()
    assert shell("git status --porcelain", cwd=away / "clone").stdout == ""
    with closing(sqlite3.connect(away / "clone/mlflow.db")) as store:
        commits = store.execute("select value from tags where key = 'mlflow.source.git.commit'").fetchall()
    assert commits == [(shell("git rev-parse HEAD").stdout.strip(),)]

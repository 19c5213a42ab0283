"""The examples in the docs run, with a trial in place of a minute."""

import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from tables import mixed

import tabwright

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/guide.md", "docs/report.md"]


def blocks(page, language):
    return "\n".join(re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


@pytest.fixture(autouse=True)
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = (
        mixed().rename(columns={"y": "churned"}).assign(customer=lambda frame: "c" + frame.index.astype(str))
    )
    table.to_csv("churn.csv", index=False)
    table[:20].to_csv("new.csv", index=False)


@pytest.mark.usefixtures("inline")
@pytest.mark.parametrize("page", PAGES)
def test_python_examples(page):
    names = {}
    exec(blocks(page, "python").replace("time_budget=60", "trials=1"), names)
    assert isinstance(names["run"], tabwright.Run)


@pytest.mark.parametrize("page", PAGES)
def test_command_examples(page):
    lines = [line for line in blocks(page, "sh").splitlines() if line.startswith("tabwright ")]
    assert lines
    for line in lines:
        words = shlex.split(line.replace("--time 60", "--trials 1"), comments=True)
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [item.name for item in fields(tabwright.Settings) if f"| `{item.name}` |" not in page] == []


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []

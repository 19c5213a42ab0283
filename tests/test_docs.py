"""The examples in the docs run, with one trial in place of a search."""

import re
import shlex
import shutil
from dataclasses import fields, replace
from pathlib import Path

import pytest
import typer
from tables import mixed

import tabwright
from tabwright import api, cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These take minutes or need a server, so here they are only parsed. The tests of each feature run them.
ONLY_PARSED = re.compile(r"kaggle:|openml:|--track|--cluster|^tabwright (bench|datasets|study)")


def blocks(page, language):
    return "\n".join(re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


def pages_with(language, start):
    found = [page for page in PAGES if re.search(f"^{start}", blocks(page, language), re.MULTILINE)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def examples(tmp_path, monkeypatch, inline):
    monkeypatch.chdir(tmp_path)
    table = mixed().rename(columns={"y": "churned"})
    table.assign(customer="c" + table.index.astype(str)).to_csv("churn.csv", index=False)
    for name in ("new.csv", "this_week.csv"):
        shutil.copy("churn.csv", name)
    job = blocks(ROOT / "docs/operations.md", "toml")
    Path("job.toml").write_text(re.sub("(track|champion) = .*", "", job))
    fit_on = api.fit_on

    def briefly(executor, cores, data, target, settings, started):
        return fit_on(executor, cores, data, target, replace(settings, trials=1, time_budget=None), started)

    monkeypatch.setattr(api, "fit_on", briefly)


@pytest.mark.usefixtures("examples")
@pages_with("python", "import tabwright")
def test_python_examples(page):
    names = {}
    exec(blocks(page, "python"), names)
    assert isinstance(names["run"], tabwright.Run)


@pytest.mark.usefixtures("examples")
@pages_with("sh", "tabwright ")
def test_command_examples(page):
    for line in re.findall("^tabwright .*", blocks(page, "sh"), re.MULTILINE):
        words, command = (
            cli.with_bare_track(shlex.split(line, comments=True)[1:]),
            typer.main.get_command(cli.app),
        )
        if ONLY_PARSED.search(line):
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            assert not command.make_context("tabwright", words).args, line
        else:
            if words[0] == "init":
                Path("job.toml").unlink()
            assert not command.main(words, standalone_mode=False), line


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [item.name for item in fields(tabwright.Settings) if f"| `{item.name}` |" not in page] == []


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []

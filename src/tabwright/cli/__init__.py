"""The `tabwright` command. Commands are thin, and import what they need only when they run."""

import re
import sys
import warnings
from functools import partial
from typing import Annotated, Any

import typer

from tabwright import __version__
from tabwright.cli import bench, datasets, fit, init, predict, profile, study
from tabwright.errors import TabwrightError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(predict.evaluate)
app.command()(predict.explain)
app.command()(profile.profile)
app.command()(study.study)
app.command()(init.init)
app.add_typer(datasets.app, name="datasets")
app.add_typer(bench.app, name="bench")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tabwright {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """The best model of a table that your time allows, with an honest score."""


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    """Once for each column and trouble, though a streamed file meets it again in every batch."""
    trouble = re.sub(r", row [\d,]+: ('.*?'|\S+)|[\d,]+ of [\d,]+ rows \(.*?\)", "", str(message))
    if trouble not in shown:
        shown.add(trouble)
        print(f"Warning: {message}", file=sys.stderr)


def with_bare_track(words: list[str]) -> list[str]:
    """Typer has no flag whose value may be left out."""
    pairs = zip(words, [*words[1:], "-"], strict=False)
    return [f"{word}=true" if word == "--track" and after.startswith("-") else word for word, after in pairs]


def main() -> None:
    warnings.showwarning = partial(_show_warning, set())
    try:
        app(with_bare_track(sys.argv[1:]), prog_name="tabwright")
    except TabwrightError as error:
        sys.exit(f"Error: {error}")

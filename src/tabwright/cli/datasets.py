"""`tabwright datasets search`."""

import re
from typing import Annotated

import typer
lazy from rich.filesize import decimal

from tabwright.common.extras import require_extra
from tabwright.errors import SettingsError
lazy from tabwright.cli.tables import print_table
lazy from tabwright.data.hubs import kaggle

app = typer.Typer(help="Find tables to fit by name.", no_args_is_help=True)


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="What to look for.")],
    max_size: Annotated[str | None, typer.Option(help="The largest download, such as 10MB.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most datasets to list.")] = 20,
) -> None:
    """Search Kaggle. A name that is listed works wherever a path does."""
    max_bytes = None if max_size is None else _bytes(max_size)
    require_extra("kaggle")
    found = kaggle.search(" ".join(words), max_bytes, limit)
    if found.empty:
        print(
            "Kaggle has no dataset that matches. Try fewer words"
            + ", or a larger size" * bool(max_size)
            + "."
        )
        return
    found = found.assign(bytes=found["bytes"].map(decimal)).rename(columns={"bytes": "size"})
    print_table(found.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True))  # strangers' text steers no terminal


def _bytes(size: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", size.strip().lower())):
        raise SettingsError(f"--max-size takes a size such as 500kB, 10MB or 1GiB, not {size!r}.")
    return round(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))

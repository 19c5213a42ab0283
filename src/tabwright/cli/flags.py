"""Flags, derived from the settings."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any

import typer

from tabwright.errors import SettingsError
from tabwright.settings import About

Command = Callable[..., None]
DATA_HELP = (
    "A CSV, Excel, Parquet or JSON Lines file, kaggle:OWNER/DATASET, openml:ID, or - for standard input."
)
Data = Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)]
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a run's folder.")]


def with_flags(*groups: type, **defaults: Any) -> Callable[[Command], Command]:
    """Give a command a flag for each setting of the groups. It gets those that were given, as `settings`.

    `defaults` are the command's own, for its help to show.
    """
    flagged = [
        (group.__name__.removesuffix("Settings"), item)
        for group in groups
        for item in fields(group)
        if item.name in inspect.get_annotations(group)  # and not inherited
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**values: Any) -> None:
            given = {item.name: _parsed(item, values.pop(item.name)) for _, item in flagged}
            command(**values, settings={name: value for name, value in given.items() if value is not None})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [
            *own,
            *(_parameter(panel, item, defaults.get(item.name, item.default)) for panel, item in flagged),
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _parameter(panel: str, item: Field, default: Any) -> inspect.Parameter:
    about: About = item.metadata["about"]
    flag = about.flag or "--" + item.name.replace("_", "-")
    if about.kind is bool and default:
        flag += f"/--no-{flag[2:]}"
    choices = f" One of: {' '.join(about.choices)}" if about.choices else ""
    repeated = about.kind in (list, dict)
    option = typer.Option(
        flag,
        help=about.help + choices + " Repeat the flag for more." * (repeated and not about.each),
        show_default=str(default).lower() if default not in (None, False) else False,
        rich_help_panel=about.panel or panel,
    )
    kind: Any = list[str] if repeated else about.kind
    return inspect.Parameter(
        item.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _parsed(item: Field, value: Any) -> Any:
    if item.metadata["about"].kind is not dict or value is None:
        return value
    if wrong := [pair for pair in value if "=" not in pair]:
        raise SettingsError(f"--{item.name.replace('_', '-')} takes NAME=VALUE, not {wrong[0]!r}.")
    return dict(pair.rsplit("=", 1) for pair in value)

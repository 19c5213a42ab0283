"""A job in a TOML file: `data`, `target`, and any setting by its name."""

import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from tabwright.common.extras import is_named
from tabwright.errors import SettingsError, suggestion
from tabwright.settings import Settings

_PATHS = ("data", "validation", "out", "like", "champion")


def read_job(path: str | Path) -> dict[str, Any]:
    """The arguments of `tabwright.fit`. Paths in the file are relative to the file."""
    file = Path(path).expanduser()
    try:
        job = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read the job {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from None
    kinds = {"data": str, "target": str} | {
        item.name: item.metadata["about"].kind for item in fields(Settings)
    }
    for key, value in job.items():
        if key not in kinds:
            hint = " Did you mean 'time_budget'?" if key == "time" else suggestion(key, kinds)
            raise SettingsError(f"{path} has the unknown key {key!r}.{hint}")
        if kinds[key] is str and not isinstance(value, str if key in _PATHS else str | int | float):
            raise SettingsError(f"In {path}, {key} must be text in quotes, not {value!r}.")
    return job | {key: _beside(file, job[key]) for key in _PATHS if key in job}


def _beside(file: Path, name: str) -> str:
    return name if name == "-" or is_named(name) else str(file.parent / Path(name).expanduser())

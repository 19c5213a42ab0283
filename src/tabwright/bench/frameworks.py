"""Frameworks, as declared in the headers of adapter files.

An adapter's imports exist only in its own environment, so the runner reads its header (PEP 723 script
metadata) and never imports it.
"""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabwright.errors import SettingsError, suggestion

ADAPTERS = Path(__file__).parent / "adapters"
_HEADER = re.compile(r"^# /// script$\n(?P<body>(?:^#(?: .*)?$\n)+?)^# ///$", re.MULTILINE)


@dataclass(frozen=True)
class Framework:
    name: str
    adapter: Path
    requirements: tuple[str, ...] = ()  # none: it runs in the current interpreter
    python: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    stops_early: bool | None = None  # by default; None if it has no such switch


def read_adapter(path: Path) -> list[Framework]:
    """One framework for each variant that the file declares, or one named after the file."""
    header = _read_header(path)
    ours = header.get("tool", {}).get("tabwright", {})
    return [
        Framework(
            name=name,
            adapter=path.resolve(),
            requirements=tuple(header.get("dependencies", ())),
            python=header.get("requires-python"),
            params=params,
            stops_early=ours.get("early-stopping"),
        )
        for name, params in ours.get("variants", {path.stem: {}}).items()
    ]


def built_in_frameworks() -> list[Framework]:
    return [framework for path in sorted(ADAPTERS.glob("[!_]*.py")) for framework in read_adapter(path)]


def find_frameworks(name: str) -> list[Framework]:
    """The built-in framework of this name, in any case, or those of the adapter file at this path."""
    if name.endswith(".py"):
        return read_adapter(Path(name))
    known = built_in_frameworks()
    if found := [framework for framework in known if framework.name.casefold() == name.casefold()]:
        return found
    names = [framework.name for framework in known]
    raise SettingsError(
        f"There is no framework {name!r}.{suggestion(name, names)} "
        f"Give the path of an adapter file, or one of: {', '.join(names)}."
    )


def _read_header(path: Path) -> dict[str, Any]:
    try:
        header = _HEADER.search(path.read_text(encoding="utf-8"))
        return tomllib.loads(re.sub(r"(?m)^# ?", "", header["body"])) if header else {}
    except OSError as error:
        raise SettingsError(f"Cannot read the adapter {path}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingsError(f"The header of the adapter {path} is not valid TOML: {error}.") from error

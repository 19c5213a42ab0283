"""Tables by name, from Kaggle and OpenML. Each is fetched once, into the user's cache."""

from importlib import import_module
from pathlib import Path

from tabwright.common.extras import require_extra


def fetch(name: str) -> Path:
    """The file that holds the table `kaggle:owner/dataset[/file]` or `openml:ID`."""
    hub, _, rest = name.partition(":")
    require_extra(hub)
    return import_module(f"{__name__}.{hub}").fetch(rest)

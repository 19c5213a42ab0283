"""Optional integrations, which name their install command when they are missing."""

from importlib.util import find_spec

from tabwright.errors import TabwrightError

_EXTRAS = {  # the module that each brings, and what it is for
    "dask": ("distributed", "A cluster needs Dask"),
    "kaggle": ("kagglesdk", "Kaggle's data needs Kaggle's client"),
    "mlflow": ("mlflow", "Tracking needs MLflow"),
    "openml": ("openml", "OpenML's data needs OpenML's client"),
}


def require_extra(extra: str) -> None:
    """Looks without importing, so it takes no time."""
    module, need = _EXTRAS[extra]
    if find_spec(module) is None:
        raise TabwrightError(f"{need}: pip install 'tabwright[{extra}]'")


def is_named(source: object) -> bool:
    """Whether a table is named on a hub, whose extra has the same name, and is not a file."""
    return isinstance(source, str) and source.startswith(("kaggle:", "openml:"))

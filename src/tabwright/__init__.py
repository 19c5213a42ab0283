"""Tabwright: the best model of a table that your time allows, with an honest score."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tabwright.api import fit as fit
    from tabwright.errors import TabwrightError as TabwrightError
    from tabwright.errors import TabwrightWarning as TabwrightWarning
    from tabwright.estimators import AutoClassifier as AutoClassifier
    from tabwright.estimators import AutoRegressor as AutoRegressor
    from tabwright.evaluation import evaluate as evaluate
    from tabwright.evaluation import report_on as report_on
    from tabwright.model.model import Model as Model
    from tabwright.model.model import load as load
    from tabwright.monitoring import drift as drift
    from tabwright.monitoring import monitor as monitor
    from tabwright.runs.run import Run as Run
    from tabwright.runs.run import open_run as open_run
    from tabwright.settings import Settings as Settings

# The public names. Each is imported on first use, so that predicting loads no training library.
_HOMES = {
    "AutoClassifier": "estimators",
    "AutoRegressor": "estimators",
    "Model": "model.model",
    "Run": "runs.run",
    "Settings": "settings",
    "TabwrightError": "errors",
    "TabwrightWarning": "errors",
    "drift": "monitoring",
    "evaluate": "evaluation",
    "fit": "api",
    "load": "model.model",
    "monitor": "monitoring",
    "open_run": "runs.run",
    "report_on": "evaluation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabwright' has no attribute {name!r}")
    return getattr(import_module(f"tabwright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

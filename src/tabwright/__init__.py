"""Tabwright: the best model of a table that your time allows, with an honest score."""

# Each is imported on first use, so that predicting loads no training library.
lazy from tabwright.api import fit
lazy from tabwright.errors import TabwrightError, TabwrightWarning
lazy from tabwright.estimators import AutoClassifier, AutoRegressor
lazy from tabwright.evaluation import evaluate, report_on
lazy from tabwright.model.model import Model, load
lazy from tabwright.monitoring import drift, monitor
lazy from tabwright.runs.run import Run, open_run
lazy from tabwright.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "Model",
    "Run",
    "Settings",
    "TabwrightError",
    "TabwrightWarning",
    "drift",
    "evaluate",
    "fit",
    "load",
    "monitor",
    "open_run",
    "report_on",
]

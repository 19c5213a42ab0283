"""The one home of settings. The function, the estimators and the flags all derive from these fields."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from tabwright.common.redaction import redacted
from tabwright.errors import SettingsError, suggestion
lazy from tabwright.data import ReadOptions

DEFAULT_SECONDS = 60.0
DEFAULT_TEST_SHARE = 0.2  # where there is a gate
RECIPES = ("auto", "classic", "networks")
MAX_HERMITE_ORDER = 40  # the values of a higher one come near the largest 32-bit float
ACTIVATIONS = ("relu", "tanh", *(f"hermite{order}" for order in range(1, MAX_HERMITE_ORDER + 1)))
BAYESIAN, NETWORKS = "Bayesian search", "Networks"


@dataclass(frozen=True)
class About:
    """How a setting is described, spelled on the command line and checked."""

    help: str
    kind: type = str  # as the command line gives it; `list` and `dict` are repeated flags
    flag: str | None = None  # if not the name with dashes
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None  # inclusive
    each: About | None = None  # for a list of alternatives, which may be written with commas
    panel: str | None = None  # in the help, if not that of its group


def setting(help: str, kind: type = str, *, default: Any = None, **about: Any) -> Any:
    return field(default=default, metadata={"about": About(help, kind, **about)})


def alternatives(help: str, kind: type, **each: Any) -> Any:
    """The values that an option of the recipe `networks` may take."""
    return setting(help, list, each=About(help, kind, **each), panel=NETWORKS)


@dataclass(kw_only=True, repr=False, eq=False)
class TrackSettings:
    """Where results are logged. Nowhere, unless asked."""

    track: bool | str | os.PathLike[str] | None = setting(
        "Log to MLflow at this address. Alone, to MLFLOW_TRACKING_URI, or else to mlflow.db."
    )
    experiment: str | None = setting("The MLflow experiment. By default MLflow's own setting, or tabwright.")


@dataclass(kw_only=True, repr=False, eq=False)
class SearchSettings(TrackSettings):
    """What to aim for and how to search: also the parameters of the estimators."""

    time_budget: float | None = setting(
        "Seconds until the model is ready. 60 if neither this nor trials is given.",
        float,
        flag="--time",
        bounds=(0.1, 1e7),
    )
    trials: int | None = setting("Run this many candidates, without early stopping.", int, bounds=(1, 1e6))
    metric: str | Callable[..., float] | None = setting(
        "A scikit-learn metric by name. By default AUC, log loss or RMSE."
    )
    recipe: str = setting(
        "The search space, strategy, validation and blend.", default="auto", choices=RECIPES
    )
    strategy: str | None = setting(
        "Replaces the recipe's strategy.", choices=("portfolio", "random", "bayesian")
    )
    blend: str | None = setting("Replaces the recipe's way to blend.", choices=("greedy", "best", "vote"))
    learners: Sequence[str] | None = setting("Use only these learners.", list)
    folds: int | None = setting("Number of folds. By default the recipe chooses.", int, bounds=(2, 100))
    early_stopping: bool = setting("End the run when the blend has stopped improving.", bool, default=True)
    max_latency: float | None = setting(
        "Most seconds a row that prediction may take, in a batch of 10,000.", float, bounds=(1e-9, 1e3)
    )
    positive: Any = setting("The positive class of a binary target. By default the last in sorted order.")
    threshold: float | None = setting(
        "Probability from which the positive class is predicted. By default tuned for metrics on labels.",
        float,
        bounds=(0, 1),
    )
    cores: int | None = setting("Cores to use. By default all that are available.", int, bounds=(1, 4096))
    cluster: Any = setting("Run the trials on the Dask scheduler at this address.")
    random_state: int = setting("Seeds the folds and the search.", int, default=0, bounds=(0, 2**32 - 1))
    verbose: bool = setting("Show progress and a summary.", bool, default=False)

    initial_points: int | None = setting(
        "Random trials at the start. By default 2.", int, bounds=(1, 1e6), panel=BAYESIAN
    )
    gp_alpha: float | None = setting(
        "The least noise that scores are taken to have. By default 0.001.",
        float,
        bounds=(0, 100),
        panel=BAYESIAN,
    )
    gp_beta: float | None = setting(
        "Standard deviations in the confidence bound. By default 2.6.", float, bounds=(0, 100), panel=BAYESIAN
    )
    acquisition: str | None = setting(
        "How the next candidate is chosen. By default the first.",
        choices=("confidence_bound", "expected_improvement", "probability_of_improvement"),
        panel=BAYESIAN,
    )

    layers: Sequence[int] | None = alternatives(
        "Numbers of hidden layers. By default 3,4,5.", int, bounds=(1, 20)
    )
    units: Sequence[int] | None = alternatives(
        "Sizes of a layer. By default 5,10,15,20,25,30.", int, bounds=(1, 2048)
    )
    activations: Sequence[str] | None = alternatives(
        "relu, tanh, or hermite with an order. By default relu,tanh,hermite2.", str, choices=ACTIVATIONS
    )
    learning_rates: Sequence[float] | None = alternatives(
        "Adam's. By default 0.0001,0.001,0.01.", float, bounds=(1e-9, 100)
    )
    epochs: Sequence[int] | None = alternatives("Passes over the rows. By default 100.", int, bounds=(1, 1e5))
    batch_sizes: Sequence[int] | None = alternatives("Rows in a step. By default 32.", int, bounds=(1, 4096))


@dataclass(kw_only=True, repr=False, eq=False)
class ReadSettings:
    """What a file does not say about itself."""

    sheet: str | int | None = setting("The sheet of an Excel file: its name, or its position from 1.")
    encoding: str | None = setting("The text encoding, if not UTF-8, UTF-16 or Windows-1252.")
    separator: str | None = setting("The character between values, or 'tab'.")
    decimal: str | None = setting("The decimal mark, where 1.234 is ambiguous.", choices=(".", ","))
    date_order: str | None = setting(
        "Day or month first, where 03/04/2026 is ambiguous.", choices=("dmy", "mdy")
    )

    def read_options(self) -> ReadOptions:
        return ReadOptions(**{item.name: getattr(self, item.name) for item in fields(ReadSettings)})


@dataclass(kw_only=True, repr=False, eq=False)
class ColumnSettings:
    """What the columns are."""

    task: str | None = setting(
        "By default inferred from the target.",
        choices=("binary", "multiclass", "regression", "classification"),
    )
    types: Mapping[Any, str] | None = setting(
        "Override a column's type: COLUMN=number|category|date|text.", dict
    )
    ignore: Sequence[Any] | None = setting("Columns to leave out of the model.", list)


@dataclass(kw_only=True, repr=False, eq=False)
class ValidationSettings:
    """How rows are weighted and kept apart."""

    weight: Any = setting("A column of row weights.")
    group: Any = setting("A column whose groups never straddle folds.")
    time_column: Any = setting("A column of dates or numbers: folds then predict only forward.")
    fold_column: Any = setting("A column that names each row's fold.")
    validation: Any = setting("A labelled table to validate on, in place of folds.")
    test_share: float | None = setting(
        "Hold back this share of rows from everything, and score the model on them. 0.2 under networks.",
        float,
        bounds=(0, 0.9),
    )


@dataclass(kw_only=True, repr=False, eq=False)
class GateSettings:
    """What an earlier run hands down, and what the new model must match."""

    like: Any = setting("An earlier run's folder: fit its blend again, with its settings and no search.")
    floor: float | None = setting(
        "The worst held-back score that passes the gate.", float, bounds=(-1e15, 1e15)
    )
    champion: Any = setting("An earlier run's folder: fail the gate if worse than its model beyond noise.")


@dataclass(kw_only=True, repr=False, eq=False)
class OutputSettings:
    """Where the run goes."""

    out: str | os.PathLike[str] | None = setting("A folder for the model and the record of the run.")
    overwrite: bool = setting("Replace an earlier run in that folder.", bool, default=False)
    resume: bool = setting("Carry on the run in that folder, from its finished trials.", bool, default=False)


@dataclass(kw_only=True, repr=False, eq=False)
class ReportSettings:
    """What the report shows."""

    report: bool = setting("Write report.html, with the importances of the columns.", bool, default=True)
    subgroups: Sequence[Any] | None = setting("Columns whose subgroups are scored.", list, flag="--subgroup")
    intended_use: str | None = setting("What the model is for, in the model card.")


@dataclass(kw_only=True, repr=False, eq=False)
class Settings(
    ReportSettings,
    OutputSettings,
    GateSettings,
    ReadSettings,
    ValidationSettings,
    ColumnSettings,
    SearchSettings,
):
    """All settings of a run, checked."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Settings:
        known = [item.name for item in fields(cls)]
        for name in given:
            if name not in known:
                raise SettingsError(f"There is no setting {name!r}.{suggestion(name, known)}")
        return cls(**given)

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            fallback = None if item.default is MISSING else item.default
            setattr(
                self,
                item.name,
                fallback if value is None else _checked(item.name, item.metadata["about"], value),
            )
        if self.floor is not None or self.champion is not None:
            self.test_share = self.test_share or DEFAULT_TEST_SHARE
        if self.validation is not None and self.fold_column is not None:
            raise SettingsError("Give either a validation table or a fold column, not both.")
        if self.recipe != "networks" and (given := self.given(NETWORKS)):
            raise SettingsError(
                f"{next(iter(given))} is a setting of the recipe 'networks', not of {self.recipe!r}."
            )
        if self.resume and (self.out is None or self.overwrite):
            raise SettingsError("To resume a run, name its folder as out, and do not ask to overwrite it.")

    def given(self, panel: str) -> dict[str, Any]:
        """Those of a panel's settings that have a value."""
        values = {
            item.name: getattr(self, item.name)
            for item in fields(self)
            if item.metadata["about"].panel == panel
        }
        return {name: value for name, value in values.items() if value is not None}

    def describe(self) -> dict[str, Any]:
        """The settings as JSON values. A function or a table stands as its name."""
        return {item.name: _plain(getattr(self, item.name)) for item in fields(self)}


def _checked(name: str, about: About, value: Any) -> Any:
    if about.each:
        return _checked_alternatives(name, about.each, value)
    if about.choices and value not in about.choices:
        quoted = [*map(repr, about.choices)]
        listed = ", ".join(quoted if len(quoted) < 10 else [*quoted[:4], "...", quoted[-1]])
        raise SettingsError(
            f"{name} must be one of {listed}, not {value!r}.{suggestion(value, about.choices)}"
        )
    if about.bounds:
        low, high = about.bounds
        is_number = isinstance(value, Integral if about.kind is int else Real) and not isinstance(value, bool)
        if not (is_number and math.isfinite(value) and low <= value <= high):
            kind = "a whole number" if about.kind is int else "a number"
            raise SettingsError(f"{name} must be {kind} from {low:,.10g} to {high:,.10g}, not {value!r}.")
        return about.kind(value)
    if about.kind is bool and value not in (True, False):
        raise SettingsError(f"{name} must be true or false, not {value!r}.")
    if about.kind is dict and not isinstance(value, Mapping):
        raise SettingsError(f"{name} must map names to values, not {value!r}.")
    if about.kind is list:
        return [value] if isinstance(value, str | Real) else list(value)
    return value


def _checked_alternatives(name: str, about: About, given: Any) -> list[Any]:
    values = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        for value in item.split(",") if isinstance(item, str) else [item]:
            with suppress(ValueError):  # the check says what is wrong
                value = about.kind(value.strip()) if isinstance(value, str) else value
            values.append(_checked(f"Each of {name}", about, value))
    if not values:
        raise SettingsError(f"{name} must have at least one value.")
    return list(dict.fromkeys(values))


def _plain(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, os.PathLike | Real | str):
        return redacted(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and len(value) <= 100:
        return [_plain(item) for item in value]
    return getattr(value, "__name__", f"<{type(value).__name__}>")

"""What a study runs: its tables, their outer folds, and the methods that are compared."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from tabwright.bench.suites import find_tasks
from tabwright.bench.tasks import Split, Task
from tabwright.data import read_table, read_target
from tabwright.errors import DataError, SettingsError, suggestion
from tabwright.search.recipes.classic import TRIALS
from tabwright.settings import Settings

SEED = 42
OUTER_FOLDS = 5
METRIC = "f1_macro"
AUTO_SECONDS = 10.0

DEFAULTS = {
    "default_tree": "decision_tree",
    "default_knn": "knn",
    "default_logistic": "logistic_regression",
    "default_forest": "random_forest",
}
DEFAULT_STEPS = {"imputer": "median", "scaler": "standard", "feature_step": "none"}
SEARCHES = ("classic_best", "classic_vote", "auto")

# What a pipeline must have, to stay in the pool when a part of the space is taken away.
ABLATIONS = {
    "no scaling": ("scaler", {"none"}),
    "no feature step": ("feature_step", {"none"}),
    "tree models only": (
        "learner",
        {"decision_tree", "random_forest", "extra_trees", "hist_gradient_boosting"},
    ),
    "linear and kernel only": ("learner", {"logistic_regression", "svc"}),
}


@dataclass(frozen=True)
class Design:
    tasks: Sequence[Task]
    trials: int = TRIALS
    learners: Sequence[str] | None = None  # of the classic search
    auto_seconds: float | None = AUTO_SECONDS  # None leaves the auto recipe out
    cores: int | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # settings that say what the columns hold

    def __post_init__(self) -> None:
        Settings(trials=self.trials, time_budget=self.auto_seconds, cores=self.cores)

    @property
    def budgets(self) -> list[int]:
        """Numbers of trials: 3, 6, 12 and so on, up to all of them."""
        return [*(3 << step for step in range(20) if 3 << step < self.trials), self.trials]

    def settings(self, fold: int, **own: Any) -> dict[str, Any]:
        return {
            **self.reading,
            "task": "classification",
            "metric": METRIC,
            "random_state": SEED + fold,
            **own,
        }


def outer_split(frame: pd.DataFrame, target: str, task: str, fold: int) -> Split:
    """One of scikit-learn's shuffled, stratified folds. The classes become 0, 1, ... in sorted order."""
    coded = frame.assign(**{target: pd.factorize(frame[target], sort=True)[0]})
    folds = StratifiedKFold(OUTER_FOLDS, shuffle=True, random_state=SEED)
    with warnings.catch_warnings(action="ignore"):  # of rare classes, which the page tells of
        train, test = list(folds.split(coded, coded[target]))[fold]
    return coded.iloc[train], coded.iloc[test]


def standard_tasks(names: Sequence[str] = ()) -> list[Task]:
    """Three tables that ship with scikit-learn and a generated one; only those named, if any are."""
    public = find_tasks("builtin", ["breast_cancer", "wine", "digits"])
    tasks = {
        task.name: task for task in [*public, Task("synthetic_mixed", "binary", "target", synthetic_mixed)]
    }
    for name in names:
        if name not in tasks:
            raise SettingsError(
                f"There is no table {name!r}.{suggestion(name, tasks)} There are {', '.join(tasks)}."
            )
    return [replace(task, split=outer_split) for name, task in tasks.items() if name in names or not names]


def synthetic_mixed(rows: int = 1000) -> pd.DataFrame:
    """Like a business table: mixed types, gaps, a minority class, idle columns and wrong labels."""
    rng = np.random.default_rng(SEED)
    z = rng.normal(size=(8, rows))
    plan = rng.choice(["basic", "plus", "premium"], rows, p=[0.5, 0.3, 0.2])
    region = rng.choice(["north", "east", "south", "west", "abroad"], rows)
    channel = rng.choice(["web", "shop", "phone", "partner"], rows)
    risk = (
        z[0]
        - 0.8 * z[1]
        + 1.2 * z[2] * z[3]
        + 1.5 * (np.abs(z[4]) > 1)
        + (plan == "basic")
        + (region == "abroad")
    )
    scales = (1, 10, 0.1, 1, 100, 1000, 1, 5)
    numbers = {
        f"x{index}": scale * values for index, (scale, values) in enumerate(zip(scales, z, strict=True))
    }
    frame = pd.DataFrame({**numbers, "plan": plan, "region": region, "channel": channel})
    target = (risk > np.quantile(risk, 0.75)) ^ (rng.random(rows) < 0.03)
    return frame.mask(rng.random(frame.shape) < 0.05).assign(target=target.astype(int))


def own_task(data: Any, target_name: Any, reading: Mapping[str, Any]) -> tuple[Task, dict[str, Any]]:
    """The user's table as a task, and the settings under which its rows are read as the file's were."""
    settings = Settings.of(reading)
    table = read_table(data, settings.read_options())
    target, truth, keep = read_target(table, target_name, settings.task)
    if target.task == "regression":
        raise DataError(
            f"The study compares classifiers, but {target.name!r} is a regression target: {target.reason}. "
            "If its values are classes, give --task classification."
        )
    if (np.bincount(truth) >= OUTER_FOLDS).sum() < 2:
        raise DataError(
            f"The study needs two classes of {target.name!r} with {OUTER_FOLDS} rows or more each."
        )
    frame = table.take(keep).select(table.names).assign(**{target.name: target.classes[truth]})
    name = Path(data).name.split(".")[0] if isinstance(data, str | Path) and data != "-" else ""
    task = Task(name or "table", target.task, target.name, lambda: frame, outer_split)
    return task, {**reading, "decimal": settings.decimal or table.habits.decimal}

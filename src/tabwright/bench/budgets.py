"""The report's tables that compare time budgets with each other."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabwright.bench import stats
from tabwright.bench.scoreboard import Scoreboard

PAIR = ["shorter", "longer"]

# A size of a task -> the upper ends of its groups, and the groups' names.
GROUPS: dict[str, tuple[list[float], list[str]]] = {
    "rows": (
        [2_000, 20_000, 100_000, 500_000],
        ["up to 2,000 rows", "to 20,000 rows", "to 100,000 rows", "to 500,000 rows", "more rows"],
    ),
    "features": (
        [20, 100, 1_000],
        ["up to 20 columns", "to 100 columns", "to 1,000 columns", "more columns"],
    ),
    "imbalance": ([1.5], ["balanced classes", "imbalanced classes"]),
}
GROUPINGS = ["type", *(f"{size}_group" for size in GROUPS)]


def budget_ranks(board: Scoreboard) -> pd.DataFrame:
    """Each framework's budgets, ranked on the tasks that it ran under all of them."""
    rows = []
    for framework, own in board.scores.groupby("framework"):
        scores = own.pivot(index="task", columns="constraint", values="score").dropna()
        if len(scores) and scores.shape[1] > 1:
            test = stats.rank_test(scores)
            for constraint, rank in stats.mean_ranks(scores).items():
                rows.append((framework, constraint, rank, test.tasks, test.p_value, test.critical_difference))
    columns = ["framework", "constraint", "mean_rank", "tasks", "p_value", "critical_difference"]
    return pd.DataFrame(rows, columns=columns)


def rank_changes(board: Scoreboard) -> pd.DataFrame:
    """A positive change means a worse rank under the shorter budget."""
    rows = [
        (*pair, framework, before[framework].mean(), rank, before[framework].mean() - rank)
        for pair, before, after in _ranked_pairs(board)
        for framework, rank in after.mean().sort_values().items()
    ]
    return pd.DataFrame(rows, columns=[*PAIR, "framework", "shorter_rank", "longer_rank", "change"])


def rank_correlation(board: Scoreboard) -> pd.DataFrame:
    rows = [
        (*pair, *before.shape, stats.correlation(before.mean(), after.mean()))
        for pair, before, after in _ranked_pairs(board)
    ]
    return pd.DataFrame(rows, columns=[*PAIR, "tasks", "frameworks", "correlation"])


def task_correlation(board: Scoreboard) -> pd.DataFrame:
    rows = [
        (*pair, task, stats.correlation(before.loc[task], after.loc[task]))
        for pair, before, after in _ranked_pairs(board)
        for task in before.index
    ]
    tasks = board.tasks.drop(columns="zero").astype({"type": "category"})
    for size, (ends, names) in GROUPS.items():
        tasks[f"{size}_group"] = pd.cut(tasks[size].astype(float), [0, *ends, np.inf], labels=names)
    return pd.DataFrame(rows, columns=[*PAIR, "task", "correlation"]).join(tasks, on="task")


def group_correlation(by_task: pd.DataFrame) -> pd.DataFrame:
    grouped = by_task.melt([*PAIR, "correlation"], GROUPINGS, var_name="by", value_name="group").dropna()
    correlations = grouped.groupby([*PAIR, "by", "group"], sort=False, observed=True)["correlation"]
    return correlations.agg(tasks="count", mean="mean", median="median").reset_index()


def _ranked_pairs(board: Scoreboard) -> Iterator[tuple[tuple[str, str], pd.DataFrame, pd.DataFrame]]:
    """For each pair of budgets, the ranks under each among the frameworks and tasks that both have."""
    for shorter, longer in itertools.combinations(board.constraints, 2):
        before, after = board.table(shorter).align(board.table(longer), join="inner")
        complete = before.notna().all(axis=1) & after.notna().all(axis=1)
        if complete.any() and before.shape[1] > 1:
            yield (shorter, longer), stats.ranks(before[complete]), stats.ranks(after[complete])

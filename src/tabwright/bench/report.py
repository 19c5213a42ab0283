"""Results files in; the tables as CSV and one page out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabwright.bench import budgets, plots, stats, tables
from tabwright.bench.jobs import Constraint
from tabwright.bench.scoreboard import CONSTANT, FOREST, Scoreboard
from tabwright.data import write_table
from tabwright.errors import DataError
from tabwright.report.page import counted, write_page

Tables = dict[str, pd.DataFrame]


def write_report(board: Scoreboard, out: Path, sources: Sequence[str] = ()) -> Path:
    """Returns the path of the page."""
    for constraint in board.constraints:
        if board.shared(constraint).empty:
            raise DataError(
                f"Under {constraint}, no task was run by every framework. "
                "Leave some out with --exclude, or count what they lack as failures with --all-tasks."
            )
    made = make_tables(board)
    for name, table in made.items():
        write_table(table, out / f"{name}.csv")
    return write_page(
        out / "report.html",
        "bench.html",
        tables=made,
        plots=plots,
        sources=sources,
        counts=_counts(board.jobs),
        remarks=list(_remarks(board)),
        zero={FOREST: "the random forest", CONSTANT: "the constant predictor"}.get(board.baseline or ""),
        predicted="10,000 rows" if tables.prediction_column(board) == "predict_10000_s" else "the test rows",
        budgets=[_budget(board, made, constraint) for constraint in board.constraints],
        budget_pairs=[_budget_pair(made, pair) for pair in made["rank_correlation"].to_dict("records")],
    )


def make_tables(board: Scoreboard) -> Tables:
    by_task = budgets.task_correlation(board)
    return {
        "ranks": tables.ranks(board),
        "friedman": tables.friedman(board),
        "scores": tables.scores(board),
        "pairs": tables.pairs(board),
        "regret": tables.regret(board),
        "costs": tables.costs(board),
        "failures": tables.failures(board),
        "budget_ranks": budgets.budget_ranks(board),
        "rank_changes": budgets.rank_changes(board),
        "rank_correlation": budgets.rank_correlation(board),
        "task_correlation": by_task,
        "group_correlation": budgets.group_correlation(by_task),
    }


def _counts(jobs: pd.DataFrame) -> dict[str, int]:
    distinct = {f"{column}s": jobs[column].nunique() for column in ("framework", "task", "fold")}
    return distinct | {"jobs": len(jobs), "failures": jobs["failed"].sum()}


def _title(constraint: str) -> str:
    parsed = Constraint.parse(constraint)
    if parsed is None:
        return constraint
    size, unit = (3600, "h") if parsed.seconds % 3600 == 0 else (1, "s")
    return f"{parsed.seconds / size:g} {unit} on {counted(parsed.cores, 'core')}"


def _budget(board: Scoreboard, made: Tables, constraint: str) -> dict[str, Any]:
    """What the page shows of one constraint."""
    own = {
        name: made[name][made[name]["constraint"] == constraint]
        for name in ("scores", "pairs", "regret", "costs")
    }
    shared = board.shared(constraint)
    ranks, test = stats.mean_ranks(shared), stats.rank_test(shared)
    behind = ranks - ranks.min()
    return own | {
        "title": _title(constraint),
        "ranks": ranks,
        "test": test,
        "leaders": [*ranks.index[behind == 0]],
        "rivals": behind.between(0, test.critical_difference, inclusive="neither").sum(),
        "scores": own["scores"][own["scores"]["task"].isin(shared.index)],
        "pairs": own["pairs"].set_index(["framework", "other"]).to_dict("index"),
    }


def _budget_pair(made: Tables, pair: dict[str, Any]) -> dict[str, Any]:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["shorter"] == pair["shorter"]) & (table["longer"] == pair["longer"])]

    title = f"{pair['shorter']} to {pair['longer']}"
    return pair | {
        "title": title,
        "changes": own(made["rank_changes"]),
        "by_task": own(made["task_correlation"]),
    }


def _remarks(board: Scoreboard) -> Iterator[str]:
    """Whatever limits the comparison."""
    for constraint in board.constraints:
        scores, shared = board.table(constraint), board.shared(constraint)
        if partial := ", ".join(scores.columns[scores.isna().any()]):
            yield (
                f"At {_title(constraint)}, not every task was run by {partial}. Ranks, scores and costs use "
                f"the {len(shared)} of {len(scores)} tasks that all frameworks share; head to head, each "
                "pair uses all that it shares."
            )
    processors = board.jobs.groupby("processor")["framework"].unique()
    if len(processors) > 1:
        listed = "; ".join(f"{', '.join(frameworks)} on {name}" for name, frameworks in processors.items())
        yield f"The jobs ran on different processors, so equal time was not equal work: {listed}."
    if unimputed := np.isinf(board.jobs["score"]).sum():
        yield f"Ranked last, for want of a constant predictor's score: {counted(unimputed, 'failed job')}."
    unscaled = (board.scores.groupby("task")["scaled"].count() == 0).sum()
    if board.baseline is None:
        yield f"Scaled scores, regret and Pareto fronts need {FOREST} or {CONSTANT} among the results."
    elif unscaled:
        yield f"Scaled scores omit {counted(unscaled, 'task')} where {board.baseline} is missing or unbeaten."

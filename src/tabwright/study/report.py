"""A study's files: its tables as CSV, and one page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tabwright.bench.stats import ALPHA
from tabwright.data import write_table
from tabwright.report.charts import PALETTE
from tabwright.report.page import counted, p_value, write_page
from tabwright.report.plots import roc
from tabwright.study import plots
from tabwright.study.analysis import Results
from tabwright.study.design import OUTER_FOLDS, SEED

PAGE_FILE = "report.html"
TABLES = ("scores", "comparisons", "trials", "selections", "costs")
FILES = (*(f"{name}.csv" for name in TABLES), PAGE_FILE)
TITLES = {
    "default_tree": "Default tree",
    "default_knn": "Default k-NN",
    "default_logistic": "Default logistic",
    "default_forest": "Default forest",
    "classic_best": "Best pipeline",
    "classic_vote": "Vote of three",
    "auto": "Auto recipe",
    "best_default": "Best default per fold",
    "average_default": "Average default",
}


def write_report(results: Results, folder: Path) -> None:
    comparisons, winners = results.comparisons(), results.winners()
    tables = (results.scores, comparisons, results.trials, results.selections, results.costs)
    for name, table in zip(TABLES, tables, strict=True):
        write_table(table, folder / f"{name}.csv")
    write_page(
        folder / PAGE_FILE,
        "study.html",
        results=results,
        design=results.design,
        plots=plots,
        roc=roc,
        palette=PALETTE,
        titles=TITLES,
        folds=OUTER_FOLDS,
        seed=SEED,
        remarks=list(_remarks(results)),
        verdicts=[
            _verdict(method, rows.set_index("against"))
            for method, rows in comparisons.groupby("method", sort=False)
        ],
        comparisons=readable(comparisons).replace({"method": TITLES, "against": TITLES}),
        winners=winners,
        wins=pd.crosstab(winners["learner"], winners["task"])[results.tasks["task"]],
        tasks=_task_table(results, winners),
    )


def readable(comparisons: pd.DataFrame) -> pd.DataFrame:
    p_values = [p_value(p).removeprefix("p ").removeprefix("= ") for p in comparisons["p_value"]]
    return comparisons.round({"difference": 4}).assign(p_value=p_values)


def _verdict(method: str, rows: pd.DataFrame) -> dict[str, Any]:
    def outcome(against: str) -> str:
        row = rows.loc[against]
        if not row["p_value"] < ALPHA:
            return "cannot be told apart from"
        return "beats" if row["difference"] > 0 else "loses to"

    return {"method": method, "best": outcome("best_default"), "average": outcome("average_default")}


def _task_table(results: Results, winners: pd.DataFrame) -> pd.DataFrame:
    means = winners.groupby("task")[["inner", "f1_macro"]].mean()
    return results.tasks.join(means.assign(gap=means["inner"] - means["f1_macro"]), on="task")


def _remarks(results: Results) -> Iterator[str]:
    """Whatever limits the study."""
    if len(results.costs) == OUTER_FOLDS:
        yield (
            f"One table gives {OUTER_FOLDS} pairs, so no p-value can fall below {2 / 2**OUTER_FOLDS}. "
            "Read the wins and losses."
        )
    for task in results.tasks.query("rarest_class < @OUTER_FOLDS").itertuples():
        yield f"A class of {task.task} has only {counted(task.rarest_class, 'row')}, so some folds lack it."
    if failed := results.trials["inner"].isna().sum():
        yield f"{failed} of {len(results.trials)} pipelines have no score. trials.csv lists them."

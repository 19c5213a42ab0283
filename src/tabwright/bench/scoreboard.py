"""From results files to one score for each constraint, framework and task."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tabwright.bench.jobs import Constraint
from tabwright.bench.results import KEY, read_csv, read_results
from tabwright.errors import DataError, SettingsError, suggestion

CONSTANT, FOREST = "constantpredictor", "RandomForest"
MEASURES = [
    "training_duration",
    "predict_duration",
    "predict_1_s",
    "predict_10000_s",
    "model_mb",
    "peak_memory_mb",
]
SIZES = ["rows", "features", "imbalance"]


@dataclass(frozen=True)
class Scoreboard:
    jobs: pd.DataFrame  # a row a job; `score` is its result, or the constant predictor's if it has none
    tasks: pd.DataFrame  # indexed by task: type, rows, features, imbalance, and `zero`, the baseline's score
    baseline: str | None  # the framework that scaled scores start from

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each constraint, framework and task, with the means of its folds."""
        means = {name: (name, "mean") for name in ["score", *MEASURES]}
        scores = self.jobs.groupby(["constraint", "framework", "task"], sort=False, as_index=False).agg(
            metric=("metric", "first"), failures=("failed", "sum"), **means
        )
        zero = scores["task"].map(self.tasks["zero"])
        span = scores.groupby("task")["score"].transform("max") - zero
        scaled = ((scores["score"] - zero) / span.where(span > 0)).replace(-np.inf, np.nan)
        return scores.assign(loss=loss(scores["score"], scores["metric"]), scaled=scaled)

    @property
    def constraints(self) -> list[str]:
        """The shortest first."""
        return [*self.jobs["constraint"].unique()]

    def table(self, constraint: str, value: str = "score") -> pd.DataFrame:
        """Tasks by frameworks, with a gap where a framework was not run on a task."""
        rows = self.scores[self.scores["constraint"] == constraint]
        return rows.pivot(index="task", columns="framework", values=value)

    def shared(self, constraint: str) -> pd.DataFrame:
        """The scores of the tasks that every framework was run on."""
        return self.table(constraint).dropna()


def loss(result: pd.Series, metric: pd.Series) -> pd.Series:
    """Zero at best: AMLB's results are either negated losses or scores that end at 1."""
    return (-result).where(metric.str.startswith("neg_", na=False), 1 - result)


def budget_seconds(constraint: str) -> float:
    parsed = Constraint.parse(constraint)
    return parsed.seconds if parsed else math.nan


def read_scoreboard(
    paths: Sequence[Path], exclude: Sequence[str] = (), metadata: Path | None = None, all_tasks: bool = False
) -> Scoreboard:
    """With `all_tasks`, a task that a framework was never run on counts as failed."""
    everything = _combine(paths)
    jobs = _add_absent(_without(everything, exclude), all_tasks)
    constant = _of(everything, CONSTANT).groupby(["task", "fold"])["result"].last().rename("constant")
    fallback = jobs.join(constant, on=["task", "fold"])["constant"].fillna(-np.inf)
    jobs = jobs.assign(failed=jobs["result"].isna(), score=jobs["result"].fillna(fallback))
    baseline = next((name for name in (FOREST, CONSTANT) if len(_of(everything, name))), None)
    tasks = _describe_tasks(everything, metadata or _metadata_beside(paths))
    return Scoreboard(
        _in_order(jobs), tasks.assign(zero=_baseline_scores(everything, jobs, baseline)), baseline
    )


def _combine(paths: Sequence[Path]) -> pd.DataFrame:
    """One spelling of each task and constraint. Of two rows for one job, the later counts."""
    results = pd.concat([read_results(path) for path in paths], ignore_index=True)
    if results["result"].isna().all():
        raise DataError(f"No job has a score in {', '.join(map(str, paths))}.")
    results["task"] = results["task"].str.lower()
    results["constraint"] = results["constraint"].map(lambda name: str(Constraint.parse(name) or name))
    results["result"] = results["result"].where(np.isfinite(results["result"]))
    metrics = results.groupby("task")["metric"].nunique()
    if metrics.max() > 1:
        raise DataError(f"The results of task {metrics.idxmax()!r} are not all in the same metric.")
    return _in_order(results.drop_duplicates(KEY, keep="last"))


def _in_order(jobs: pd.DataFrame) -> pd.DataFrame:
    seconds = jobs["constraint"].map({name: budget_seconds(name) for name in jobs["constraint"].unique()})
    return jobs.assign(seconds=seconds).sort_values(["seconds", "constraint", *KEY[:3]], ignore_index=True)


def _without(results: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    known = results["framework"].str.lower()
    for name in names:
        if not (known == name.lower()).any():
            hint = suggestion(name, results["framework"].unique())
            raise SettingsError(f"The results have no framework {name!r} to exclude.{hint}")
    kept = results[~known.isin([name.lower() for name in names])]
    if kept.empty:
        raise SettingsError("Every framework is excluded.")
    return kept


def _add_absent(results: pd.DataFrame, all_tasks: bool) -> pd.DataFrame:
    """A row without a result for each fold that others have and a framework lacks."""
    within = ["constraint"] if all_tasks else ["constraint", "task"]
    folds = results[["constraint", "task", "fold"]].drop_duplicates()
    expected = results[[*within, "framework"]].drop_duplicates().merge(folds)
    jobs = expected.merge(results, how="left", on=KEY, indicator=True)
    jobs["info"] = jobs["info"].mask(jobs.pop("_merge") == "left_only", "Not in the results")
    return jobs.assign(metric=jobs.groupby("task")["metric"].transform("first"))


def _of(results: pd.DataFrame, framework: str) -> pd.DataFrame:
    return results[results["framework"].str.lower() == framework.lower()].dropna(subset="result")


def _baseline_scores(everything: pd.DataFrame, jobs: pd.DataFrame, baseline: str | None) -> pd.Series:
    """Under its longest budget, so that one scale serves all budgets; over the folds that are compared."""
    by_fold = _of(everything, baseline or "").groupby(["task", "fold"], as_index=False)["result"].last()
    return by_fold.merge(jobs[["task", "fold"]].drop_duplicates()).groupby("task")["result"].mean()


def _metadata_beside(paths: Sequence[Path]) -> Path | None:
    return next(filter(Path.exists, (path.with_name("task_metadata.csv") for path in paths)), None)


def _describe_tasks(results: pd.DataFrame, metadata: Path | None) -> pd.DataFrame:
    tasks = results.groupby("task")[["type", *SIZES]].first()
    if metadata is None:
        return tasks
    qualities = ["NumberOfInstances", "NumberOfFeatures", "MajorityClassSize", "MinorityClassSize"]
    listed = read_csv(metadata, "OpenML's list of data sets", ["name"], qualities)
    rows, columns, most, fewest = (listed[name] for name in qualities)
    sizes = pd.DataFrame({"rows": rows, "features": columns - 1, "imbalance": most / fewest})
    sizes = sizes.groupby(_plain(listed["name"])).first()
    return tasks.fillna(sizes.reindex(_plain(tasks.index)).set_axis(tasks.index))


def _plain(names: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """AMLB writes the data set `numerai28.6` as the task `numerai28_6`."""
    return names.str.lower().str.replace(r"\W", "_", regex=True)

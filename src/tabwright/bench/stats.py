"""Statistics for comparing methods. A table has a row for each task and a column for each method."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


class RankTest(NamedTuple):
    tasks: int
    methods: int
    statistic: float
    p_value: float
    critical_difference: float


class Tally(NamedTuple):
    tasks: int
    wins: int
    ties: int
    losses: int


def ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """1 for each task's highest score; equal scores share the mean of their ranks."""
    return scores.rank(axis=1, ascending=False)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    return ranks(scores).mean().sort_values(kind="stable").rename("mean_rank")


def rank_test(scores: pd.DataFrame) -> RankTest:
    """Friedman's test, which needs three methods and two tasks, and Nemenyi's critical difference."""
    tasks, methods = scores.shape
    testable = methods > 2 and tasks > 1 and scores.nunique(axis=1).max() > 1
    statistic, p = stats.friedmanchisquare(*ranks(scores).to_numpy().T) if testable else (math.nan, math.nan)
    return RankTest(tasks, methods, statistic, p, critical_difference(methods, tasks))


def critical_difference(methods: int, tasks: int) -> float:
    """The least significant difference of two mean ranks (Demsar, 2006)."""
    if methods < 2:
        return math.nan
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    return quantile * math.sqrt(methods * (methods + 1) / (6 * tasks))


def cliques(sorted_ranks: pd.Series, difference: float) -> list[tuple[int, int]]:
    """The first and last position of each longest run of methods that lie within the critical difference."""
    runs: dict[int, int] = {}
    for first, rank in enumerate(sorted_ranks):
        runs.setdefault(int((sorted_ranks - rank < difference).sum()) - 1, first)
    return [(first, last) for last, first in runs.items() if last > first]


def tally(ours: pd.Series, theirs: pd.Series) -> Tally:
    """Wins, ties and losses on the tasks that both have."""
    ours, theirs = ours.dropna().align(theirs.dropna(), join="inner")
    wins, losses = int((ours > theirs).sum()), int((ours < theirs).sum())
    return Tally(len(ours), wins, len(ours) - wins - losses, losses)


def signed_rank_p(differences: pd.Series) -> float:
    """Wilcoxon's two-sided test of paired differences. Zeros are left out."""
    return float(stats.wilcoxon(differences.dropna()).pvalue) if differences.any() else 1.0


def loss_ratio(ours: pd.Series, theirs: pd.Series) -> float:
    """The geometric mean of our loss over theirs. A task where only one loss is zero has no ratio."""
    ours, theirs = ours.align(theirs, join="inner")
    ratios = (ours / theirs).mask(ours == theirs, 1.0)
    usable = ratios[(ratios > 0) & np.isfinite(ratios)]
    return float(stats.gmean(usable)) if len(usable) else math.nan


def correlation(first: pd.Series, second: pd.Series) -> float:
    """Pearson's; undefined for fewer than three values or for constant ones."""
    return first.corr(second) if len(first) > 2 and min(first.nunique(), second.nunique()) > 1 else math.nan


def pareto_front(costs: pd.DataFrame) -> pd.Series:
    """The rows that no other matches in every column and undercuts in one. Rows with gaps are off it."""
    values = costs.to_numpy(dtype=float)
    as_good, better = (values[:, None] <= values).all(axis=2), (values[:, None] < values).any(axis=2)
    return costs.notna().all(axis=1) & ~(as_good & better).any(axis=0)

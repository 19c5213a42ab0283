"""The benchmark's charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tabwright.bench import stats
from tabwright.bench.budgets import GROUPINGS
from tabwright.report.charts import (
    ACCENT,
    BACKING,
    INK,
    MUTED,
    NEUTRAL,
    TINT,
    WARM,
    chart,
    label_points,
    log_x,
    new_axes,
    row_axes,
    short,
)
from tabwright.report.page import show

_LOWEST_SCALED = -1.0  # as far below the baseline as the best is above it


@chart
def critical_difference(ranks: pd.Series, difference: float) -> Axes:
    """Each method hangs from its mean rank on the axis, and a bar joins those that do not differ."""
    count, cliques = len(ranks), stats.cliques(ranks, difference)
    top, left = -0.7 - 0.4 * len(cliques), 1 - 0.03 * count
    axes = row_axes(ranks.index, margin=0.3 - 0.25 * top)
    axes.tick_params(axis="y", pad=32 if ranks.max() < 10 else 38)  # room for the ranks
    for row, rank in enumerate(ranks):
        line, ink = (ACCENT, ACCENT) if rank == ranks.min() else (NEUTRAL, INK)
        axes.plot([rank, rank, left], [top, row, row], color=line, linewidth=1.1)
        axes.plot(rank, top, "o", color=line, markersize=4, clip_on=False, zorder=4)
        _beside(axes, row, f"{rank:.2f}", edge=0, points=-4, color=ink, weight="bold")
    for level, clique in enumerate(cliques):
        heights = [top + 0.5 + 0.4 * level] * 2
        axes.plot(ranks.iloc[[*clique]], heights, color=INK, linewidth=3, solid_capstyle="round")
    axes.set(xlim=(left, count + 0.1), ylim=(count - 0.5, top), xticks=range(1, count + 1, 1 + count // 16))
    axes.xaxis.tick_top()
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.spines["bottom"].set_visible(False)
    axes.grid(visible=False)
    return axes


@chart
def scaled_scores(scores: pd.DataFrame, order: Sequence[str]) -> Axes:
    groups = [scores[scores["framework"] == framework] for framework in order]
    axes = row_axes(order)
    axes.boxplot(
        [group["scaled"].dropna() for group in groups],
        positions=range(len(order)),
        orientation="horizontal",
        widths=0.55,
        manage_ticks=False,
        patch_artist=True,
        showcaps=False,
        boxprops={"facecolor": TINT, "edgecolor": "none"},
        medianprops={"color": ACCENT, "linewidth": 2},
        whiskerprops={"color": NEUTRAL},
        flierprops={"markersize": 2.5, "markerfacecolor": NEUTRAL, "markeredgecolor": "none"},
    )
    lowest = max(_LOWEST_SCALED, min(scores["scaled"].min(), 0) - 0.05)
    axes.set(xlim=(lowest, 1.04), xlabel="Scaled score")
    _beside(axes, -0.9, "failed", color=MUTED, size=8)
    for row, group in enumerate(groups):
        failures = group["failures"].sum()
        _beside(axes, row, str(failures), color=WARM if failures else NEUTRAL)
        if below := (group["scaled"] < lowest).sum():
            style = {"ha": "left", "color": MUTED, "size": 7.5, "bbox": BACKING}
            _beside(axes, row, f"\N{LEFTWARDS ARROW}{below}", edge=0, points=0, **style)
    return axes


@chart
def rank_changes(changes: pd.DataFrame) -> Axes:
    axes = row_axes(changes["framework"])
    for row, (before, after) in enumerate(changes[["shorter_rank", "longer_rank"]].to_numpy()):
        color, marker = (
            (NEUTRAL, "o") if after == before else (ACCENT, "<") if after < before else (WARM, ">")
        )
        axes.plot([before, after], [row, row], color=color, linewidth=2)
        axes.plot(after, row, marker, color=color, markersize=6)
        _beside(axes, row, show(after - before, "+.2f"), color=color)
    axes.set(xlim=(0.7, len(changes) + 0.3), xlabel="Mean rank")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


@chart
def task_correlations(by_task: pd.DataFrame) -> Axes:
    known = by_task.dropna(subset="correlation")
    groups = {"all tasks": known["correlation"]}
    for grouping in GROUPINGS:
        groups |= dict(iter(known.groupby(grouping, observed=True)["correlation"]))
    axes = row_axes(f"{name} ({len(values)})" for name, values in groups.items())
    jitter = np.random.default_rng(0)
    for row, values in enumerate(groups.values()):
        heights = row + jitter.uniform(-0.2, 0.2, len(values))
        axes.plot(values, heights, "o", color=ACCENT, alpha=0.35, markersize=3.5, markeredgewidth=0)
        axes.plot(values.median(), row, "|", color=INK, markersize=13, markeredgewidth=2)
    axes.set_xlabel("Correlation of ranks")
    return axes


@chart
def regret(regrets: pd.DataFrame) -> Axes:
    axes = new_axes()
    axes.axhline(0, color=NEUTRAL, linewidth=1)
    for framework, rows in regrets.groupby("framework"):
        sizes = 9 * np.log10(rows["rows"].astype(float).fillna(10_000).clip(lower=100) / 10) ** 1.6
        axes.scatter(
            rows["budget_saved"], rows["regret"], sizes, alpha=0.7, linewidths=0, label=short(framework)
        )
    axes.set(
        xlim=(min(regrets["budget_saved"].min(), 0) - 0.05, 1.05),
        xlabel="Share of the budget saved",
        ylabel="Regret",
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.legend(loc="outside upper left", ncols=2, handletextpad=0.1)
    return axes


@chart
def pareto(costs: pd.DataFrame, seconds: str, front: str, label: str) -> Axes:
    """Frameworks far below the baseline, and times that were rounded to zero, are left to the table."""
    points = costs[(costs[seconds] > 0) & (costs["scaled"] > _LOWEST_SCALED)].sort_values(seconds)
    best = points[points[front]]
    axes = new_axes(3.5)
    axes.step(best[seconds], best["scaled"], where="post", color=ACCENT, linewidth=1.2, alpha=0.6)
    axes.scatter(points[seconds], points["scaled"], 30, np.where(points[front], ACCENT, NEUTRAL), zorder=3)
    axes.set(xlabel=label, ylabel="Scaled score")
    axes.margins(y=0.12)
    if len(points):
        axes.set_xlim(points[seconds].min() / 2.5, points[seconds].max() * 2.5)
        log_x(axes)
        named = points.sort_values("scaled", ascending=False)[["framework", seconds, "scaled"]]
        label_points(axes, named.itertuples(index=False))
    return axes


def _beside(axes: Axes, row: float, text: str, edge: int = 1, points: float = 32, **style: Any) -> None:
    """Write in a row, this many points from the left (0) or right (1) edge of the axes."""
    style = {"ha": "right", "va": "center_baseline", "textcoords": "offset points"} | style
    axes.annotate(text, (edge, row), (points, 0), axes.get_yaxis_transform(), **style)

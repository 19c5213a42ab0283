"""The study's charts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from tabwright.report.charts import (
    ACCENT,
    INK,
    MUTED,
    NEUTRAL,
    PALETTE,
    WARM,
    chart,
    new_axes,
    row_axes,
    short,
)


@chart
def held_out(scores: pd.DataFrame, titles: dict[str, str]) -> Axes:
    """One task's methods: a faint dot for each outer fold, and the mean with one standard deviation."""
    methods = dict(iter(scores.groupby("method", sort=False)["f1_macro"]))
    axes = row_axes(titles[method] for method in methods)
    for row, (method, values) in enumerate(methods.items()):
        color = MUTED if method.startswith("default") else ACCENT
        axes.plot(values, [row] * len(values), "o", color=color, alpha=0.25, markersize=4, markeredgewidth=0)
        axes.errorbar(
            values.mean(), row, xerr=values.std(), fmt="D", color=color, markersize=5, linewidth=1.5
        )
    axes.set_xlabel("Held-out macro-F1")
    return axes


@chart
def by_trials(curves: pd.DataFrame, label: str, logarithmic: bool = False) -> Axes:
    """A panel for each task, on a scale of its own: the `mean` in a band of one `std`."""
    tasks = dict(iter(curves.groupby("task", sort=False)))
    across, down = min(len(tasks), 2), (len(tasks) + 1) // 2
    figure = new_axes(1.6 + 1.3 * down).figure
    figure.clear()
    for place, (task, rows) in enumerate(tasks.items()):
        axes, color = figure.add_subplot(down, across, place + 1), PALETTE[place % len(PALETTE)]
        marker = "o" if logarithmic or len(rows) == 1 else ""
        axes.plot(rows["trials"], rows["mean"], color=color, marker=marker, markersize=4)
        band = rows["mean"] - rows["std"], (rows["mean"] + rows["std"]).clip(upper=1)
        axes.fill_between(rows["trials"], *band, color=color, alpha=0.12, linewidth=0)
        axes.set_title(short(task), loc="left", size=9.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if logarithmic:
            axes.set_xscale("log")
            axes.set_xticks(rows["trials"], [*map(str, rows["trials"])])
            axes.xaxis.set_minor_locator(NullLocator())
    figure.supxlabel("Pipelines tried", color=MUTED, size=9.5)
    figure.supylabel(label, color=MUTED, size=9.5)
    return axes


@chart
def relative_scores(trials: pd.DataFrame, part: str) -> Axes:
    """A box for each learner or choice of step, the best median first, with the median beside it."""
    groups = sorted(trials.groupby(part)["relative"], key=lambda group: -group[1].median())
    axes = row_axes(f"{name} ({len(values)})" for name, values in groups)
    for row, (_, values) in enumerate(groups):
        low, lower, median, upper, high = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        axes.plot([low, high], [row, row], color=NEUTRAL, linewidth=1)
        axes.barh(row, upper - lower, 0.55, lower, color="#cfe5e6", zorder=3)
        axes.plot(median, row, "|", color=ACCENT, markersize=11, markeredgewidth=2, zorder=4)
        _beside(axes, row, f"{median:.3f}")
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel("Inner macro-F1, less the best")
    return axes


@chart
def bars(values: pd.Series, label: str, spec: str) -> Axes:
    axes = row_axes(values.index)
    axes.barh(range(len(values)), values, 0.6, color=ACCENT)
    for row, value in enumerate(values):
        _beside(axes, row, format(value, spec))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(label)
    return axes


@chart
def changes(values: pd.Series) -> Axes:
    axes = row_axes(name.capitalize() for name in values.index)
    axes.barh(range(len(values)), values, 0.6, color=np.where(values < 0, WARM, ACCENT))
    axes.axvline(0, color=MUTED, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel("Change from the full space")
    return axes


@chart
def inner_against_outer(winners: pd.DataFrame) -> Axes:
    axes = new_axes(4.4)
    for color, (task, rows) in zip(PALETTE, winners.groupby("task", sort=False), strict=False):
        label = f" {short(task)}"  # one that began with an underscore would be left out of the legend
        axes.plot(rows["inner"], rows["f1_macro"], "o", color=color, alpha=0.8, markersize=5, label=label)
    ends = np.quantile(winners[["inner", "f1_macro"]], [0, 1]) + np.array([-0.01, 0.01])
    axes.plot(ends, ends, "--", color=NEUTRAL, linewidth=1, zorder=1)
    axes.set(xlim=ends, ylim=ends, xlabel="Inner macro-F1", ylabel="Held-out macro-F1")
    axes.figure.legend(
        loc="outside upper left", ncols=4, handlelength=1, handletextpad=0.1, columnspacing=1.2
    )
    return axes


def _beside(axes: Axes, row: int, text: str) -> None:
    edge = axes.get_yaxis_transform()
    text = text.replace("-", "\N{MINUS SIGN}")
    axes.annotate(text, (1, row), (42, 0), edge, "offset points", ha="right", va="center", color=INK)

"""The charts of a model's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from tabwright.insight.findings import Calibration, Curve, Dependence, ValueViews
from tabwright.report.charts import ACCENT, NEUTRAL, WARM, WIDTH, chart, new_axes
from tabwright.report.strips import compact

SMALL = 3.6  # inches, for charts that stand three abreast
MOST_DOTS = 500
_GUIDE: dict[str, Any] = {"color": NEUTRAL, "linewidth": 1, "linestyle": (0, (4, 3))}
_WARM_GUIDE: dict[str, Any] = {**_GUIDE, "color": WARM}


def _axes(x: str, y: str, height: float = 2.6, width: float = WIDTH) -> Axes:
    """Margins are fixed, because a layout engine would draw every chart twice."""
    axes = new_axes(height, width)
    axes.figure.set(layout_engine=None)
    left, bottom = (0.62 if y else 0.5) / width, (0.48 if x else 0.28) / height
    axes.set_position((left, bottom, 1 - left - 0.2 / width, 1 - bottom - 0.1 / height))
    axes.set(xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: compact(value))
    axes.tick_params(axis="y", length=0)
    return axes


def _share(value: float, _: object) -> str:
    return f"{compact(100 * value)}%"


def _share_axes(x: str, y: str, top: float = 1.0) -> Axes:
    axes = _axes(x, y, 3.3, SMALL)
    axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_share)
    return axes


@chart
def roc(curves: Sequence[Curve]) -> Axes:
    axes = _share_axes("False alarms among the other rows", "Rows of the class found")
    for curve in curves:
        axes.plot(curve.x, curve.y, linewidth=1.8)
    axes.plot([0, 1], [0, 1], **_GUIDE)
    return axes


@chart
def precision_recall(curves: Sequence[Curve]) -> Axes:
    axes = _share_axes("Rows of the class found (recall)", "Alarms that are right (precision)")
    for curve in curves:
        axes.plot(curve.x, curve.y, linewidth=1.8)
    if len(curves) == 1:
        axes.axhline(curves[0].y[-1], **_GUIDE)
    return axes


@chart
def calibration(found: Calibration) -> Axes:
    axes = _share_axes(
        "Stated probability", "Came true", min(1, 1.2 * max(*found.stated, *found.observed, 1e-3))
    )
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.vlines(found.stated, found.low, found.high, color=ACCENT, alpha=0.25, linewidth=3)
    axes.plot(found.stated, found.observed, "o", color=ACCENT, markersize=5)
    return axes


@chart
def actual_against_predicted(views: ValueViews) -> Axes:
    axes = _scatter(views.predicted, views.actual, "Actual")
    ends = [min(views.predicted), max(views.predicted)]
    axes.plot(ends, ends, **_WARM_GUIDE)
    return axes


@chart
def residuals_against_predicted(views: ValueViews) -> Axes:
    axes = _scatter(
        views.predicted, np.subtract(views.actual, views.predicted).tolist(), "Actual minus predicted"
    )
    axes.axhline(0, **_WARM_GUIDE)
    return axes


def _scatter(predicted: list[float], y: list[float], label: str) -> Axes:
    axes = _axes("Predicted", label, 3.3, SMALL)
    axes.plot(predicted, y, "o", color=ACCENT, alpha=0.35, markersize=3.5, markeredgewidth=0)
    return axes


@chart
def residual_histogram(views: ValueViews) -> Axes:
    axes = _axes("Actual minus predicted", "Share of rows", 3.3, SMALL)
    axes.stairs(views.shares, views.edges, fill=True, color=ACCENT, alpha=0.75)
    axes.axvline(0, **_WARM_GUIDE)
    axes.yaxis.set_major_formatter(_share)
    return axes


@chart
def dependence(found: Dependence, limits: tuple[float, float], shares: bool) -> Axes:
    axes, places = _axes("", "", 2.3, SMALL), range(len(found.values))
    for means in found.means.values():
        if found.kind == "category":
            axes.plot(means, places, "o", markersize=6)
        else:
            axes.plot(found.shown_values, means, "o-", linewidth=1.8, markersize=3)
    if found.kind == "category":
        axes.set(position=(0.36, 0.12, 0.59, 0.85), xlim=limits, ylim=(len(places) - 0.5, -0.5))
        axes.set_yticks(places, [_clipped(str(value)) for value in found.values])
    else:
        axes.set_ylim(limits)
    if found.kind == "date":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    if shares:
        (axes.xaxis if found.kind == "category" else axes.yaxis).set_major_formatter(_share)
    return axes


def _clipped(text: str) -> str:
    return text if len(text) <= 16 else f"{text[:8]}\N{HORIZONTAL ELLIPSIS}{text[-6:]}"


@chart
def progress(trials: pd.DataFrame, title: str, higher_is_better: bool, final: float | None) -> Axes:
    """`trials` have `ended` and `score`. Those that lie far behind are left off the scale."""
    axes, trials = _axes("Seconds into the run", title), trials.sort_values("ended")
    best = trials.score.cummax() if higher_is_better else trials.score.cummin()
    dots = trials[trials.score.between(*usual_range(trials.score, higher_is_better))]
    dots = dots.iloc[:: 1 + len(dots) // MOST_DOTS]
    axes.plot(dots.ended, dots.score, "o", color=NEUTRAL, markersize=4, markeredgewidth=0, alpha=0.8)
    if final is not None:
        axes.axhline(final, **_WARM_GUIDE)
    axes.set_ylim(axes.get_ylim())
    axes.step(trials.ended, best, where="post", color=ACCENT, linewidth=1.8)
    axes.set_xlim(left=0)
    return axes


def usual_range(scores: pd.Series, higher_is_better: bool) -> tuple[float, float]:
    """From the best score to a few times as far behind it as most are."""
    best, most = scores.quantile([1, 0.25] if higher_is_better else [0, 0.75])
    worst = best + 4 * (most - best)
    return min(best, worst), max(best, worst)


@chart
def learning_curve(training: Sequence[float | None], validation: Sequence[float | None], name: str) -> Axes:
    axes = _axes("Epoch", name, 2.0, SMALL)
    for values in (training, validation):
        axes.plot(np.arange(1, len(values) + 1), np.array(values, float), linewidth=1.4)
    return axes

"""Where predictions go wrong: confusion, curves and calibration for classes, residuals for values."""

import numpy as np

from tabwright.insight.findings import Calibration, ClassViews, Curve, ValueViews
from tabwright.insight.scored import Scored, by_weight

MOST_LABELS = 15  # in a confusion matrix
MOST_CURVES = 6
CURVE_POINTS = 200
BANDS = 10
SCATTERED_ROWS = 600
BARS = 31
Z = 1.96


def class_views(scored: Scored, labels: tuple[str, ...], positive: int) -> ClassViews:
    truth, weights = scored.truth, scored.weights / scored.weights.mean()
    right = truth == scored.decided
    totals = np.bincount(truth, weights, len(labels))
    if len(labels) == 2:
        drawn, stated, came_true = [positive], scored.read_out[:, positive], truth == positive
    else:
        recalls = np.bincount(truth, weights * right, len(labels)) / np.where(totals, totals, np.nan)
        drawn = sorted(np.argsort(recalls, kind="stable")[:MOST_CURVES])
        stated, came_true = scored.read_out.max(axis=1), truth == scored.read_out.argmax(axis=1)
    curves = [
        _curves(labels[code], scored.read_out[:, code], truth == code, weights)
        for code in drawn
        if 0 < np.count_nonzero(truth == code) < len(truth)
    ]
    return ClassViews(
        *_confusion(scored, weights, labels, totals),
        accuracy=float(np.average(right, weights=weights)),
        roc=[roc for roc, _ in curves],
        precision_recall=[precision_recall for _, precision_recall in curves],
        calibration=_calibration(stated, came_true, weights),
    )


def _confusion(
    scored: Scored, weights: np.ndarray, labels: tuple[str, ...], totals: np.ndarray
) -> tuple[list[str], list[list[float]]]:
    """Of many classes, the rarer ones share the last row and column."""
    count = len(labels) if len(labels) <= MOST_LABELS else MOST_LABELS - 1
    shown = np.sort(np.argsort(-totals, kind="stable")[:count])
    names = [labels[code] for code in shown] + [f"{len(labels) - count:,} others"] * (count < len(labels))
    place = np.full(len(labels), count)
    place[shown] = np.arange(count)
    cells = np.bincount(place[scored.truth] * len(names) + place[scored.decided], weights, len(names) ** 2)
    return names, cells.astype(float).reshape(len(names), -1).tolist()


def _curves(label: str, stated: np.ndarray, is_it: np.ndarray, weights: np.ndarray) -> tuple[Curve, Curve]:
    """ROC with its area, and precision against recall with the average precision."""
    _, rank = np.unique(-stated, return_inverse=True)
    hits, alarms = (np.cumsum(np.bincount(rank, weights * flags)) for flags in (is_it, ~is_it))
    recall, fallout = np.r_[0, hits / hits[-1]], np.r_[0, alarms / alarms[-1]]
    precision = hits / (hits + alarms)
    roc = _curve(label, fallout, recall, float(np.trapezoid(recall, fallout)))
    return roc, _curve(label, recall, np.r_[precision[0], precision], np.diff(recall) @ precision)


def _curve(label: str, x: np.ndarray, y: np.ndarray, area: float) -> Curve:
    """Keeps points at even distances along the curve."""
    along = np.r_[0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))]
    kept = np.unique(np.r_[np.searchsorted(along, np.linspace(0, along[-1], CURVE_POINTS)), len(x) - 1])
    return Curve(label, x[kept].round(4).tolist(), y[kept].round(4).tolist(), float(area))


def _calibration(stated: np.ndarray, came_true: np.ndarray, weights: np.ndarray) -> Calibration:
    """The intervals are Wilson's."""
    _, band = np.unique(
        np.minimum(stated / max(stated.max(), 1e-12) * BANDS, BANDS - 1) // 1, return_inverse=True
    )
    total = np.bincount(band, weights)
    said, seen = (np.bincount(band, weights * values) / total for values in (stated, came_true))
    rows = total**2 / np.bincount(band, weights**2)
    centre = (seen + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
    reach = Z * np.sqrt(np.abs(seen * (1 - seen)) / rows + Z**2 / (4 * rows**2)) / (1 + Z**2 / rows)
    chance = np.sqrt(2 / np.pi * np.abs(said * (1 - said)) / rows)
    gap, chance_gap = (float(np.average(values, weights=total)) for values in (np.abs(said - seen), chance))
    return Calibration(
        said.tolist(), seen.tolist(), (centre - reach).tolist(), (centre + reach).tolist(), gap, chance_gap
    )


def value_views(scored: Scored) -> ValueViews:
    residuals = scored.truth - scored.read_out
    misses = np.quantile(np.abs(residuals), [0.5, 0.9, 0.99], weights=scored.weights, method="inverted_cdf")
    reach = misses[-1] or 1.0
    totals, edges = np.histogram(residuals.clip(-reach, reach), BARS, (-reach, reach), weights=scored.weights)
    shown = np.unique(by_weight(scored.weights, SCATTERED_ROWS))
    return ValueViews(
        predicted=scored.read_out[shown].tolist(),
        actual=scored.truth[shown].tolist(),
        edges=edges.tolist(),
        shares=(totals / totals.sum()).tolist(),
        median_miss=float(misses[0]),
        large_miss=float(misses[1]),
    )

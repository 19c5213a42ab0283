"""What is learned after the weights: calibration, the decision rule and prediction intervals."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tabwright.learners.calibration import fit_calibration
from tabwright.model.member import logits
from tabwright.model.readout import Classes, Readout, Residuals, Values
from tabwright.search.judge import Judge

TUNING_ROWS = 20_000
BAND_ROWS = 250  # at least, in each band of the residuals
MAX_BANDS = 8


def tune(judge: Judge, outputs: np.ndarray, rows: np.ndarray, *, calibrate: bool, decide: bool) -> Readout:
    readout = judge.readout
    rows = rows[:: 1 + len(rows) * outputs.shape[1] // (20 * TUNING_ROWS)]
    few = rows[:: 1 + len(rows) // TUNING_ROWS]
    if isinstance(readout, Values):
        return _shifted(judge, readout, outputs, few) if calibrate else readout
    if calibrate:
        scores = logits(outputs[rows].astype(np.float64))
        slope, bias = fit_calibration(scores, judge.y[rows], judge.weights[rows], 30.0, 100.0)
        readout = replace(readout, slope=max(slope, 0.05), bias=bias, floor=0.05 / len(judge.problem.y))
    return (
        _with_decision(judge, readout, outputs, few) if decide and judge.metric.needs == "labels" else readout
    )


def _with_decision(judge: Judge, readout: Classes, outputs: np.ndarray, rows: np.ndarray) -> Classes:
    """A threshold for two classes. For more, how far rare classes are favoured."""
    probabilities = readout(outputs[rows])
    if judge.problem.classes > 2:
        shares = probabilities.mean(axis=0)
        options = [replace(readout, preference=shares**-power) for power in np.linspace(0, 1, 6)]
        neutral = 0
    else:
        chances = probabilities[:, readout.positive]
        cuts = np.r_[
            np.linspace(0.1, 0.9, 17).round(2),
            np.quantile(chances, np.linspace(0.05, 0.95, 7)),
            chances.mean(),
        ]
        cuts = np.unique(cuts)
        options = [replace(readout, threshold=float(cut)) for cut in cuts]
        neutral = int(np.searchsorted(cuts, 0.5))
    scores = [
        judge.metric(judge.truth[rows], option.decide(probabilities), judge.weights[rows])
        for option in options
    ]
    return _smoothed_best(judge, options, scores, neutral, len(rows))


def _shifted(judge: Judge, readout: Values, outputs: np.ndarray, rows: np.ndarray) -> Values:
    """A metric other than the squared error may prefer predictions a little higher or lower."""
    if judge.metric.name in ("rmse", "mean_squared_error", "r2"):
        return readout
    residuals = judge.truth[rows] - readout(outputs[rows])
    shifts = np.unique(np.r_[0, np.quantile(residuals, np.linspace(0.05, 0.95, 19))])
    options = [replace(readout, centre=readout.centre + float(shift)) for shift in shifts]
    scores = [judge.score(outputs, rows, option) for option in options]
    return _smoothed_best(judge, options, scores, int(np.searchsorted(shifts, 0)), len(rows))


def _smoothed_best[R: (Classes, Values)](
    judge: Judge, options: Sequence[R], scores: list[float], neutral: int, rows: int
) -> R:
    """The best of ordered options, judged with its neighbours, if it clearly beats the neutral one."""
    badness = np.array([judge.metric.badness(score) for score in scores])
    padded = np.pad(badness, 1, mode="edge")
    index = int(np.argmin(padded[:-2] + 4 * badness + padded[2:]))
    margin = 0.1 * abs(badness[index]) / np.sqrt(rows)
    return options[index] if badness[index] + margin < badness[neutral] else options[neutral]


def residual_bands(predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Residuals:
    """Errors often grow with the prediction, so each band of predictions has quantiles of its own."""
    count = int(np.clip(len(predicted) // BAND_ROWS, 1, MAX_BANDS))
    edges = np.unique(np.quantile(predicted, np.arange(1, count) / count, method="lower"))
    edges = edges[edges < predicted.max()]
    band, levels = np.searchsorted(edges, predicted), np.linspace(0, 1, 201)
    quantiles = []
    for index in range(len(edges) + 1):
        residuals, shares = (truth - predicted)[band == index], weights[band == index] + 1e-12
        order = np.argsort(residuals)
        # Positions of i / (n + 1), at which a new residual is as likely as the level says to fall below.
        quantiles.append(
            np.interp(levels, np.cumsum(shares[order]) / (shares.sum() + shares.mean()), residuals[order])
        )
    return Residuals(edges, np.array(quantiles))

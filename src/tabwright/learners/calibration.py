"""Logistic calibration: one slope for all scores and a bias for each."""

import numpy as np

from tabwright.learners.losses import row_losses
from tabwright.model.member import apply_link


def fit_calibration(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, slope_penalty: float, bias_penalty: float
) -> tuple[float, np.ndarray]:
    """Newton's method on the log loss of `slope * scores + bias`, drawn towards slope 1 and bias 0."""
    outputs = scores.shape[1]
    flags = y[:, None] == (np.arange(outputs) if outputs > 1 else 1)
    penalty = np.r_[slope_penalty, np.full(outputs, bias_penalty)]

    def evaluate(change: np.ndarray) -> tuple[float, np.ndarray]:
        p = apply_link("logits", (1 + change[0]) * scores + change[1:])
        return row_losses("log", y, p) @ weights + penalty @ change**2 / 2, p

    change = np.zeros(outputs + 1)
    loss, p = evaluate(change)
    for _ in range(20):
        error, weighted = (p - flags) * weights[:, None], p * weights[:, None]
        gradient = np.r_[(error * scores).sum(), error.sum(axis=0)] + penalty * change
        moved = weighted * (scores - (p * scores).sum(axis=1, keepdims=True))
        hessian = np.diag(penalty + np.r_[(moved * scores).sum(), weighted.sum(axis=0)])
        hessian[0, 1:] = hessian[1:, 0] = moved.sum(axis=0)
        hessian[1:, 1:] -= weighted.T @ p
        step = np.linalg.solve(hessian, gradient)
        while (tried := evaluate(change - step))[0] > loss and gradient @ step > 1e-9:
            step /= 2
        change, gain, (loss, p) = change - step, loss - tried[0], tried
        if gain < 1e-4 * loss:
            break
    return float(1 + change[0]), change[1:]

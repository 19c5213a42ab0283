"""The smooth losses by which learners stop and blends are weighted."""

from typing import Literal

import numpy as np

Loss = Literal["log", "squared", "absolute"]
FLOOR = 1e-7


def row_losses(loss: Loss, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return losses_of(loss, evidence(loss, y, outputs))


def evidence(loss: Loss, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's residual, or the probability of its class. A blend's is the blend of its parts'."""
    if loss != "log":
        return outputs[:, 0] - y
    if outputs.shape[1] == 1:
        return np.where(y == 1, outputs[:, 0], 1 - outputs[:, 0])
    return outputs[np.arange(len(y)), y]


def losses_of(loss: Loss, evidence: np.ndarray) -> np.ndarray:
    if loss == "log":
        return -np.log(np.maximum(evidence, FLOOR))
    return np.abs(evidence) if loss == "absolute" else evidence * evidence

"""The last step of a model: from the blend's outputs to probabilities, labels or values."""

import numpy as np

from tabwright.common.plain import Plain, require, require_array
from tabwright.model.member import apply_link, logits


class Classes(Plain, frozen=True):
    """Calibrates probabilities, and decides on a class."""

    bias: np.ndarray
    preference: np.ndarray  # multiplies each class's probability in a choice among three or more
    slope: float = 1.0
    floor: float = 0.0  # the share of probability spread evenly, so that no class is ruled out
    positive: int = 1
    threshold: float = 0.5  # the least probability at which the positive class is chosen

    @classmethod
    def neutral(cls, classes: int, positive: int = 1, threshold: float = 0.5) -> Classes:
        return cls(np.zeros(classes if classes > 2 else 1), np.ones(classes), 1.0, 0.0, positive, threshold)

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        """(rows, classes) probabilities."""
        p = apply_link("logits", self.slope * logits(outputs.astype(np.float64)) + self.bias)
        if p.shape[1] == 1:
            p = np.concatenate([1 - p, p], axis=1)
        return p * (1 - self.floor) + self.floor / p.shape[1]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if probabilities.shape[1] > 2:
            return (probabilities * self.preference).argmax(axis=1)
        return np.where(probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)

    def check(self, classes: int) -> None:
        require(
            classes > 1 and 0 <= self.positive < classes, "the positive class should be one of the classes"
        )
        require_array("calibration bias", self.bias, np.float64, classes if classes > 2 else 1)
        require_array("class preferences", self.preference, np.float64, classes)


class Residuals(Plain, frozen=True):
    """Quantiles of out-of-fold residuals, for each band of predicted values."""

    edges: np.ndarray  # between the bands
    quantiles: np.ndarray  # (bands, levels), at levels evenly spaced from 0 to 1

    def around(self, predicted: np.ndarray, coverage: float) -> np.ndarray:
        levels = np.linspace(0, 1, self.quantiles.shape[1])
        tails = [(1 - coverage) / 2, (1 + coverage) / 2]
        offsets = np.array([np.interp(tails, levels, band) for band in self.quantiles])
        return predicted[:, None] + offsets[np.searchsorted(self.edges, predicted)]

    def check(self) -> None:
        require_array("band edges", self.edges, np.float64, None)
        require_array("residual quantiles", self.quantiles, np.float64, len(self.edges) + 1, None)


class Values(Plain, frozen=True):
    """Returns a standardised prediction to the target's units, within the target's natural bounds."""

    centre: float
    scale: float
    least: float | None = None
    most: float | None = None
    residuals: Residuals | None = None

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        return self.bound(self.centre + self.scale * outputs[:, 0].astype(np.float64))

    def bound(self, values: np.ndarray) -> np.ndarray:
        if self.least is not None:
            values = np.maximum(values, self.least)
        return values if self.most is None else np.minimum(values, self.most)

    def check(self, classes: int) -> None:
        require(not classes, "a classifier should read out classes")
        if self.residuals:
            self.residuals.check()


Readout = Classes | Values

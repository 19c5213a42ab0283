"""Numbers on one scale, for networks, kernels and linear models."""

import numpy as np

from tabwright.common.plain import Plain, require_array

LIMIT = 3.0
FAR_LIMIT = 20.0


class Scaler(Plain, frozen=True):
    """Robust scaling with smooth clipping, as in RealMLP. A missing value becomes the median."""

    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def fit(cls, sample: np.ndarray) -> Scaler:
        ordered = np.sort(sample.T, axis=1)  # NaN sorts last
        last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
        at = np.rint(last[:, None] * np.linspace(0, 1, 5)).astype(int)
        low, lower, median, upper, high = np.nan_to_num(np.take_along_axis(ordered, at, 1)).astype(float).T
        spread = np.where(upper > lower, upper - lower, (high - low) / 2)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
        return cls(median.astype(np.float32), factor.astype(np.float32))

    def __call__(self, numbers: np.ndarray, smooth: bool = True) -> np.ndarray:
        """Unless `smooth`, values stay in proportion up to a far limit, as a linear relation needs."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (numbers - self.centre) * self.factor
        scaled[scaled != scaled] = 0
        if not smooth:
            return scaled.clip(-FAR_LIMIT, FAR_LIMIT)
        np.minimum(np.maximum(scaled, -1e6, out=scaled), 1e6, out=scaled)
        scaled /= np.sqrt(1 + scaled * scaled * LIMIT**-2)
        return scaled

    def check(self, width: int) -> None:
        require_array("centres", self.centre, np.float32, width)
        require_array("scale factors", self.factor, np.float32, width)

"""A Gaussian process with a Matern 5/2 kernel, small enough to refit for every proposal."""

from dataclasses import dataclass
from functools import cache

import numpy as np
lazy from scipy.linalg.lapack import dpotrf, dtrtrs

LENGTHS = (0.5, 1.0, 2.0, 4.0)
EXTRA_NOISE = (0.0, 0.05, 0.3, 1.5)
MAX_POINTS = 250


@dataclass(frozen=True)
class GaussianProcess:
    points: np.ndarray
    values: np.ndarray  # standardised
    length: float
    noise: float

    @classmethod
    def fit(cls, points: np.ndarray, values: np.ndarray, least_noise: float) -> GaussianProcess:
        """Takes the noise of greatest likelihood, and then the length scale."""
        kept = np.argsort(values, kind="stable")[:MAX_POINTS]
        points, values = points[kept], values[kept]
        values = (values - values.mean()) / (values.std() or 1)
        distances = _distances(points, points)
        covariances = {length: _matern(distances / length) for length in LENGTHS}

        @cache
        def surprise(length: float, noise: float) -> float:
            factor = _factor(covariances[length], noise)
            whitened = _whiten(factor, values)
            return float(whitened @ whitened / 2 + np.log(factor.diagonal()).sum())

        noises = [least_noise + extra for extra in EXTRA_NOISE]
        noise = min(noises, key=lambda noise: surprise(LENGTHS[1], noise))
        return cls(points, values, min(LENGTHS, key=lambda length: surprise(length, noise)), noise)

    def predict(self, points: np.ndarray, pending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation at each point.

        `pending` points are taken to turn out as predicted. That leaves the mean as it is and narrows the
        spread around them, which steers proposals elsewhere.
        """
        known, count = np.vstack([self.points, pending]), len(self.points)
        own, across = (_matern(_distances(known, other) / self.length) for other in (known, points))
        factor = _factor(own, self.noise)
        whitened = _whiten(factor, across)
        mean = _whiten(factor[:count, :count], self.values) @ whitened[:count]
        return mean, np.sqrt(np.maximum(1 - (whitened**2).sum(axis=0), 1e-12))


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0))


def _matern(distance: np.ndarray) -> np.ndarray:
    scaled = np.sqrt(5) * distance
    return (1 + scaled * (1 + scaled / 3)) * np.exp(-scaled)


# LAPACK is called directly: at this size, the checks of its wrappers cost more than the work.
def _factor(covariance: np.ndarray, noise: float) -> np.ndarray:
    noisy = covariance.copy()
    noisy.flat[:: len(noisy) + 1] += noise + 1e-8
    return dpotrf(noisy.T, lower=True, overwrite_a=True)[0]


def _whiten(factor: np.ndarray, values: np.ndarray) -> np.ndarray:
    return dtrtrs(factor, values, lower=True)[0]

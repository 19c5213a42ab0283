"""A Gaussian process with a Matern 5/2 kernel, small enough to refit for every proposal."""

from dataclasses import dataclass, replace

import numpy as np

LENGTHS = (0.5, 1.0, 2.0, 4.0)
EXTRA_NOISE = (0.0, 0.05, 0.3)
MAX_POINTS = 250


@dataclass(frozen=True)
class GaussianProcess:
    points: np.ndarray
    values: np.ndarray  # standardised
    length: float
    noise: float

    @classmethod
    def fit(cls, points: np.ndarray, values: np.ndarray, least_noise: float) -> "GaussianProcess":
        """Takes the length scale and the noise of greatest likelihood, from a grid."""
        kept = np.argsort(values, kind="stable")[:MAX_POINTS]
        points, values = points[kept], values[kept]
        values = (values - values.mean()) / (values.std() or 1)
        distances = _distances(points, points)

        def surprise(length: float, noise: float) -> float:
            factor, whitened = _whiten(_matern(distances / length), noise, values)
            return float(whitened @ whitened / 2 + np.log(np.diag(factor)).sum())

        grid = [(length, least_noise + extra) for length in LENGTHS for extra in EXTRA_NOISE]
        return cls(points, values, *min(grid, key=lambda pair: surprise(*pair)))

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation at each point."""
        own, across = (
            _matern(_distances(self.points, other) / self.length) for other in (self.points, points)
        )
        _, whitened = _whiten(own, self.noise, np.column_stack([self.values, across]))
        variance = 1 - (whitened[:, 1:] ** 2).sum(axis=0)
        return whitened[:, 0] @ whitened[:, 1:], np.sqrt(np.maximum(variance, 1e-12))

    def expecting(self, pending: np.ndarray) -> "GaussianProcess":
        """As if these points had turned out as predicted, which steers proposals away from them."""
        if not len(pending):
            return self
        values = np.r_[self.values, self.predict(pending)[0]]
        return replace(self, points=np.vstack([self.points, pending]), values=values)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0))


def _matern(distance: np.ndarray) -> np.ndarray:
    scaled = np.sqrt(5) * distance
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


def _whiten(covariance: np.ndarray, noise: float, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import solve_triangular

    factor = np.linalg.cholesky(covariance + (noise + 1e-9) * np.eye(len(covariance)))
    return factor, solve_triangular(factor, values, lower=True, check_finite=False)

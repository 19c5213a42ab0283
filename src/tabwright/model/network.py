"""Dense networks and their evaluator. Linear models and projections are networks of one layer."""

from typing import Literal

import numpy as np

from tabwright.common.plain import Plain, require, require_array, require_indices
from tabwright.features.compiled import by_column, compiled
from tabwright.model.elementary import decay
from tabwright.settings import MAX_HERMITE_ORDER

Activation = Literal["identity", "silu", "relu", "tanh", "hermite"]
HERMITE_LIMIT = 3.0  # inputs are clipped to it, so that stacked polynomials cannot overflow


class Dense(Plain, frozen=True):
    weights: np.ndarray  # (outputs, inputs)
    bias: np.ndarray
    activation: Activation = "identity"
    order: int = 0  # of a Hermite polynomial

    @classmethod
    def of(
        cls, weights: np.ndarray, bias: np.ndarray, activation: Activation = "identity", order: int = 0
    ) -> Dense:
        """A layer from arrays of any type and layout."""
        return cls(np.array(weights, np.float32, order="C"), np.array(bias, np.float32), activation, order)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        sums = self.weights @ matrix.T.astype(np.float32, copy=False)
        if self.activation == "silu":
            _silu(sums, self.bias)
            return sums.T
        sums += self.bias[:, None]
        if self.activation == "relu":
            np.maximum(sums, 0, out=sums)
        elif self.activation == "tanh":
            np.tanh(sums, out=sums)
        elif self.activation == "hermite":
            sums = hermite(sums.clip(-HERMITE_LIMIT, HERMITE_LIMIT), self.order)
        return sums.T

    @property
    def nanoseconds(self) -> float:
        return 0.02 * self.weights.size + 0.3 * len(self.bias) * (1 + self.order)

    def check(self, width: int) -> int:
        require_array("layer weights", self.weights, np.float32, None, width)
        require_array("layer bias", self.bias, np.float32, len(self.weights))
        require(
            0 <= self.order <= MAX_HERMITE_ORDER, f"a layer's order should be at most {MAX_HERMITE_ORDER}"
        )
        return len(self.weights)


class Periodic(Plain, frozen=True):
    """Appends an embedding of some columns: for each, learned mixtures of waves of its value."""

    columns: np.ndarray
    frequency: np.ndarray  # (columns, waves), in turns
    phase: np.ndarray  # (columns, waves), in turns
    mixture: np.ndarray  # (columns, embedding, waves)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        width = matrix.shape[1]
        embedded = np.zeros((width + self.mixture.shape[0] * self.mixture.shape[1], len(matrix)), np.float32)
        embedded[:width] = matrix.T
        _embed(by_column(embedded.T), self.columns, self.frequency, self.phase, self.mixture, width)
        return embedded.T

    @property
    def nanoseconds(self) -> float:
        return 0.1 * self.frequency.size + 0.04 * self.mixture.size

    def check(self, width: int) -> int:
        require_array("embedded columns", self.columns, np.int32, None)
        require_indices("embedded columns", self.columns, width)
        require_array("frequencies", self.frequency, np.float32, len(self.columns), None)
        require_array("phases", self.phase, np.float32, *self.frequency.shape)
        require_array("mixtures", self.mixture, np.float32, len(self.columns), None, self.frequency.shape[1])
        require(self.mixture.size or not len(self.columns), "an embedding should have waves")
        return width + len(self.columns) * self.mixture.shape[1]


def hermite(z: np.ndarray, order: int) -> np.ndarray:
    """The physicists' polynomial: H(0) = 1, H(1) = 2z, and H(n + 1) = 2z H(n) - 2n H(n - 1)."""
    before, values = np.zeros_like(z), np.ones_like(z)
    for n in range(order):
        before, values = values, 2 * z * values - 2 * n * before
    return values


@compiled
def _silu(sums: np.ndarray, bias: np.ndarray) -> None:
    one = np.float32(1)
    for unit in range(len(sums)):
        shift = bias[unit]
        for row in range(sums.shape[1]):
            x = sums[unit, row] + shift
            small = decay(abs(x))
            sums[unit, row] = x * (one if x >= 0 else small) / (one + small)


@compiled
def _embed(
    values: np.ndarray,
    columns: np.ndarray,
    frequency: np.ndarray,
    phase: np.ndarray,
    mixture: np.ndarray,
    first: int,
) -> None:
    """A wave is a pair of parabolas: within 6% of a sine, at a fraction of its cost."""
    wave = np.empty(values.shape[1], np.float32)
    for index in range(len(columns)):
        column = np.uint64(columns[index])
        for number in range(frequency.shape[1]):
            rate, shift = frequency[index, number], phase[index, number]
            for row in range(len(wave)):
                turn = values[column, row] * rate + shift
                turn -= np.floor(turn + np.float32(0.5))
                wave[row] = turn * (np.float32(8) - np.float32(16) * abs(turn))
            for place in range(mixture.shape[1]):
                into = np.uint64(first + index * mixture.shape[1] + place)
                weight = mixture[index, place, number]
                for row in range(len(wave)):
                    values[into, row] += weight * wave[row]

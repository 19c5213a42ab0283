"""An exponential that compiled loops can vectorise; the C library's keeps them to one value at a time."""

import numpy as np

from tabwright.features.compiled import compiled

F = np.float32


@compiled
def decay(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to a relative 3e-7 times (1 + x)."""
    power = max(x * F(-1.4426950408889634), F(-120))
    whole = np.floor(power + F(0.5))
    f = (power - whole) * F(0.6931471805599453)
    series = F(1 / 24) + f * (F(1 / 120) + f * F(1 / 720))
    series = F(1) + f * (F(1) + f * (F(1 / 2) + f * (F(1 / 6) + f * series)))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)

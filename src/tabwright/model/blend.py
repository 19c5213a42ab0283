"""A weighted mean of members, evaluated in chunks and on threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
lazy from joblib import cpu_count
lazy from threadpoolctl import ThreadpoolController

from tabwright.common.plain import Plain, require, require_array
from tabwright.features.encoding import Batch, Encoding
from tabwright.model.member import Member
lazy from tabwright.data import Rows

CHUNK = 2560  # rows whose intermediate arrays stay in the processor's cache
_ALL_CORES = threading.Lock()  # large batches take turns: each uses every core, and sets the BLAS limit


class Part(Plain, frozen=True):
    """One candidate's share of a blend: the mean of its folds' members, or its refit on all rows."""

    trial: int
    weight: float
    members: tuple[Member, ...]


class Blend(Plain, frozen=True):
    encoding: Encoding
    parts: tuple[Part, ...]
    constant: np.ndarray  # the outputs where there are no parts

    def __call__(self, rows: Rows) -> np.ndarray:
        """(rows, outputs), before the readout."""
        if len(rows) <= CHUNK:
            return self.on_batch(self.encoding(rows))

        def evaluate(first: int) -> np.ndarray:
            return self.on_batch(self.encoding(rows.take(slice(first, first + CHUNK))))

        cores, pools = _machine()
        with _ALL_CORES, pools.limit(limits=1), ThreadPoolExecutor(cores) as threads:
            return np.concatenate(list(threads.map(evaluate, range(0, len(rows), CHUNK))))

    def on_batch(self, batch: Batch) -> np.ndarray:
        if not self.parts:
            return np.tile(self.constant, (len(batch), 1))
        outputs = np.zeros((len(batch), len(self.constant)), order="F")
        for part in self.parts:
            for member in part.members:
                outputs += part.weight / len(part.members) * member(batch)
        return outputs

    def check(self, outputs: int) -> None:
        require_array("constant outputs", self.constant, np.float64, outputs)
        for part in self.parts:
            require(part.members, "a part of the blend should have members")
            for member in part.members:
                member.check(self.encoding, outputs)


@cache
def _machine() -> tuple[int, Any]:
    return cpu_count(), ThreadpoolController()

"""Plain data: what features, models and runs are made of, so that storing them needs no pickle."""

from typing import Any

import msgspec
import numpy as np

from tabwright.errors import ModelFileError


class Plain(msgspec.Struct, frozen=True, eq=False, tag=True, dict=True, forbid_unknown_fields=True):
    """A record of JSON values, arrays and other records. Its class name is its tag in stored files."""


def require(condition: object, rule: str) -> None:
    """Refuse stored data that breaks a rule on which compiled code relies."""
    if not condition:
        raise ModelFileError(rule)


def require_array(name: str, array: np.ndarray, dtype: Any, *shape: int | None) -> None:
    """Refuse an array of another type or shape. `None` admits any length."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    require(
        fits and array.dtype == dtype,
        f"{name} should be {np.dtype(dtype)} {shape}, found {array.dtype} {array.shape}",
    )


def require_indices(name: str, indices: np.ndarray, stop: int, start: int = 0) -> None:
    require(((indices >= start) & (indices < stop)).all(), f"{name} should lie in [{start}, {stop})")


def size_of(data: object) -> int:
    """The bytes in all arrays of some plain data."""
    if isinstance(data, Plain):
        data = msgspec.structs.astuple(data)
    return sum(map(size_of, data)) if isinstance(data, tuple) else getattr(data, "nbytes", 0)

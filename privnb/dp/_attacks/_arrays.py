"""Read an attack's input as numbers, without quoting any of it."""

from typing import Any

import numpy as np

from privnb.errors import InputError


def finite_array(values: Any, name: str, dimensions: int) -> np.ndarray:
    shape = "a list of numbers" if dimensions == 1 else "a matrix of numbers"
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {shape}, with none missing.") from None
    if array.ndim != dimensions or not array.size:
        raise InputError(f"{name} must be {shape} that is not empty, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds missing or infinite values. Leave those questions out.")
    return array

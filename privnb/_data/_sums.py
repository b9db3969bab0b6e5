"""Weighted sums that come out the same on any number of threads."""

from typing import Any

import numpy as np


def dot(weights: np.ndarray, amounts: np.ndarray) -> Any:
    """``weights @ amounts``, for a vector of weights, without BLAS.

    BLAS gives each thread a part of a long sum, so the last digits, and with them a tie that
    decides a release, depend on the machine. Its threads also wait on each other when it is busy.

    >>> dot(np.array([1, 2]), np.array([[1, 0], [3, 5]])).tolist()
    [7, 10]
    """
    return np.einsum("i,i...->...", weights, amounts)

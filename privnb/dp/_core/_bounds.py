"""The range that values are clipped to: as the user states it, or found privately."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from privnb._checks import as_float
from privnb.dp._core._calibration import IntegerNoise
from privnb.dp._core._tails import Tail
from privnb.errors import InputError

Bounds = tuple[float, float]

STEPS = 2**28  # a value is rounded to one of this many steps, so that sums are exact
_LOWEST, _HIGHEST = -30, 64
_LEVELS = _HIGHEST - _LOWEST + 1
MAGNITUDES = 2.0 ** np.arange(_LOWEST, _HIGHEST + 1)
MAGNITUDE_BINS = 2 * _LEVELS
_EXTREME = 1e100  # so that a squared range is still a float


@dataclass(frozen=True)
class ClippingLoss:
    """The most that clipping may have added to a sum and taken from it, and the same in squares."""

    below: float = 0.0
    above: float = 0.0
    squares: float = 0.0

    def times(self, factor: float) -> "ClippingLoss":
        return ClippingLoss(self.below * factor, self.above * factor, self.squares * factor)


# By column: its bounds and, if they were found, what they cut off.
ColumnBounds = dict[Hashable, tuple[Bounds, ClippingLoss | None]]


def check_bounds(bounds: Any, name: str = "bounds") -> Bounds:
    given = bounds.tolist() if isinstance(bounds, np.ndarray) else bounds
    ends = [as_float(end) for end in given] if isinstance(given, tuple | list) else []
    usable = len(ends) == 2 and all(abs(end) <= _EXTREME for end in ends)
    if not (usable and ends[1] - ends[0] >= 1 / _EXTREME):
        raise InputError(
            f"{name} must be two finite numbers (low, high), with low below high and neither "
            "beyond 1e100, such as (0, 120). Take them from what you know, not from the data."
        )
    return ends[0], ends[1]


def sum_grid(bounds: Bounds) -> tuple[float, int]:
    """The step of a sum, a power of two so that whole numbers stay exact, and the most steps."""
    largest = max(map(abs, bounds))
    step = 2.0 ** math.frexp(largest)[1] / STEPS
    return step, math.ceil(largest / step)


def count_magnitudes(values: np.ndarray) -> np.ndarray:
    """Count floats by sign and by the power of two at or above them. Zero and NaN are left out."""
    values = values[np.abs(values) > 0]
    fraction, exponent = np.frexp(np.clip(np.abs(values), 2.0**_LOWEST, 2.0**_HIGHEST))
    level = exponent - (fraction == 0.5) - _LOWEST
    return np.bincount(level + _LEVELS * (values > 0), minlength=MAGNITUDE_BINS)


def estimate_bounds(noisy_magnitudes: np.ndarray, noise: IntegerNoise) -> Bounds | None:
    """Bounds that hold most values, or ``None`` if no bin stands clear of the noise.

    A row adds 1 to one bin of ``count_magnitudes``, whatever its group.

    >>> from fractions import Fraction
    >>> noise = IntegerNoise(Fraction(1, 10))
    >>> estimate_bounds(count_magnitudes(np.arange(18.0, 90.0)), noise)
    (0.0, 128.0)
    """
    by_sign = noisy_magnitudes.reshape(2, _LEVELS)
    fullest = by_sign.max(axis=0)
    sure = np.flatnonzero(fullest > noise.margin(2e-4 / MAGNITUDE_BINS))
    if not sure.size:
        return None
    anchor = top = int(sure[-1])
    while top + 1 < _LEVELS and fullest[top + 1] > noise.margin(0.1):  # follow a thinning tail
        top += 1
    negative, positive = by_sign[:, max(anchor - 3, 0) : top + 1].max(axis=1) > noise.margin(0.002)
    size = 2.0 ** (top + _LOWEST)
    return -size if negative else 0.0, size if positive else 0.0


def estimate_clipping(
    bounds: Bounds, noisy_magnitudes: np.ndarray, noise: IntegerNoise, miss: float
) -> ClippingLoss:
    """What bounds that were found cut off, going by the counts that they were found from."""
    by_sign = noisy_magnitudes.reshape(2, _LEVELS)
    top = int(math.log2(max(map(abs, bounds)))) - _LOWEST
    either = Tail(MAGNITUDES, by_sign.max(axis=0), noise, top)

    def excess(side: int, power: int) -> float:
        if bounds[side]:
            return either.excess(either.largest, miss, power)
        return Tail(MAGNITUDES, by_sign[side], noise, top - 1).counted_excess(0, miss, power)

    return ClippingLoss(excess(0, 1), excess(1, 1), excess(0, 2) + excess(1, 2))

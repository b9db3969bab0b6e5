"""The mismatch that ``auto`` learns: a mixture over scales of space and kinds of timing."""

from typing import NamedTuple

import numpy as np

SCALES_KM = np.array([64, 16, 4, 1, 0.25, 0.03])
NARROWNESS = (3 * SCALES_KM) ** -2
TIMINGS = ("ever", "same time of day", "that week", "same visit")
LAG_HOURS = np.arange(-72, 73) / 2
TOLERANCES = np.array([900, 300, 59, 0])  # seconds by which a visit may miss its lag
DAY, HALF_HOUR = 86_400, 1_800


class Mismatch(NamedTuple):
    """How known records differ from released ones.

    ``weights`` is the share of records that anyone could have made, then the share of each scale
    and timing. ``lags`` is the chance of each of ``LAG_HOURS``, ``daily_lags`` the relative chance
    of each half-hour lag within a day, and ``precision`` the chance of each of ``TOLERANCES``.
    """

    weights: np.ndarray
    lags: np.ndarray
    daily_lags: np.ndarray
    precision: np.ndarray


def flat_mismatch() -> Mismatch:
    """Return the guess that favours no scale, timing or lag."""
    components = len(SCALES_KM) * len(TIMINGS)
    weights = np.append(0.5, np.full(components, 0.5 / components))
    lags = np.full(len(LAG_HOURS), 1 / len(LAG_HOURS))
    # Given more weight, the sharp tolerances would have EM learn from coincidences.
    return Mismatch(weights, lags, np.ones(48), np.array([0.94, 0.02, 0.02, 0.02]))


def starting_mismatches() -> Mismatch:
    """Return the guesses from which EM may start, with one row of ``weights`` for each.

    The first is flat, which is enough where places agree closely. Each of the others stakes most
    of its weight on one scale: under heavy noise, a flat mixture drowns the signal.
    """
    flat = flat_mismatch()
    weights = [flat.weights]
    for km in (16, 4, 1, 0.25):
        for timing in ("ever", "same visit"):
            staked = np.outer(km == SCALES_KM, np.array(TIMINGS) == timing)
            weights.append(0.2 * flat.weights + 0.8 * np.append(0, staked))
    # Most clocks agree, so most of the first guess lies near 0. Later rounds owe it nothing.
    near = np.exp(-np.abs(LAG_HOURS))
    lags = (flat.lags + 2 * near / near.sum()) / 3
    return flat._replace(weights=np.array(weights), lags=lags)

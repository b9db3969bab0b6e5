"""Choose rows from a weighted pool, so that the choice adds next to no error of its own."""

from typing import Any

import numpy as np

_PAIRS = 2_000
_SWAPS = 100  # among each batch of pairs
_BATCHES = 12


def systematic_sample(
    weights: np.ndarray, order: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Step evenly through the weights in this ``order``. A row repeats only if it outweighs a step.

    >>> systematic_sample(np.array([1.0, 0, 3]), np.arange(3), 4, np.random.default_rng())
    array([0, 2, 2, 2])
    """
    running = np.cumsum(weights[order])
    spots = (np.arange(size) + 1 - rng.random()) / size * running[-1]
    return order[np.searchsorted(running, spots)]


def swap_to_balance(
    chosen: np.ndarray,
    weights: np.ndarray,
    features: Any,
    means: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Swap chosen rows for others of the pool, greedily, until ``features`` have these ``means``.

    ``features`` is a sparse matrix with a row for each of the pool's.
    """
    chosen = chosen.copy()
    gap = np.bincount(chosen, minlength=len(weights)) @ features - len(chosen) * means
    for _ in range(_BATCHES):
        leaving = rng.choice(len(chosen), min(_PAIRS, len(chosen)), replace=False)
        # Rows that are not yet chosen, as far as their weights allow.
        room = np.maximum(
            np.ceil(weights * len(chosen)) - np.bincount(chosen, None, len(weights)), 0
        )
        if not (odds := weights * (room > 0)).any():
            break
        entering = systematic_sample(odds, np.arange(len(odds)), len(leaving), rng)
        changes = features[entering] - features[chosen[leaving]]
        costs = (changes * changes).sum(axis=1)
        for _ in range(_SWAPS):
            gains = -2 * (changes @ gap) - costs
            if gains[best := gains.argmax()] <= 0:
                break
            span = slice(*changes.indptr[best : best + 2])
            gap[changes.indices[span]] += changes.data[span]
            chosen[leaving[best]] = entering[best]
            costs[entering == entering[best]] = np.inf
    return chosen

"""From noisy counts to consistent tables. It sees no data."""

import numpy as np

_SCALINGS = 200


def projected(noisy: np.ndarray, total: float, variance: np.ndarray | float = 1.0) -> np.ndarray:
    """The nearest counts that are not negative and add up to ``total``; the least sure move most.

    >>> projected(np.array([7.0, 5.0, -3.0]), total=10)
    array([6., 4., 0.])
    """
    give = np.broadcast_to(variance, noisy.shape).ravel()
    room = noisy.ravel() / give
    order = np.argsort(-room)
    shifts = (np.cumsum(noisy.ravel()[order]) - total) / np.cumsum(give[order])
    return np.maximum(noisy - shifts.max() * variance, 0)


def fitted(noisy: np.ndarray, rows: np.ndarray, columns: np.ndarray, sigma: float) -> np.ndarray:
    """A table near the noisy one whose margins are ``rows`` and ``columns``.

    A cell that would hold less than the noise if the columns were unrelated says little, so it is
    drawn towards that, unless it stands far out.
    """
    total = rows.sum()
    unrelated = np.outer(rows, columns) / total
    excess = noisy - unrelated
    # How far cells stray from unrelated, in proportion to their size, beyond what noise explains.
    strength = max(((excess**2).sum() - sigma**2 * excess.size) / (unrelated**2).sum(), 0.01)
    signal = np.maximum(strength * unrelated**2, excess**2 - 6 * sigma**2)
    table = unrelated + excess * signal / (signal + sigma**2)
    table = projected(table, total) + unrelated * min(1e-3, sigma / total / 100)
    for _ in range(_SCALINGS):
        table *= (rows / np.maximum(table.sum(axis=1), 1e-100))[:, None]
        sums = table.sum(axis=0)
        table *= columns / np.maximum(sums, 1e-100)
        if np.abs(sums - columns).sum() < 1e-5 * total:
            break
    return table


def joined(parents: np.ndarray, with_first: np.ndarray, with_second: np.ndarray) -> np.ndarray:
    """The flattest table of (first parent, second parent, child) that has these three margins."""
    table = np.ones((*parents.shape, with_first.shape[1]))
    for _ in range(_SCALINGS // 8):
        for across, margin in ((2, parents), (0, with_second), (1, with_first)):
            sums = np.maximum(table.sum(axis=across, keepdims=True), 1e-100)
            table = table / sums * np.expand_dims(margin, across)
    return table

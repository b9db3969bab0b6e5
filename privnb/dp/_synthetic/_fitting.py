"""From noisy counts to consistent tables. It sees no data."""

import numpy as np

_IPF_ROUNDS = 200


def project_to_simplex(
    noisy: np.ndarray, total: float, variance: np.ndarray | float = 1.0
) -> np.ndarray:
    """Find the nearest counts of 0 or more that add up to ``total``; the least sure move most.

    >>> project_to_simplex(np.array([7.0, 5.0, -3.0]), total=10)
    array([6., 4., 0.])
    """
    give = np.broadcast_to(variance, noisy.shape).ravel()
    room = noisy.ravel() / give
    order = np.argsort(-room)
    shifts = (np.cumsum(noisy.ravel()[order]) - total) / np.cumsum(give[order])
    return np.maximum(noisy - shifts.max() * variance, 0)


def fit_two_way_marginal(
    noisy: np.ndarray, rows: np.ndarray, columns: np.ndarray, sigma: float
) -> np.ndarray:
    """Fit a noisy table to the sums ``rows`` and ``columns``, by iterative proportional fitting.

    A count that would be less than the noise if the columns were unrelated says little, so it is
    drawn towards that, unless it stands far out.
    """
    total = rows.sum()
    unrelated = np.outer(rows, columns) / total
    excess = noisy - unrelated
    # How far counts stray from unrelated, in proportion to their size, beyond what noise explains.
    strength = max(((excess**2).sum() - sigma**2 * excess.size) / (unrelated**2).sum(), 0.01)
    signal = np.maximum(strength * unrelated**2, excess**2 - 6 * sigma**2)
    table = unrelated + excess * signal / (signal + sigma**2)
    table = project_to_simplex(table, total) + unrelated * min(1e-3, sigma / total / 100)
    for _ in range(_IPF_ROUNDS):
        table *= (rows / np.maximum(table.sum(axis=1), 1e-100))[:, None]
        sums = table.sum(axis=0)
        table *= columns / np.maximum(sums, 1e-100)
        if np.abs(sums - columns).sum() < 1e-5 * total:
            break
    return table


def fit_three_way_marginal(ab: np.ndarray, ac: np.ndarray, bc: np.ndarray) -> np.ndarray:
    """Fit the maximum-entropy table to three marginals, by iterative proportional fitting."""
    table = np.ones((*ab.shape, ac.shape[1]))
    for _ in range(_IPF_ROUNDS // 8):
        for across, marginal in ((2, ab), (0, bc), (1, ac)):
            sums = np.maximum(table.sum(axis=across, keepdims=True), 1e-100)
            table = table / sums * np.expand_dims(marginal, across)
    return table

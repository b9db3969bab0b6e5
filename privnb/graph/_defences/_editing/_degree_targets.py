"""Choosing new degrees so that each is shared by at least k nodes (Liu and Terzi, 2008)."""

from collections.abc import Callable

import numpy as np

_COSTS_AT_ONCE = 1 << 18


def optimal_runs(ordered: np.ndarray, k: int, upward: float = 0.5) -> list[int]:
    """Cut rising degrees into runs of ``k`` to ``2k - 1`` at the least cost. Gives the cuts.

    Raising a degree by one costs ``1 - upward`` and lowering it costs ``upward``, so a run's best
    target is its quantile at ``upward``: the median by default.

    >>> optimal_runs(np.array([1, 1, 2, 7, 8]), k=2)
    [0, 3, 5]
    """
    count = len(ordered)
    sums = np.concatenate([[0], np.cumsum(ordered)])
    best = np.full(count + 1, np.inf)
    best[0] = 0
    previous = np.zeros(count + 1, dtype=np.int64)
    lengths = np.arange(k, 2 * k)
    # Up to k ends in a row depend only on earlier ones, so they are settled together.
    block = max(1, min(k, _COSTS_AT_ONCE // k))
    for first in range(k, count + 1, block):
        stops = np.arange(first, min(first + block, count + 1))[:, None]
        starts = np.maximum(stops - lengths, 0)
        pivots = starts + ((stops - starts - 1) * upward + 0.5).astype(np.int64)
        raised = ordered[pivots] * (pivots - starts) - (sums[pivots] - sums[starts])
        lowered = sums[stops] - sums[pivots] - ordered[pivots] * (stops - pivots)
        costs = best[starts] + (1 - upward) * raised + upward * lowered
        best[stops[:, 0]] = costs.min(axis=1)
        previous[stops[:, 0]] = starts[np.arange(len(stops)), costs.argmin(axis=1)]
    cuts = [count]
    while cuts[-1]:
        cuts.append(int(previous[cuts[-1]]))
    return cuts[::-1]


def optimal_targets(
    degrees: np.ndarray, k: int, rng: np.random.Generator, upward: float = 0.5
) -> np.ndarray:
    """The nearest degrees that are each held by ``k`` nodes, with ties broken at random."""
    order = np.lexsort((rng.random(len(degrees)), degrees))
    # Runs borrow fewer than 2k nodes from each end of a stretch of equal degrees. The rest stay.
    place = np.arange(len(order)) - np.searchsorted(degrees[order], degrees[order])
    order = order[place < 5 * k]
    ordered = degrees[order]
    cuts = np.array(optimal_runs(ordered, k, upward))
    lengths = np.diff(cuts)
    pivots = cuts[:-1] + ((lengths - 1) * upward + 0.5).astype(np.int64)
    # Between the two middle degrees of an even run, every target costs the same.
    tied = (lengths % 2 == 0) & (upward == 0.5)
    targets = degrees.copy()
    chosen = rng.integers(ordered[pivots - tied], ordered[pivots], endpoint=True)
    targets[order] = np.repeat(chosen, lengths)
    return targets


def targets_by_key(
    choose: Callable[[np.ndarray], np.ndarray], degrees: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    """Let ``choose`` pick targets for the nodes of each key separately."""
    order, targets = np.argsort(keys, kind="stable"), np.empty_like(degrees)
    for nodes in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        targets[nodes] = choose(degrees[nodes])
    return targets


def edit_bound(degrees: np.ndarray, k: int, keys: np.ndarray | None = None) -> int:
    """No k-degree anonymous graph is fewer edits away, since an edit moves two degrees by one."""
    rng = np.random.default_rng(0)
    keys = np.zeros_like(degrees) if keys is None else keys
    targets = targets_by_key(lambda some: optimal_targets(some, k, rng), degrees, keys)
    return (int(np.abs(targets - degrees).sum()) + 1) // 2


def kmeans_targets(degrees: np.ndarray, k: int) -> np.ndarray:
    """Cluster degrees by K-means, merge clusters of fewer than ``k``, and take their medians.

    >>> kmeans_targets(np.array([1, 1, 2, 7, 8, 9]), k=3)
    array([1, 1, 1, 8, 8, 8])
    """
    order = np.argsort(degrees, kind="stable")
    ordered = degrees[order]
    sums = np.concatenate([[0], np.cumsum(ordered)])

    def means(cuts: np.ndarray) -> np.ndarray:
        return np.diff(sums[cuts]) / np.diff(cuts)

    common = np.bincount(ordered)[ordered] >= k
    rare = ordered[~common][::-1]
    seeds = [rare[start : start + k].mean() for start in range(0, len(rare), k)]
    centres = np.unique(np.concatenate([ordered[common], seeds]))
    while True:  # in one dimension a cluster is a stretch of the sorted degrees
        borders = np.searchsorted(ordered, (centres[:-1] + centres[1:]) / 2, side="right")
        cuts = np.unique(np.concatenate([[0], borders, [len(ordered)]]))
        if np.array_equal(means(cuts), centres):
            break
        centres = means(cuts)

    while np.diff(cuts).min() < k:
        smallest = int(np.diff(cuts).argmin())
        gaps = np.diff(means(cuts), prepend=-np.inf, append=np.inf)
        cuts = np.delete(cuts, smallest + int(gaps[smallest + 1] < gaps[smallest]))
    # Merging leaves some clusters large enough for two, and splitting one never costs more.
    while (large := np.flatnonzero(np.diff(cuts) >= 2 * k)).size:
        cuts = np.insert(cuts, large + 1, (cuts[large] + cuts[large + 1]) // 2)
    targets = np.empty_like(degrees)
    targets[order] = np.repeat(ordered[(cuts[:-1] + cuts[1:] - 1) // 2], np.diff(cuts))
    return targets

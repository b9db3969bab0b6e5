"""From a population's codes to the visibility of every state of every attribute."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from privnb.preference._clustering._cmdpc import cmdpc
from privnb.preference._irt._graded import GradedFit, convergence_notices, fit_graded
from privnb.preference._irt._patterns import Patterns, count_patterns, pool_patterns
from privnb.preference._settings._levels import SHAPE, levels_of
from privnb.preference._settings._reading import Block

_MOST_USERS_FITTED = 20_000
_RANKS = (np.arange(1, 4) / 3, np.arange(4) / 3, np.arange(1, 4) / 3)


class FitCounts(NamedTuple):
    """All that fitting needs: answer patterns for each quantity, and users in each state."""

    answers: list[Patterns]
    counts: np.ndarray


def count_for_fit(block: Block) -> FitCounts:
    answers = [count_patterns(levels_of(block.states, axis))[0] for axis in range(len(SHAPE))]
    return FitCounts(answers, block.count_states())


def add_fit_counts(*parts: FitCounts) -> FitCounts:
    answers = map(pool_patterns, *(each.answers for each in parts))
    return FitCounts(list(answers), np.sum([each.counts for each in parts], 0))


def _openness(fit: GradedFit, width: int) -> np.ndarray:
    """Find, for each attribute and level, the mean percentile of openness of its choosers."""
    typical = fit.mean_percentiles()
    openness = np.full((len(fit.levels), width), 0.5)
    for item, chosen in enumerate(fit.levels):
        if len(chosen):
            nearest_below = np.searchsorted(chosen, np.arange(width), side="right") - 1
            openness[item] = typical[item, nearest_below.clip(0)]
    return np.maximum.accumulate(openness, axis=1)


def _points(fits: Sequence[GradedFit]) -> np.ndarray:
    """Give three coordinates to each attribute and state."""
    # The rank keeps levels apart when the population says nothing about them.
    extraction, accessibility, preference = (
        (_openness(fit, len(rank)) + rank) / 2 for fit, rank in zip(fits, _RANKS, strict=True)
    )
    axes = np.broadcast_arrays(
        extraction[:, :, None, None], accessibility[:, None, :, None], preference[:, None, None, :]
    )
    # Clustering stretches every column to [0, 1], and would do so to rounding error too.
    return np.stack(axes, axis=-1).round(10)


def _cluster_points(
    points: np.ndarray, exposure: np.ndarray, counts: np.ndarray, clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give each point its cluster, numbered by rising exposure, and that cluster's mean."""
    from scipy.spatial import KDTree

    occurs = counts > 0
    if not occurs.any():
        return np.zeros(counts.shape, np.int64), exposure
    seen, weights = points[occurs], counts[occurs]
    labels = cmdpc(seen, min(clusters, len(np.unique(seen, axis=0))), weights=weights)
    levels = np.bincount(labels, weights * exposure[occurs]) / np.bincount(labels, weights)
    labels = labels[KDTree(seen).query(points)[1]]
    return levels.argsort(kind="stable").argsort()[labels], levels[labels]


def fit_visibility(
    population: FitCounts, clusters: int
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Fit visibility and cluster, indexed by attribute and the three levels; add any notices."""
    fits = [
        fit_graded(answers.systematic_sample(_MOST_USERS_FITTED), least_slope=0, tolerance=1e-6)
        for answers in population.answers
    ]
    shown = np.s_[:, :, 1:]  # "only me" has visibility 0, whatever the other codes
    counts = population.counts.reshape(-1, *SHAPE)
    points = _points(fits)[shown]
    exposure = np.cbrt(points.prod(axis=-1))
    labels, level = _cluster_points(points, exposure, counts[shown], clusters)
    # Cluster borders ignore the order of the codes. Opening a setting must never lower a score.
    for axis in (1, 2, 3):
        level = np.maximum.accumulate(level, axis=axis)
    visibility, cluster = np.zeros(counts.shape), np.full(counts.shape, -1)
    visibility[shown], cluster[shown] = exposure + level, labels
    return visibility / visibility[:, -1:, -1:, -1:], cluster, convergence_notices(*fits)

"""From a population's codes to the visibility of every state of every attribute."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from privnb.preference._clustering._cmdpc import cmdpc
from privnb.preference._irt._graded import (
    NODES,
    WEIGHTS,
    GradedFit,
    fit_graded,
    normal_cdf,
    unfinished,
)
from privnb.preference._irt._patterns import Patterns, collapsed, pooled, thinned
from privnb.preference._scoring._levels import SHAPE, count_states, levels_of
from privnb.preference._scoring._settings import Block

_MOST_USERS_FITTED = 20_000
_RANKS = (np.arange(1, 4) / 3, np.arange(4) / 3, np.arange(1, 4) / 3)


class Tally(NamedTuple):
    """All that fitting needs: answer patterns for each quantity, and users in each state."""

    answers: list[Patterns]
    counts: np.ndarray


def tally(block: Block) -> Tally:
    answers = [collapsed(levels_of(block.states, axis)) for axis in range(len(SHAPE))]
    return Tally(answers, count_states(block.states))


def add_tallies(tallies: Sequence[Tally]) -> Tally:
    if len(tallies) == 1:
        return tallies[0]
    answers = zip(*(each.answers for each in tallies), strict=True)
    return Tally([*map(pooled, answers)], np.sum([each.counts for each in tallies], axis=0))


def _openness(fit: GradedFit, width: int) -> np.ndarray:
    """For each attribute and level, the mean percentile of openness of those who choose it."""
    joint = fit.probabilities() * WEIGHTS
    typical = joint @ normal_cdf(NODES) / joint.sum(axis=2)
    openness = np.full((len(fit.levels), width), 0.5)
    for item, chosen in enumerate(fit.levels):
        if len(chosen):
            nearest_below = np.searchsorted(chosen, np.arange(width), side="right") - 1
            openness[item] = typical[item, nearest_below.clip(0)]
    return np.maximum.accumulate(openness, axis=1)


def _points(fits: Sequence[GradedFit]) -> np.ndarray:
    """Three coordinates for each attribute and state."""
    # The rank keeps levels apart when the population says nothing about them.
    extraction, accessibility, preference = (
        (_openness(fit, len(rank)) + rank) / 2 for fit, rank in zip(fits, _RANKS, strict=True)
    )
    axes = np.broadcast_arrays(
        extraction[:, :, None, None], accessibility[:, None, :, None], preference[:, None, None, :]
    )
    # Clustering stretches every column to [0, 1], and would do so to rounding error too.
    return np.stack(axes, axis=-1).round(10)


def _clustered(
    points: np.ndarray, exposure: np.ndarray, counts: np.ndarray, clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, numbered by rising exposure, and that cluster's mean exposure."""
    from scipy.spatial import KDTree

    occurs = counts > 0
    if not occurs.any():
        return np.zeros(len(points), np.int64), exposure
    seen, weights = points[occurs], counts[occurs]
    labels = cmdpc(seen, min(clusters, len(np.unique(seen, axis=0))), weights=weights)
    levels = np.bincount(labels, weights * exposure[occurs]) / np.bincount(labels, weights)
    labels = labels[KDTree(seen).query(points)[1]]
    return levels.argsort(kind="stable").argsort()[labels], levels[labels]


def fit_visibility(population: Tally, clusters: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Visibility and cluster, indexed by attribute and the three levels, and any notices."""
    fits = [
        fit_graded(thinned(answers, _MOST_USERS_FITTED), least_slope=0, tolerance=1e-6)
        for answers in population.answers
    ]
    shown = np.s_[:, :, 1:]  # "only me" has visibility 0, whatever the other codes
    counts = population.counts.reshape(-1, *SHAPE)
    points = _points(fits)[shown]
    exposure = np.cbrt(points.prod(axis=-1))
    labels, level = (
        each.reshape(exposure.shape)
        for each in _clustered(
            points.reshape(-1, len(SHAPE)), exposure.ravel(), counts[shown].ravel(), clusters
        )
    )
    # Cluster borders ignore the order of the codes. Opening a setting must never lower a score.
    for axis in (1, 2, 3):
        level = np.maximum.accumulate(level, axis=axis)
    visibility, cluster = np.zeros(counts.shape), np.full(counts.shape, -1)
    visibility[shown], cluster[shown] = exposure + level, labels
    return visibility / visibility[:, -1:, -1:, -1:], cluster, unfinished(*fits)

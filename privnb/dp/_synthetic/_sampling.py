"""Draw rows from the noisy tables, evenly, so that drawing adds little error of its own."""

from collections.abc import Mapping, Sequence

import numpy as np

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._fitting import fit_three_way_marginal
from privnb.dp._synthetic._one_way import OneWayMarginal
from privnb.dp._synthetic._two_way import TwoWayMarginals

_BLOCK = 2**17  # rows at a time, so that shuffling stays in the processor's cache
_TRIAL_ROWS = 2**15


def _systematic_sample(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw ``size`` positions in random order, each as near its share as whole numbers allow."""
    running = (weights if weights.any() else np.ones(len(weights))).cumsum()
    counts = np.minimum(running / running[-1] * size + rng.random(), size).astype(np.int64)
    counts[1:] = counts[1:] - counts[:-1]
    positions = np.arange(len(weights)).repeat(counts)
    rng.shuffle(positions)
    return positions


def _rows_by_code(codes: np.ndarray, size: int) -> list[np.ndarray]:
    """The positions of the rows with each code from 0 to ``size - 1``, in linear time."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=size))[:-1])


def _parent_codes(
    two_way: TwoWayMarginals, column: int, groups: Mapping[int, np.ndarray], size: int
) -> np.ndarray:
    """For each row, one code for the groups of the column's parents."""
    given = np.zeros(size, dtype=np.int32)
    for parent in two_way.parents[column]:
        given = given * two_way.one_way[parent].size + groups[parent]
    return given


def _draw_groups(chances: np.ndarray, given: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    drawn = np.empty_like(given)
    for weights, members in zip(chances, _rows_by_code(given, len(chances)), strict=True):
        if len(members):
            drawn[members] = _systematic_sample(weights, len(members), rng)
    return drawn


def _conditionals(two_way: TwoWayMarginals, rng: np.random.Generator) -> dict[int, np.ndarray]:
    """For each column, a row of weights for each group, or pair of groups, of its parents.

    How two parents go together depends on every column before them, so it is read off trial rows.
    """
    counts, tables = two_way.counts(), two_way.consistent_tables()
    size = _TRIAL_ROWS if any(len(parents) == 2 for parents in two_way.parents.values()) else 0
    chances: dict[int, np.ndarray] = {}
    trial: dict[int, np.ndarray] = {}
    for column, parents in two_way.parents.items():
        table = tables[parents[0], column] if parents else counts[column][None]
        given = _parent_codes(two_way, column, trial, size)
        if len(parents) == 2:
            first, second = (counts[parent] for parent in parents)
            unrelated = np.outer(first, second / second.sum())
            seen = np.bincount(given, minlength=unrelated.size).reshape(unrelated.shape)
            together = seen * first.sum() / size + 1e-3 * unrelated
            family = fit_three_way_marginal(together, table, tables[parents[1], column])
            family += 1e-9 * table[:, None]  # for a pair of parents that the fit left empty
            table = family.reshape(-1, table.shape[1])
        chances[column], trial[column] = table, _draw_groups(table, given, rng)
    return chances


def _draw_bins(
    marginal: OneWayMarginal, groups: np.ndarray, stand_ins: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    bins = np.empty(len(groups), dtype=np.int32)
    for group, rows in enumerate(_rows_by_code(groups, marginal.size)):
        options = np.flatnonzero((marginal.groups == group) & marginal.shown)
        options = options if len(options) else stand_ins
        if len(options) > 1:
            options = options[_systematic_sample(marginal.counts[options], len(rows), rng)]
        bins[rows] = options
    return bins


def sample_bins(
    two_way: TwoWayMarginals, stand_ins: Sequence[np.ndarray], rows: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw a bin for each column and new row; one of ``stand_ins`` where it could not be shown."""
    chances = _conditionals(two_way, rng)
    bins = np.empty((len(chances), rows), dtype=np.int32)
    with Progress("Drawing rows", total=rows) as progress:
        for start in range(0, rows, _BLOCK):
            block = bins[:, start : start + _BLOCK]
            groups: dict[int, np.ndarray] = {}
            for column, table in chances.items():
                given = _parent_codes(two_way, column, groups, block.shape[1])
                groups[column] = drawn = _draw_groups(table, given, rng)
                block[column] = _draw_bins(two_way.one_way[column], drawn, stand_ins[column], rng)
            progress.advance(_BLOCK)
    return bins

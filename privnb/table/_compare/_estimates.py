"""What a reader works out first: each column's mean or shares, and how columns go together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from privnb._data._codes import group, group_representatives
from privnb.table._compare._columns import Holders, PairedColumn
from privnb.table._compare._fitting import Sample
from privnb.table._hierarchy._labels import RARE

BLANK, NEW = "(blank)", "(not in the raw table)"
Z = 1.959964  # a 95% interval reaches this many standard errors each way
MOST_CORRELATED = 60
_LEVELS_CORRELATED = 3
_LEAST_SHIFT = 0.05  # of a correlation
_SHIFT_ERRORS = 4  # there are many pairs, and chance alone moves some of them by 2
_CHUNK = 20_000

_Row = tuple[str, float, float, float]


def _mean(cells: np.ndarray, sample: Sample) -> tuple[float, float]:
    """A weighted mean, and its standard error by linearisation."""
    held = ~np.isnan(cells)
    if not held.any():
        return np.nan, np.nan
    cells, sample = cells[held], sample.take(held)
    weights = sample.weights / sample.weights.sum()
    mean = float(weights @ cells)
    parts = weights * (cells - mean)
    if sample.clusters is not None:
        parts = np.bincount(sample.clusters, parts)
    return mean, float(np.sqrt(parts @ parts * len(parts) / max(len(parts) - 1, 1)))


def _share_errors(codes: np.ndarray, shares: np.ndarray, sample: Sample) -> np.ndarray:
    """As ``_mean``'s error, for every level's share at once."""
    weights = own = whole = sample.weights / sample.weights.sum()
    if sample.clusters is not None and len(codes):
        pairs, count = group([sample.clusters, codes])
        example = group_representatives(pairs, count)
        own, codes = np.bincount(pairs, weights), codes[example]
        weights = np.bincount(sample.clusters, weights)
        whole = weights[sample.clusters[example]]
    squares, products = (np.bincount(codes, own * each, len(shares)) for each in (own, whole))
    spread = np.maximum(squares - 2 * shares * products + shares**2 * (weights @ weights), 0)
    return np.asarray(np.sqrt(spread * len(weights) / max(len(weights) - 1, 1)))


def _totals(column: PairedColumn, side: int, weights: np.ndarray) -> np.ndarray:
    """The weight of each level. That of a set is spread evenly over its members."""
    cells = column.cells[side]
    held = ~np.isnan(cells)
    totals = np.bincount(cells[held].astype(np.intp), weights[held], len(column.levels or ()))
    for label, members in column.members.items():
        if members:
            np.add.at(totals, members, totals[label] / len(members))
            totals[label] = 0
    return totals


def _shares(column: PairedColumn, samples: Sequence[Sample], holders: Holders) -> Iterator[_Row]:
    levels = np.array(column.levels, dtype=object)
    common = (holders.count(column.cells[0], len(levels)) >= holders.k) & (levels != RARE)
    names = [*levels[common], RARE, NEW]
    pooled = np.where(np.arange(len(levels)) < column.known, len(names) - 2, len(names) - 1)
    pooled[levels == RARE] = len(names) - 2
    pooled[common] = np.arange(common.sum())
    raw, released = (
        np.bincount(pooled, _totals(column, side, samples[side].weights), len(names))
        for side in (0, 1)
    )
    held = ~np.isnan(column.cells[0])
    before, after = raw / raw.sum(), released / released.sum()
    codes = pooled[column.cells[0][held].astype(np.intp)]
    errors = _share_errors(codes, before, samples[0].take(held))
    for place in np.flatnonzero(raw + released):
        yield names[place], before[place], after[place], errors[place]


def _rows_of(column: PairedColumn, samples: Sequence[Sample], holders: Holders) -> Iterator[_Row]:
    if column.levels is not None:
        yield from _shares(column, samples, holders)
    else:
        (raw, error), (released, _) = map(_mean, column.cells, samples)
        label = {"": "mean", "year": "mean year", "day": "mean days"}[column.unit]
        # The mean of a few people's values all but quotes them.
        if holders.are_enough(np.flatnonzero(~np.isnan(column.cells[0]))):
            yield label, raw, released, error
    (raw, error), (released, _) = map(
        _mean, (np.isnan(each) * 1.0 for each in column.cells), samples
    )
    if raw or released:
        yield BLANK, raw, released, error


def estimate(
    columns: Sequence[PairedColumn], samples: Sequence[Sample], holders: Holders
) -> pd.DataFrame:
    """Each column's mean, or its shares among the cells that are not blank.

    The margin holds for all of them at once (Bonferroni). At 95% each, a fresh sample of the same
    people would nearly always have "changed".
    """
    from scipy.special import ndtri

    with np.errstate(all="ignore"):
        rows = [(each.name, *row) for each in columns for row in _rows_of(each, samples, holders)]
    table = pd.DataFrame(rows, columns=["column", "value", "raw", "released", "se"])
    raw, released, errors = (table[name].astype(float) for name in ("raw", "released", "se"))
    reach = -ndtri(0.025 / max((table["value"] != BLANK).sum(), 1))
    same = (released - raw).abs() <= reach * errors + 1e-9 * raw.abs()
    table["changed"] = ~same & (table["value"] != BLANK)
    return table.set_index(["column", "value"])


def _correlate(
    variables: Sequence[tuple[PairedColumn, int | None]], side: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's correlations, each over the rows that have both cells, and those rows' share."""
    centres = [np.nanmean(column.cells[0]) if at is None else 0 for column, at in variables]
    total, sums, squares, products = np.zeros((4, len(variables), len(variables)))
    for start in range(0, len(weights), _CHUNK):
        rows = slice(start, start + _CHUNK)
        values = np.array([column.cells[side][rows] for column, _ in variables])
        held = ~np.isnan(values)
        for row, (_, level), centre in zip(values, variables, centres, strict=True):
            row[:] = np.nan_to_num(row - centre) if level is None else row == level
        weighted, present = values * weights[rows], held.T.astype(float)
        total += (held * weights[rows]) @ present
        sums += weighted @ present
        squares += (weighted * values) @ present
        products += weighted @ values.T
    spread = squares - sums**2 / total
    varies = spread > 1e-12 * squares
    found = (products - sums * sums.T / total) / np.sqrt(spread * spread.T)
    return np.where(varies & varies.T, found, 0), total / weights.sum()


def _design_effects(
    variables: Sequence[tuple[PairedColumn, int | None]], sample: Sample
) -> np.ndarray:
    """By how much clusters raise the variance of each pair's correlation (Moulton, 1986).

    Ten visits by each of 100 people say no more about two fixed traits than 100 rows do.
    """
    effects = np.ones((len(variables), len(variables)))
    if (clusters := sample.clusters) is None:
        return effects

    def excess(parts: np.ndarray) -> float:
        sums = np.bincount(clusters, parts)
        return float(sums @ sums / (parts @ parts) - 1) if parts.any() else 0.0

    within = []
    for column, level in variables:
        held = ~np.isnan(cells := column.cells[0])
        values = np.nan_to_num(cells) if level is None else cells == level
        weights = sample.weights * held
        within.append(max(excess(weights * (values - weights @ values / weights.sum())), 0))
    return effects + np.outer(within, within) / max(excess(sample.weights), *within, 1e-9)


def correlate(
    columns: Sequence[PairedColumn], samples: Sequence[Sample], holders: Holders
) -> pd.DataFrame:
    """For each pair of columns, the correlation that moved most, greatest first.

    A shuffled column keeps its mean, so estimates alone would pass a useless release. A category
    takes part through each of its commonest levels.
    """
    columns = [column for column in columns if not column.labelled[1]][:MOST_CORRELATED]
    most = _LEVELS_CORRELATED if 2 * len(columns) <= MOST_CORRELATED else 1
    variables: list[tuple[PairedColumn, int | None]] = []
    for column in columns:
        if column.levels is not None:
            held = holders.count(column.cells[0], column.known)
            commonest = np.argsort(-held, kind="stable")[: min(most, column.known - 1)]
            variables += [(column, int(at)) for at in commonest if held[at] >= holders.k]
        elif holders.are_enough(np.flatnonzero(~np.isnan(column.cells[0]))):
            variables.append((column, None))
    rows, weights = {}, [sample.weights for sample in samples]
    if variables:
        with np.errstate(all="ignore"):
            (raw, share), (released, _) = (_correlate(variables, at, weights[at]) for at in (0, 1))
            effects = _design_effects(variables, samples[0])
        effective = share * weights[0].sum() ** 2 / np.sum(weights[0] ** 2)
        first, second = np.nonzero(np.triu(effective >= holders.k, 1))
        shifts = np.abs(raw - released)
        for at in np.argsort(-shifts[first, second], kind="stable"):
            pair = first[at], second[at]
            one, other = (variables[each][0] for each in pair)
            if one is not other and (one, other) not in rows:
                error = (1 - raw[pair] ** 2) * np.sqrt(effects[pair] / effective[pair])
                moved = shifts[pair] > max(_LEAST_SHIFT, _SHIFT_ERRORS * error)
                rows[one, other] = (one.name, other.name, raw[pair], released[pair], moved)
    names = ["first", "second", "raw", "released", "changed"]
    return pd.DataFrame(list(rows.values()), columns=names).astype({"changed": bool})

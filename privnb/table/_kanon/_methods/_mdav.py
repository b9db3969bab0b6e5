"""Microaggregation: release the mean of each group of near neighbours, so numbers stay numbers.

See Domingo-Ferrer and Torra (2005), "Ordinal, continuous and heterogeneous k-anonymity through
microaggregation". Rows that are equal stay together, since parting them could only add loss.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from privnb._data._codes import Domain, examples, group
from privnb._reporting._notices import listed
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._cells import Cells, Coded
from privnb.table._diversity import Overall
from privnb.table._hierarchy._rare_values._bins import bins_of
from privnb.table._hierarchy._rare_values._holders import Holders
from privnb.table._hierarchy._tree import spans
from privnb.table._kanon._guarantee import Guarantee
from privnb.table._kanon._methods._mondrian import mondrian
from privnb.table._kanon._recoding import Recoded, Recoding, range_penalties

_MOST_AT_ONCE = 20_000  # cells; the time grows with their square, so more are cut into blocks
_LEAST_BLOCK = 4_000


def _refuse_non_numbers(cells: Cells) -> None:
    def has_mean(domain: Domain) -> bool:
        numeric = domain.kind == "number" or domain.values.dtype.kind in "iuf"
        plain = numeric and not domain.has_missing
        return plain and bool(np.isfinite(domain.values.to_numpy(dtype=float)).all())

    if unfit := [domain.name for _, domain in cells.qi if not has_mean(domain)]:
        raise InputError(
            f"method='mdav' releases means, so it needs a finite number in every row, which is not "
            f"so of {listed(unfit)}. Use method='mondrian', which takes any column."
        )


def _standardised(cells: Cells) -> np.ndarray:
    """Columns by cells. A constant column is all zeros, and so takes no part."""
    points = np.array([domain.positions[codes] for codes, domain in cells.qi])
    shares = cells.rows / cells.rows.sum()
    points -= (points @ shares)[:, None]
    deviations = np.sqrt(points**2 @ shares)
    return points / np.where(deviations > 0, deviations, 1)[:, None]


def _centres(points: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(groups, line * rows) for line in points]) / np.bincount(
        groups, rows
    )


def _blocks(cells: Cells, k: int) -> list[np.ndarray]:
    if len(cells) <= _MOST_AT_ONCE:
        return [np.arange(len(cells))]
    each_once = replace(cells, sensitive=(), person=None, rows=np.ones_like(cells.rows))
    least = Guarantee(max(_LEAST_BLOCK, 10 * k))
    schemes = [bins_of(Holders(each_once, column, k=1)) for column in cells.qi]
    blocks, _ = mondrian(each_once, least, (), schemes, "gcp")
    return np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1])


def _groups(cells: Cells, points: np.ndarray, k: int) -> np.ndarray:
    from privnb.table._kanon._methods._mdav_kernel import group_points

    groups, count = np.empty(len(cells), dtype=np.int64), 0
    with Progress("Grouping neighbours", total=len(cells)) as progress:
        for block in _blocks(cells, k):
            person = (
                np.empty(0, np.intp)
                if cells.person is None
                else group([cells.person[block] + 1])[0]
            )
            own = np.empty(len(block), dtype=np.int64)
            group_points(points.take(block, axis=1), cells.rows[block], person, k, own)
            groups[block] = own + count
            count += int(own.max()) + 1
            progress.advance(len(block))
    return groups


def _mended(
    cells: Cells,
    points: np.ndarray,
    groups: np.ndarray,
    guarantee: Guarantee,
    overall: Sequence[Overall],
) -> np.ndarray:
    """Merge each group that fails with its nearest, until none does. The whole table passes."""
    while (failing := guarantee.judge(cells, groups, groups.max() + 1, overall)[1]).any():
        from scipy.spatial import KDTree

        centres, needy = _centres(points, cells.rows, groups).T, np.flatnonzero(failing)
        into, merged = np.arange(len(centres)), np.zeros(len(centres), dtype=bool)
        for own, pair in zip(needy, KDTree(centres).query(centres[needy], 2)[1], strict=True):
            nearest = pair[1] if pair[0] == own else pair[0]
            if not merged[own]:
                into[own] = into[nearest]
                merged[[own, nearest]] = True
        groups = group([into[groups]])[0]
    return groups


def _at_nearest_value(numbers: np.ndarray, means: np.ndarray, rows: np.ndarray) -> np.ndarray:
    nearest = np.searchsorted(numbers[:-1] / 2 + numbers[1:] / 2, means)
    return np.bincount(nearest, rows, len(numbers))


def _as_means(column: Coded, rows: np.ndarray, groups: np.ndarray, loss: str) -> Recoded:
    count, numbers = int(groups.max()) + 1, column.domain.values.to_numpy(dtype=float)
    values = numbers[column.codes] / 2  # so that the difference of any two is finite
    # Measured from one of the group's own values, so that a value all share comes back exactly.
    origins = values[examples(groups, count)]
    shares = rows / np.bincount(groups, rows)[groups]
    means = 2 * (origins + np.bincount(groups, (values - origins[groups]) * shares))
    labels, codes = np.unique(means, return_inverse=True)
    penalties = range_penalties(
        column.domain, *spans(column.domain, groups, count, column.codes), loss
    )
    return Recoded(codes, labels, penalties, partial(_at_nearest_value, numbers, means))


def _averaged(cells: Cells, groups: np.ndarray, loss: str) -> Recoding:
    return Recoding(groups, [_as_means(column, cells.rows, groups, loss) for column in cells.qi])


def mdav(cells: Cells, guarantee: Guarantee, overall: Sequence[Overall], loss: str) -> Recoding:
    _refuse_non_numbers(cells)
    points = _standardised(cells)
    groups = _mended(cells, points, _groups(cells, points, guarantee.k), guarantee, overall)
    recoding = _averaged(cells, groups, loss)
    # Groups with equal means are one class, which may fail by person where each of them passed.
    while guarantee.reads_values and guarantee.judge(cells, *recoding.as_read(), overall)[1].any():
        groups = _mended(cells, points, recoding.as_read()[0], guarantee, overall)
        recoding = _averaged(cells, groups, loss)
    within = ((points - _centres(points, cells.rows, groups)[:, groups]) ** 2 @ cells.rows).sum()
    total = (points**2 @ cells.rows).sum()
    return replace(recoding, variance_lost=float(100 * within / total) if total else 0.0)

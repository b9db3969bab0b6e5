"""Microaggregation: release the mean of each group of near neighbours, so numbers stay numbers.

See Domingo-Ferrer and Torra (2005), "Ordinal, continuous and heterogeneous k-anonymity through
microaggregation". Rows that are equal stay together, since parting them could only add loss.
The loosest groups then exchange members, which wins back what hiding rare values costs.
"""

from dataclasses import replace

import numpy as np

from privnb._data._codes import Domain, group, positions_by_group
from privnb._data._slices import slices_by_work, steps_per_slice
from privnb._data._sums import dot
from privnb._reporting._notices import list_names
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._hierarchy._rare_values._bins import bins_of
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._tree import range_penalties, spans
from privnb.table._kanon._method import LocalSteps, Method, RecodingProblem
from privnb.table._kanon._methods._mondrian import mondrian
from privnb.table._kanon._recoding import RecodedColumn, Recoding
from privnb.table._kanon._typed._column import ClassMembers
from privnb.table._kanon._typed._numbers import as_means
from privnb.table._kanon._typed._recode import as_kind, variance_lost

_MOST_AT_ONCE = 20_000  # keys; the time grows with their square, so more are cut into blocks
_LEAST_BLOCK = 4_000
_MOST_EXCHANGING = 600  # keys
_EXCHANGE_ROUNDS = 6


def _refuse_non_numbers(keys: KeyCounts) -> None:
    def has_mean(domain: Domain) -> bool:
        numeric = domain.kind == "number" or domain.values.dtype.kind in "iuf"
        plain = numeric and not domain.has_missing
        return plain and bool(np.isfinite(domain.values.to_numpy(dtype=float)).all())

    if unfit := [domain.name for _, domain in keys.qi if not has_mean(domain)]:
        raise InputError(
            f"method='mdav' releases means, so it needs a finite number in every row, which is not "
            f"so of {list_names(unfit)}. Use method='mondrian', output='typed', which gives "
            "means too, and takes categories, dates and blanks."
        )


def _z_scores(keys: KeyCounts) -> np.ndarray:
    """Columns by keys. A constant column is all zeros, and so takes no part."""
    points = np.array([domain.positions[codes] for codes, domain in keys.qi])
    shares = keys.rows / keys.rows.sum()
    points -= dot(shares, points.T)[:, None]
    deviations = np.sqrt(dot(shares, points.T**2))
    return points / np.where(deviations > 0, deviations, 1)[:, None]


def _centres(points: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(groups, line * rows) for line in points]) / np.bincount(
        groups, rows
    )


def _blocks(keys: KeyCounts, k: int) -> list[np.ndarray]:
    if len(keys) <= _MOST_AT_ONCE:
        return [np.arange(len(keys))]
    each_once = replace(keys, sensitive=(), person=None, rows=np.ones_like(keys.rows))
    least = Guarantee(max(_LEAST_BLOCK, 10 * k))
    schemes = [bins_of(ValueHolders(each_once, column, k=1)) for column in keys.qi]
    blocks, _ = mondrian(each_once, least, (), schemes, "gcp")
    return positions_by_group(blocks)


def _groups(keys: KeyCounts, points: np.ndarray, k: int) -> np.ndarray:
    from privnb.table._kanon._methods._mdav_kernel import group_points, start_grouping

    groups, count = np.empty(len(keys), dtype=np.int64), 0
    with Progress("Grouping neighbours", total=len(keys)) as progress:
        for block in _blocks(keys, k):
            person = (
                np.empty(0, np.intp) if keys.person is None else group([keys.person[block] + 1])[0]
            )
            rows, live = keys.rows[block], len(block)
            state = start_grouping(points.take(block, axis=1), rows)
            while live:
                before, live = live, group_points(state, rows, person, k, steps_per_slice())
                progress.advance(before - live)
            groups[block] = state.groups + count
            count += int(state.groups.max()) + 1
    return groups


def _products(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Not ``@``, for the reason that ``dot`` gives."""
    return np.asarray(np.einsum("ci,cj->ij", points, others))


def _exchange(points: np.ndarray, apart: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> bool:
    """Swap the pairs that tighten their groups most, one for a group. Says whether any did."""
    across = _products(points, _centres(points, rows, groups))[:, groups]
    inverse = 1 / np.bincount(groups, rows)
    pull = across + across.T - np.add.outer(across.diagonal(), across.diagonal())
    gains = rows * (2 * pull + rows * apart * np.add.outer(inverse[groups], inverse[groups]))
    gains[(groups[:, None] == groups) | (rows[:, None] != rows)] = 0
    partners, best, busy = gains.argmax(axis=1), gains.max(axis=1), set[int]()
    for own in np.argsort(-best, kind="stable")[: np.count_nonzero(best > 1e-9)]:
        pair = [own, partners[own]]
        if busy.isdisjoint(both := groups[pair].tolist()):
            busy.update(both)
            groups[pair] = both[::-1]
    return bool(busy)


def _tightened(keys: KeyCounts, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A few loose groups hold much of the loss, so a fixed amount of work goes a long way."""
    if keys.person is not None:  # a swap could put someone twice in a group
        return groups
    errors = ((points - _centres(points, keys.rows, groups)[:, groups]) ** 2).sum(axis=0)
    loosest = np.argsort(-np.bincount(groups, errors * keys.rows), kind="stable")
    chosen = loosest[np.cumsum(np.bincount(groups)[loosest]) <= _MOST_EXCHANGING]
    if len(chosen) > 1:
        members = np.flatnonzero(np.isin(groups, chosen))
        names, own = np.unique(groups[members], return_inverse=True)
        loose = points.take(members, axis=1)
        alike = _products(loose, loose)
        apart = np.add.outer(alike.diagonal(), alike.diagonal()) - 2 * alike
        for _ in range(_EXCHANGE_ROUNDS):
            if not _exchange(loose, apart, keys.rows[members], own):
                break
        groups[members] = names[own]
    return groups


def _two_nearest(centres: np.ndarray, asked: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    tree, steps = KDTree(centres), np.full(len(asked), centres.size)  # if wide, it prunes nothing
    return np.vstack([tree.query(centres[asked[some]], 2)[1] for some in slices_by_work(steps)])


def _merge_failing(problem: RecodingProblem, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Merge each group that fails with its nearest, until none does. The whole table passes."""
    keys, guarantee, overall = problem.keys, problem.guarantee, problem.overall
    while (failing := guarantee.failures(keys, groups, groups.max() + 1, overall)[1]).any():
        centres, needy = _centres(points, keys.rows, groups).T, np.flatnonzero(failing)
        into, merged = np.arange(len(centres)), np.zeros(len(centres), dtype=bool)
        for own, pair in zip(needy, _two_nearest(centres, needy), strict=True):
            nearest = pair[1] if pair[0] == own else pair[0]
            if not merged[own]:
                into[own] = into[nearest]
                merged[[own, nearest]] = True
        groups = group([into[groups]])[0]
    return groups


def _as_means(
    problem: RecodingProblem, column: CodedColumn, holders: ValueHolders, groups: np.ndarray
) -> RecodedColumn:
    """Exact means would let whoever knows the rest of a group work out its last member."""
    keys, holders = problem.keys, as_kind(holders, "number")
    numbers, members = CodedColumn(column.codes, holders.domain), ClassMembers.of(keys, groups)
    means = as_means(numbers, members, holders, keys.mass(), np.dtype(float), fractions=True)
    covered = spans(column.domain, groups, int(groups.max()) + 1, column.codes)
    return replace(means, penalties=range_penalties(column.domain, *covered, problem.loss))


def _divide(problem: RecodingProblem, parts: np.ndarray) -> np.ndarray:
    _refuse_non_numbers(problem.keys)
    points, groups = _z_scores(problem.keys), np.empty_like(parts)
    for part in positions_by_group(parts):
        groups[part] = _groups(problem.keys.take(part), points[:, part], problem.guarantee.k)
    return groups


def _label(problem: RecodingProblem, groups: np.ndarray) -> Recoding:
    _refuse_non_numbers(problem.keys)
    pairs = zip(problem.keys.qi, problem.holders, strict=True)
    recoding = Recoding(groups, [_as_means(problem, *pair, groups) for pair in pairs])
    return replace(recoding, variance_lost=variance_lost(problem.keys, recoding))


def _recode(problem: RecodingProblem) -> Recoding:
    keys, guarantee = problem.keys, problem.guarantee
    _refuse_non_numbers(keys)
    points = _z_scores(keys)
    groups = _tightened(keys, points, _groups(keys, points, guarantee.k))
    while True:
        groups = _merge_failing(problem, points, groups)
        recoding = _label(problem, groups)
        if not guarantee.reads_values:
            return recoding
        # Groups with equal means are one class, which may fail by person where each one passed.
        classes, count = recoding.as_read()
        if not guarantee.failures(keys, classes, count, problem.overall)[1].any():
            return recoding
        groups = classes


METHOD = Method(
    "mdav",
    _recode,
    "microaggregation with MDAV (Domingo-Ferrer and Torra 2005) and exchanges between groups",
    no_hierarchies="releases means",
    no_dask="compares all rows with each other",
    local=LocalSteps(_divide, _label),
)

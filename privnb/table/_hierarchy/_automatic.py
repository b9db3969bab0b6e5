"""Hierarchies built from the data, for numbers, dates, postal codes and categories."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._codes import Domain, group_representatives, text_codes
from privnb.errors import InputError
from privnb.table._core._keys import CodedColumn, KeyCounts, encode_quasi
from privnb.table._hierarchy._labels import ANY, prefix_label, set_label
from privnb.table._hierarchy._rare_values._axis import axis_of, even_grid
from privnb.table._hierarchy._rare_values._bins import RangeBins, bins_of, nested_bins, shows_values
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._rare_values._pools import CategoryPools, pools_of, postal_texts
from privnb.table._hierarchy._tree import Tree, members_of, spans

_MOST_LEVELS = 6
_FEW_VALUES = 16
_WIDTHS = (40, 20, 10, 5, 1)
_MONTHS = (240, 120, 60, 12, 3, 1)


class _Grouping(NamedTuple):
    """A group for each value but missing, and what names a node: a scheme, or by group a prefix."""

    groups: np.ndarray
    names: RangeBins | CategoryPools | np.ndarray


def free_scheme(holders: ValueHolders) -> RangeBins | CategoryPools:
    """The ranges or sets of a column that has no hierarchy."""
    return bins_of(holders) if holders.domain.is_ranged else pools_of(holders)


def _halves(rows: np.ndarray) -> list[np.ndarray]:
    """Split neighbouring values, again and again, where the rows divide most evenly."""
    before = np.append(0, np.cumsum(rows))
    starts, levels = np.array([0]), []
    for _ in range(_MOST_LEVELS):
        ends = np.append(starts[1:], len(rows))
        middle = (before[starts] + before[ends]) / 2
        cuts = np.searchsorted(before, middle)
        cuts -= middle - before[cuts - 1] < before[cuts] - middle
        starts = np.union1d(starts, np.clip(cuts, starts + 1, ends - 1)[ends - starts > 1])
        levels.append(np.searchsorted(starts, np.arange(len(rows)), side="right"))
    return levels[::-1]


def _round_ranges(holders: ValueHolders) -> list[_Grouping]:
    """Round intervals or periods, unless there are few values or one would hold most rows."""
    domain, size = holders.domain, len(holders.domain.values)
    if domain.kind == "duration" or (domain.kind == "number" and size <= _FEW_VALUES):
        return []
    axis = axis_of(domain)
    if axis.is_calendar:
        grids = [*map(axis.months, _MONTHS), even_grid(axis.per_day or 1)]
        if np.ptp(axis.months(1).interval(axis.ticks)) < 2:
            return []
    else:
        span = int(axis.ticks[-1]) - int(axis.ticks[0])
        unit = 10 ** math.ceil(math.log10(max(span / 200, 1)))
        grids = [even_grid(unit * width) for width in _WIDTHS]
        tens = pd.factorize(even_grid(unit * 10).interval(axis.ticks))[0]
        lopsided = np.bincount(tens, holders.rows[:size]).max() * 2 > holders.rows[:size].sum()
        if lopsided or shows_values(even_grid(unit * 10), axis, holders):
            return []
    return [
        _Grouping(bins.of_code[:size], bins) for bins in nested_bins(axis, holders, grids)[::-1]
    ]


def _prefixes(holders: ValueHolders) -> list[_Grouping]:
    texts, levels = postal_texts(holders.domain), []
    # A rare code that is shorter than the others still loses a character.
    longest = [
        len(text) - (not common) for text, common in zip(texts, holders.common, strict=False)
    ]
    for keep in range(max(map(len, texts), default=0) - 1, 0, -1):
        kept = (min(keep, most) for most in longest)
        labels = np.array([*map(prefix_label, texts, kept)], dtype=object)
        groups, count = text_codes(labels)
        levels.append(_Grouping(groups, labels[group_representatives(groups, count)]))
    return levels


def _rarest_merged(rows: np.ndarray) -> Iterator[np.ndarray]:
    """At each level, merge the two rarest groups until half as many are left."""
    heap = sorted(zip(rows.tolist(), range(len(rows)), strict=True))
    groups = np.arange(len(rows))
    while len(heap) > 2:
        parent = np.arange(len(rows))
        for _ in range(len(heap) // 2):
            (few, first), (more, second) = heapq.heappop(heap), heapq.heappop(heap)
            parent[first] = second
            heapq.heappush(heap, (few + more, second))
        # Not scipy's components: the heap knows each group by the number of its root.
        while (parent[parent] != parent).any():
            parent = parent[parent]
        groups = parent[groups]
        yield groups


def _merged_levels(holders: ValueHolders) -> list[_Grouping]:
    """Ever fewer groups of bins or of pooled categories, the first level having them all."""
    scheme, size = free_scheme(holders), len(holders.domain.values)
    units = scheme.disjoint() if isinstance(scheme, RangeBins) else scheme.of_code[:size]
    rows = np.bincount(units, holders.rows[:size]).astype(np.int64)
    merged = _rarest_merged(rows) if holders.domain.kind == "category" else _halves(rows)
    return [_Grouping(units, scheme), *(_Grouping(groups[units], scheme) for groups in merged)]


def _useful_levels(holders: ValueHolders) -> list[_Grouping]:
    size = len(holders.domain.values)
    if size < 3:
        return []
    for build in (_round_ranges if holders.domain.is_ranged else _prefixes, _merged_levels):
        by_groups = {len(pd.unique(level.groups)): level for level in reversed(build(holders))}
        if useful := [level for count, level in reversed(by_groups.items()) if 1 < count < size]:
            break
    chosen = np.linspace(0, len(useful) - 1, min(len(useful), _MOST_LEVELS))
    return [useful[round(place)] for place in chosen]


def _labels(domain: Domain, level: _Grouping, nodes: np.ndarray, count: int) -> list[str | None]:
    names, codes = level.names, np.arange(domain.size)
    if isinstance(names, RangeBins):
        return names.labels(*spans(domain, nodes, count, codes))
    if isinstance(names, CategoryPools):
        members = members_of(nodes, count, names.of_code)
        return list(np.array(names.labels(members.sets), object)[members.of_group])
    labels = np.full(count, None)
    labels[nodes[: len(level.groups)]] = names[level.groups]
    if domain.has_missing and labels[nodes[-1]] is not None:
        labels[nodes[-1]] = set_label([], missing=True, pooled=[labels[nodes[-1]]])
    return labels.tolist()


def build_tree(holders: ValueHolders) -> Tree:
    """Build a column's hierarchy, in which no label above the raw values shows a rare one.

    Missing stays apart up to the root, unless under k people have it. Then it joins the smallest
    group, so that one blank does not wipe out the column.
    """
    domain = holders.domain
    present = holders.rows[: len(domain.values)]
    levels, host = _useful_levels(holders), None
    if holders.few_missing and len(present) > 1:
        levels = levels or _merged_levels(holders)[:1]
        first = pd.factorize(levels[0].groups)[0]
        host = np.argmin(np.bincount(first, present)[first])
    elif domain.has_missing and len(present) > 1:
        levels = [*levels, _Grouping(np.zeros(len(present), dtype=int), free_scheme(holders))]

    nodes, labels = [np.arange(domain.size)], [np.empty(0)]
    for level in levels:
        of_code = pd.factorize(level.groups)[0]
        if domain.has_missing:
            of_code = np.append(of_code, of_code.max() + 1 if host is None else of_code[host])
        nodes.append(of_code)
        labels.append(np.array(_labels(domain, level, of_code, of_code.max() + 1), dtype=object))
    nodes.append(np.zeros(domain.size, dtype=int))
    labels.append(np.array([ANY], dtype=object))
    return Tree(domain, np.array(nodes, dtype=np.int32), labels, [*map(np.bincount, nodes)])


def column_tree(
    codes: np.ndarray,
    domain: Domain,
    k: int,
    people: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> Tree:
    """The tree of one column. ``people`` and ``rows`` say whose each code is, and how many."""
    column = CodedColumn(codes, domain)
    keys = KeyCounts((column,), (), people, np.ones(len(codes), np.int64) if rows is None else rows)
    return build_tree(ValueHolders(keys, column, k))


def hierarchy(column: pd.Series, k: int = 5) -> pd.DataFrame:
    """Build the hierarchy that ``method="lattice"`` would use for a column, to see or to edit.

    Numbers fall into round intervals, or into ever larger runs of neighbours if they are few or
    skewed. Dates follow the calendar, postal codes lose a character at each level, and categories
    are merged rarest first, with no regard to their meaning. The first level lists every value of
    the column, so the result is as private as the column is.

    Parameters
    ----------
    column, k : no label shows a value that fewer than ``k`` rows of ``column`` hold, and a missing
        value stays apart unless it is that rare.

    Returns
    -------
    DataFrame : for ``hierarchies=``, with a row for each value and a column for each level.

    Examples
    --------
    >>> hierarchy(pd.Series(["47677", "47678", "47602", "47905"], name="zip"))
      level0 level1 level2 level3
    0  47602  4760*  476**      *
    1  47677  4767*  476**      *
    2  47678  4767*  476**      *
    3  47905  4790*  479**      *
    """
    if not isinstance(column, pd.Series) or column.empty:
        raise InputError("hierarchy takes one column that has rows, as in hierarchy(df['age']).")
    codes, domain = encode_quasi(column)
    tree = column_tree(codes, domain, check_count(k, "k"))
    levels = [column.iloc[group_representatives(codes, domain.size)].reset_index(drop=True)]
    levels += [
        pd.Series(labels[nodes], dtype=object)
        for labels, nodes in zip(tree.labels[1:], tree.nodes[1:], strict=True)
    ]
    return pd.DataFrame({f"level{place}": level for place, level in enumerate(levels)})

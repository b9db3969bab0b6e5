"""Hierarchies built from the data, for numbers, dates, postal codes and categories."""

import heapq
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._codes import Domain, encode, examples
from privnb._data._roles import POSTAL_CODE, POSTAL_NAMES
from privnb._data._values import value_text
from privnb.errors import InputError
from privnb.table._labels import ANY, prefix_label, range_label
from privnb.table._recoding import members_of, range_labels, set_labels
from privnb.table._trees import Tree, spans

_MOST_LEVELS = 6
_FEW_VALUES = 16
_WIDTHS = (1, 5, 10, 20, 40)
_MONTHS = (1, 3, 12, 60, 120, 240)
_MOST_DECIMALS = 6


class _Level(NamedTuple):
    """A key for each value but missing. Without ``label``, a node is named by its own values."""

    keys: np.ndarray
    label: Callable[[int], str] | None = None


def _halves(rows: np.ndarray) -> list[_Level]:
    """Split neighbouring values, again and again, where the rows divide most evenly."""
    before = np.append(0, np.cumsum(rows))
    starts, levels = np.array([0]), []
    for _ in range(_MOST_LEVELS):
        ends = np.append(starts[1:], len(rows))
        middle = (before[starts] + before[ends]) / 2
        cuts = np.searchsorted(before, middle)
        cuts -= middle - before[cuts - 1] < before[cuts] - middle
        starts = np.union1d(starts, np.clip(cuts, starts + 1, ends - 1)[ends - starts > 1])
        levels.append(_Level(np.searchsorted(starts, np.arange(len(rows)), side="right")))
    return levels[::-1]


def _interval(width: int, scale: int, key: int) -> str:
    return range_label(key * width / scale, ((key + 1) * width - 1) / scale)


def _intervals(domain: Domain, rows: np.ndarray) -> list[_Level]:
    """Round intervals, unless there are few values or one interval would hold most rows."""
    if len(rows) <= _FEW_VALUES or domain.values.dtype.kind not in "iuf":
        return []
    numbers = domain.values.to_numpy(dtype=float)
    if np.abs(numbers).max() >= 1e12 or numbers[-1] - numbers[0] <= 1e-6:
        return []
    unit = 10.0 ** math.ceil(math.log10((numbers[-1] - numbers[0]) / 200))
    scales = (10**places for places in range(_MOST_DECIMALS + 1))
    scale = next((s for s in scales if (np.rint(numbers * s) / s == numbers).all()), 0)
    if scale and np.abs(numbers).max() * scale < 1e15:
        whole, step = np.rint(numbers * scale).astype(np.int64), max(round(unit * scale), 1)
        levels = [
            _Level(whole // (step * width), partial(_interval, step * width, scale))
            for width in _WIDTHS
        ]
    else:  # no last number lies just under the next interval, so label by the values themselves
        whole = np.floor(numbers / unit).astype(np.int64)
        levels = [_Level(whole // width) for width in _WIDTHS]
    tens = levels[_WIDTHS.index(10)].keys
    return levels if np.bincount(tens - tens[0], rows).max() * 2 <= rows.sum() else []


def _period(months: int, key: int) -> str:
    first, beyond = (np.datetime64(n * months - 1970 * 12, "M") for n in (key, key + 1))
    last = min(beyond - np.timedelta64(1, "D"), np.datetime64("9999-12-31"))
    return range_label(str(max(first.astype("M8[D]"), np.datetime64("0001-01-01"))), str(last))


def _calendar(domain: Domain) -> list[_Level]:
    try:
        moments = pd.DatetimeIndex(domain.values)
    except (TypeError, ValueError):  # several time zones, or years that pandas cannot hold
        return []
    clock = moments.tz_localize(None).to_numpy()
    days, months = clock.astype("M8[D]"), clock.astype("M8[M]").astype(np.int64) + 1970 * 12
    if months[-1] - months[0] < 2:
        return []
    whole_days = moments.tz is None and (days == clock).all()
    return [
        _Level(days.astype(np.int64)),
        *(_Level(months // n, partial(_period, n) if whole_days else None) for n in _MONTHS),
    ]


def _prefixes(domain: Domain) -> list[_Level]:
    named = domain.name in POSTAL_NAMES
    if domain.kind != "category" and not (named and domain.kind == "number"):
        return []
    texts = [value_text(value) for value in domain.values]
    lengths = set(map(len, texts))
    digits = len(lengths) == 1 and min(lengths) >= 4 and all(map(str.isdecimal, texts))
    shape = re.compile(r"\w[\w -]{1,11}") if named else POSTAL_CODE
    if not (digits or (domain.kind == "category" and all(map(shape.fullmatch, texts)))):
        return []
    levels = []
    for keep in range(max(lengths) - 1, 0, -1):
        keys, labels = pd.factorize(np.array([prefix_label(t, keep) for t in texts], dtype=object))
        levels.append(_Level(keys, labels.__getitem__))
    return levels


def _rarest_merged(rows: np.ndarray) -> Iterator[_Level]:
    """At each level, merge the two rarest groups until half as many are left."""
    heap = sorted(zip(rows.tolist(), range(len(rows)), strict=True))
    keys = np.arange(len(rows))
    while len(heap) > 2:
        parent = np.arange(len(rows))
        for _ in range(len(heap) // 2):
            (few, first), (more, second) = heapq.heappop(heap), heapq.heappop(heap)
            parent[first] = second
            heapq.heappush(heap, (few + more, second))
        while (parent[parent] != parent).any():
            parent = parent[parent]
        keys = parent[keys]
        yield _Level(keys)


def _useful_levels(domain: Domain, rows: np.ndarray) -> list[_Level]:
    if len(rows) < 3:
        return []
    levels = _prefixes(domain)
    if not levels and domain.kind == "category":
        levels = list(_rarest_merged(rows))
    elif not levels and domain.kind == "number":
        levels = _intervals(domain, rows)
    elif not levels and domain.kind == "date":
        levels = _calendar(domain)
    by_groups = {len(pd.unique(level.keys)): level for level in reversed(levels or _halves(rows))}
    useful = [level for groups, level in reversed(by_groups.items()) if 1 < groups < len(rows)]
    chosen = np.linspace(0, len(useful) - 1, min(len(useful), _MOST_LEVELS))
    return [useful[round(place)] for place in chosen]


def _labels(domain: Domain, level: _Level, nodes: np.ndarray, count: int) -> np.ndarray:
    codes = np.arange(domain.size)
    if domain.is_ranged:
        labels = range_labels(domain, *spans(domain, nodes, count, codes))
    else:
        labels = set_labels(domain, members_of(nodes, count, codes))
    if level.label is not None:
        for node, code in enumerate(examples(nodes, count)):
            if not (domain.has_missing and node == nodes[-1]):
                labels[node] = level.label(int(level.keys[code]))
    return np.array(labels, dtype=object)


def built_tree(domain: Domain, rows: np.ndarray, k: int) -> Tree:
    """``rows`` counts each code. Missing stays apart up to the root, unless under k rows have it.

    Then it joins the smallest group, so that one blank does not wipe out the column.
    """
    present = rows[: len(domain.values)]
    levels, host = _useful_levels(domain, present), None
    if domain.has_missing and rows[-1] < k and len(present) > 1:
        levels = levels or [_Level(np.arange(len(present)))]
        first = pd.factorize(levels[0].keys)[0]
        host = np.argmin(np.bincount(first, present)[first])
    elif domain.has_missing and len(present) > 1:
        levels = [*levels, _Level(np.zeros(len(present), dtype=int))]

    nodes, labels = [np.arange(domain.size)], [np.empty(0)]
    for level in levels:
        of_code = pd.factorize(level.keys)[0]
        if domain.has_missing:
            of_code = np.append(of_code, of_code.max() + 1 if host is None else of_code[host])
        nodes.append(of_code)
        labels.append(_labels(domain, level, of_code, of_code.max() + 1))
    nodes.append(np.zeros(domain.size, dtype=int))
    labels.append(np.array([ANY], dtype=object))
    return Tree(domain, np.array(nodes, dtype=np.int32), labels, [*map(np.bincount, nodes)])


def hierarchy(column: pd.Series, k: int = 5) -> pd.DataFrame:
    """The hierarchy that ``method="lattice"`` builds for a column, to look at or to edit.

    Numbers fall into round intervals, or into ever larger runs of neighbours if they are few or
    skewed. Dates follow the calendar, postal codes lose a character at each level, and categories
    are merged rarest first, with no regard to their meaning. A missing value stays apart unless
    fewer than ``k`` rows have it. The result lists every value of the column, so it is as private
    as the column is.

    Returns
    -------
    DataFrame
        ARX's layout, which ``hierarchies=`` takes: a row for each value, a column for each level.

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
    codes, domain = encode(column)
    tree = built_tree(domain, np.bincount(codes), check_count(k, "k"))
    levels = [column.iloc[examples(codes, domain.size)].reset_index(drop=True)]
    levels += [
        pd.Series(labels[nodes], dtype=object)
        for labels, nodes in zip(tree.labels[1:], tree.nodes[1:], strict=True)
    ]
    return pd.DataFrame({f"level{place}": level for place, level in enumerate(levels)})

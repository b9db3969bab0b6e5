"""The only code that reads values: it bounds each person and adds up integers.

Every function of ``Rows`` gives totals that add up over partitions, so a table in memory is a
table of one partition.
"""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._partitions import is_partitioned
from privnb.dp._calibration import Noise
from privnb.dp._cells import Token, floats_of, person_codes, tokenize
from privnb.dp._contributions import RandomBytes, bound_contributions

Key = tuple[Token, ...]

_BLOCK = 2**15  # rows at a time, so that the working arrays stay in the processor's cache


@dataclass(frozen=True)
class Selection:
    """Which rows count, and in which group. Everything here is public.

    ``keys`` are loosened tokens, or ``None`` if the groups come from the data. With ``edges``,
    the one ``by`` column holds numbers, and a row's group is the position of its bin.
    """

    by: tuple[Hashable, ...] = ()
    keys: tuple[Key, ...] | None = ((),)
    columns: tuple[Hashable, ...] = ()
    person: Hashable | None = None
    max_rows: int = 1
    max_groups: int = 1
    edges: tuple[float, ...] | None = None


@dataclass(frozen=True, repr=False)
class Rows:
    """A partition after bounding: each row's position in ``keys``, and its values."""

    keys: Sequence[Key]
    groups: np.ndarray
    values: Mapping[Hashable, np.ndarray]
    people: np.ndarray | None  # in each group; None if each row is a person


@dataclass(frozen=True)
class Measurement:
    """``width`` integer sums for each group, and the noise that hides one person in them.

    ``add(sums, groups, values)`` adds a block of rows, none of them NaN, to sums of shape
    (width, groups). A measurement of no ``column`` is given the groups in place of values.
    """

    add: Callable[[np.ndarray, np.ndarray, np.ndarray], None]
    width: int
    noise: Noise
    column: Hashable | None = None


def _grouped(frame: pd.DataFrame, selection: Selection) -> tuple[np.ndarray, list[Key]]:
    groups: np.ndarray = np.zeros(len(frame), np.intp)
    keys: list[Key] = [()]
    for column in selection.by:
        codes, tokens = tokenize(frame[column], loose=selection.keys is not None)
        if keys == [()]:
            groups, keys = codes, [(token,) for token in tokens]
        else:
            groups, pairs = pd.factorize(groups * len(tokens) + codes)
            earlier, latest = (part.tolist() for part in np.divmod(pairs, len(tokens)))
            keys = [(*keys[i], tokens[j]) for i, j in zip(earlier, latest, strict=True)]
    return groups, keys


def _binned(column: pd.Series, edges: Sequence[float]) -> np.ndarray:
    values = floats_of(column)
    return np.where(np.isnan(values), -1, np.searchsorted(edges[1:-1], values, side="right"))


def _regrouped(groups: np.ndarray, keys: Sequence[Key], wanted: Sequence[Key]) -> np.ndarray:
    """Each row's position in ``wanted``, or -1."""
    positions = {key: position for position, key in enumerate(wanted)}
    return np.array([positions.get(key, -1) for key in keys], np.intp)[groups]


@np.errstate(all="ignore")
def read_rows(
    frame: pd.DataFrame, selection: Selection, random_bytes: RandomBytes = os.urandom
) -> Rows:
    """Drop the rows outside the public keys, then bound each person, whose rows are all here."""
    keys: Sequence[Key]
    if selection.edges and selection.keys:
        groups, keys = _binned(frame[selection.by[0]], selection.edges), selection.keys
    else:
        groups, keys = _grouped(frame, selection)
        if selection.by and selection.keys:
            groups, keys = _regrouped(groups, keys, selection.keys), selection.keys
    kept: Any = np.flatnonzero(groups >= 0) if groups.min(initial=0) < 0 else slice(None)
    people = None
    if selection.person is not None:
        chosen, people = bound_contributions(
            person_codes(frame[selection.person])[kept],
            groups[kept],
            max_rows=selection.max_rows,
            max_groups=selection.max_groups,
            random_bytes=random_bytes,
        )
        kept = chosen if isinstance(kept, slice) else kept[chosen]
    values = {column: floats_of(frame[column])[kept] for column in selection.columns}
    return Rows(keys, groups[kept], values, people)


def count_people(rows: Rows) -> Counter[Key]:
    """People by group. A group that bounding emptied is absent, like one that never had a row."""
    people = np.bincount(rows.groups) if rows.people is None else rows.people
    return Counter({rows.keys[at]: size for at, size in enumerate(people.tolist()) if size})


@np.errstate(all="ignore")
def add_up(
    measurements: Sequence[Measurement], keys: Sequence[Key] | None, rows: Rows
) -> np.ndarray:
    """The measurements' sums, stacked, for the groups ``keys`` or, with none, all rows as one."""
    if keys is None:
        groups = np.zeros_like(rows.groups)
    else:
        groups = rows.groups if keys is rows.keys else _regrouped(rows.groups, rows.keys, keys)
    stacked = []
    for measurement in measurements:
        sums = np.zeros((measurement.width, 1 if keys is None else len(keys)), np.int64)
        values = groups if measurement.column is None else rows.values[measurement.column]
        for start in range(0, groups.size, _BLOCK):
            where, what = groups[start : start + _BLOCK], values[start : start + _BLOCK]
            if not (counted := (where >= 0) & (what == what)).all():
                where, what = where[counted], what[counted]
            measurement.add(sums, where, what)
        stacked.append(sums)
    return np.concatenate(stacked)


Totals = Callable[[Callable[[Rows], Any]], Any]


def totals_of(table: Any, selection: Selection) -> Totals:
    """A function that applies another to the rows of each partition, and adds up the results."""
    if is_partitioned(table):
        from privnb.dp._partitioned import partitioned_totals

        return partitioned_totals(table, selection)
    rows = read_rows(table, selection)
    return lambda function: function(rows)

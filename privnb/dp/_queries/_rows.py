"""The only code that reads values: it bounds each person and adds up integers.

Every function of ``GroupedRows`` gives totals that add up over partitions, so a table in memory
is a table of one partition.
"""

import functools
import os
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._bounds import MAGNITUDES, Bounds, sum_grid
from privnb.dp._core._calibration import Allowance, IntegerNoise
from privnb.dp._core._contributions import RandomBytes, bound_contributions, bound_totals
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._core._tokens import Key, floats_of, tokenize

_BLOCK = 2**15  # rows at a time, so that the working arrays stay in the processor's cache
_NO_LIMIT = 2**31


@dataclass(frozen=True)
class Selection:
    """Which rows count, and in which group. Everything here is public.

    ``keys`` are loosened tokens, or ``None`` if the groups come from the data. With ``edges``,
    the one ``by`` column holds numbers, and a row's group is the position of its bin.
    """

    by: tuple[Hashable, ...] = ()
    keys: tuple[Key, ...] | None = ((),)
    columns: tuple[Hashable, ...] = ()
    unit: PrivacyUnit = field(default_factory=PrivacyUnit)
    edges: tuple[float, ...] | None = None


@dataclass(frozen=True, repr=False)
class GroupedRows:
    """A partition: each row's position in ``keys``, and its values."""

    keys: Sequence[Key]
    groups: np.ndarray
    values: Mapping[Hashable, np.ndarray]
    owners: Any = None  # a code for each row's person; None if each row is a person
    blank: Any = None  # which rows have a blank id
    blanks_apart: bool = False

    def take(self, kept: np.ndarray) -> "GroupedRows":
        values = {column: each[kept] for column, each in self.values.items()}
        if self.owners is None:
            return GroupedRows(self.keys, self.groups[kept], values)
        owners, blank = self.owners[kept], self.blank[kept]
        return GroupedRows(self.keys, self.groups[kept], values, owners, blank, self.blanks_apart)

    def summable(self, column: Hashable, bounds: Bounds | None) -> np.ndarray:
        """A column clipped to ``bounds`` or else made finite, with 0 for a missing value."""
        ends = bounds or (-MAGNITUDES[-1], MAGNITUDES[-1])
        return np.nan_to_num(np.clip(self.values[column], *ends))


@dataclass(frozen=True)
class KeepRows:
    """A view with some of each person's rows, chosen at random. None is no limit."""

    max_rows: int | None = 1
    max_groups: int | None = 1
    max_total: int | None = None  # in all groups together
    named_only: bool = False

    @property
    def most_rows(self) -> int:
        return min(filter(None, (self.max_rows, self.max_total)), default=_NO_LIMIT)

    @property
    def most_groups(self) -> int:
        return min(filter(None, (self.max_groups, self.max_total)), default=_NO_LIMIT)

    def limit(self, allowance: Allowance) -> Allowance:
        """Return the allowance for people who keep what this view leaves them."""
        limits = self.most_rows, self.most_groups, self.max_total
        return Allowance(allowance.share, allowance.gaussian, *limits)

    def __call__(self, rows: GroupedRows, random_bytes: RandomBytes) -> GroupedRows:
        if rows.owners is None:
            return rows
        if self.named_only and rows.blank.any():
            rows = rows.take(np.flatnonzero(~rows.blank))
        if self.max_rows or (self.max_groups and len(rows.keys) > 1):
            kept = bound_contributions(
                rows.owners,
                rows.groups,
                max_rows=self.max_rows or _NO_LIMIT,
                max_groups=self.max_groups or _NO_LIMIT,
                random_bytes=random_bytes,
            )
            rows = rows.take(kept)
        if self.max_total:
            kept = bound_contributions(
                rows.owners, max_rows=self.max_total, random_bytes=random_bytes
            )
            rows = rows.take(kept)
        return rows


@dataclass(frozen=True)
class ScaleTotals:
    """A view with one row for each person and group, which holds their sums there.

    ``columns`` has each column's name, any bounds on its values, and the limit on a person's total.
    """

    columns: tuple[tuple[Hashable, Bounds | None, float], ...]

    @property
    def by_column(self) -> dict[Hashable, float]:
        return {column: limit for column, _, limit in self.columns}

    @np.errstate(all="ignore")
    def __call__(self, rows: GroupedRows, _: RandomBytes) -> GroupedRows:
        grids = [sum_grid((0, limit)) for _, _, limit in self.columns]
        in_steps = [
            rows.summable(column, bounds) / step
            for (column, bounds, _), (step, _) in zip(self.columns, grids, strict=True)
        ]
        groups, sums = bound_totals(rows.owners, rows.groups, in_steps, [most for _, most in grids])
        values = (each * step for each, (step, _) in zip(sums, grids, strict=True))
        return GroupedRows(rows.keys, groups, dict(zip(self.by_column, values, strict=True)))


View = KeepRows | ScaleTotals

# Applies a function to a view of each partition, and adds up the results. A view must be the same
# each time that it is asked for.
Aggregator = Callable[[Callable[[GroupedRows], Any], View], Any]


@dataclass(frozen=True)
class Measurement:
    """``width`` integer sums for each group, and the noise that hides one person in them.

    ``add(sums, groups, values)`` adds a block of rows, none of them NaN, to sums of shape
    (width, groups). A measurement of no ``column`` is given the groups in place of values.
    """

    add: Callable[[np.ndarray, np.ndarray, np.ndarray], None]
    width: int
    noise: IntegerNoise
    column: Hashable | None = None


def _group_rows(frame: pd.DataFrame, selection: Selection) -> tuple[np.ndarray, list[Key]]:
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


def _bin_rows(column: pd.Series, edges: Sequence[float]) -> np.ndarray:
    values = floats_of(column)
    return np.where(np.isnan(values), -1, np.searchsorted(edges[1:-1], values, side="right"))


def _regroup_rows(groups: np.ndarray, keys: Sequence[Key], wanted: Sequence[Key]) -> np.ndarray:
    """Each row's position in ``wanted``, or -1."""
    positions = {key: position for position, key in enumerate(wanted)}
    return np.array([positions.get(key, -1) for key in keys], np.intp)[groups]


@np.errstate(all="ignore")
def read_rows(frame: pd.DataFrame, ids: pd.Series | None, selection: Selection) -> GroupedRows:
    """The rows inside the public keys. All of a person's rows must be here."""
    keys: Sequence[Key]
    if selection.edges and selection.keys:
        groups, keys = _bin_rows(frame[selection.by[0]], selection.edges), selection.keys
    else:
        groups, keys = _group_rows(frame, selection)
        if selection.by and selection.keys:
            groups, keys = _regroup_rows(groups, keys, selection.keys), selection.keys
    values = {column: floats_of(frame[column]) for column in selection.columns}
    owners, blank = (None, None) if ids is None else selection.unit.owners(ids)
    rows = GroupedRows(keys, groups, values, owners, blank, blanks_apart=selection.unit.guessed)
    return rows.take(np.flatnonzero(groups >= 0)) if groups.min(initial=0) < 0 else rows


def count_people(rows: GroupedRows) -> Counter[Key]:
    """People by group, if each has one row there. A group that bounding emptied is absent."""
    people = np.bincount(rows.groups)
    return Counter({rows.keys[at]: size for at, size in enumerate(people.tolist()) if size})


@np.errstate(all="ignore")
def add_up(
    measurements: Sequence[Measurement], keys: Sequence[Key] | None, rows: GroupedRows
) -> np.ndarray:
    """The measurements' sums, stacked, for the groups ``keys`` or, with none, all rows as one."""
    if keys is None:
        groups = np.zeros_like(rows.groups)
    else:
        groups = rows.groups if keys is rows.keys else _regroup_rows(rows.groups, rows.keys, keys)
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


def aggregator_in_memory(rows: GroupedRows) -> Aggregator:
    take_view = functools.cache(lambda view: view(rows, os.urandom))
    return lambda function, view: function(take_view(view))

"""From a method's classes to typed values, which must still meet the guarantee as they are read."""

import copy
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._data._column_names import terms, words_but_numbers
from privnb.table._core._keys import CodedColumn, KeyCounts, reads_as_amount
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon._method import RecodingProblem
from privnb.table._kanon._recoding import RecodedColumn, Recoding
from privnb.table._kanon._typed._categories import as_members
from privnb.table._kanon._typed._column import ClassMembers
from privnb.table._kanon._typed._numbers import as_means

# Surveys number the answers to these, and the mean of regions 1 and 3 is not region 2.
_UNORDERED = terms(
    "race ethnic ethnicity ethnicgroup raceeth sex gender marital marstat marst region state "
    "county country district province city town municipality occupation occ job industry sector "
    "religion relig nationality citizenship language party status type category relationship "
    "relat relate site centre center clinic hospital school stratum strata psu cluster"
)
_MOSTLY = 0.9
_FEW_ANSWERS = 10
_FIRST_ANSWER = 4  # at most; the least used answers may be absent


def as_kind(holders: ValueHolders, kind: Any) -> ValueHolders:
    """The same holders, of a column that is taken to be of another kind."""
    other = copy.copy(holders)
    other.domain = replace(holders.domain, kind=kind)
    return other


def _are_shared_whole_numbers(holders: ValueHolders) -> bool:
    if holders.domain.kind != "number":
        return False
    numbers, counts = holders.domain.values.to_numpy(dtype=float), holders.counts
    is_whole = (numbers == np.rint(numbers)).all()
    return bool(is_whole and counts[holders.common].sum() >= _MOSTLY * counts.sum() > 0)


def _has_rare_gaps(holders: ValueHolders) -> bool:
    """Rare codes fall anywhere. Rare amounts lie at the ends, where -1 would be a wrong number."""
    first, last = np.flatnonzero(holders.common)[[0, -1]]
    return not holders.common[first:last].all()


def _typed(
    column: CodedColumn, keys: KeyCounts, members: ClassMembers, holders: ValueHolders, dtype: Any
) -> RecodedColumn:
    domain = column.domain
    either_or = len(domain.values) <= 2 and holders.common.any()
    if not domain.is_ranged or either_or:
        return as_members(column, members, holders, dtype)
    if _are_shared_whole_numbers(holders):
        named = not _UNORDERED.isdisjoint(words_but_numbers(domain.name)[-1:])
        if named and not reads_as_amount(domain.name):
            kind = "category" if _has_rare_gaps(holders) else domain.kind
            return as_members(column, members, as_kind(holders, kind), dtype)
        # Counts or numbered answers: a value that the class holds is right for either.
        if len(domain.values) <= _FEW_ANSWERS and domain.values[0] <= _FIRST_ANSWER:
            return as_members(column, members, holders, dtype)
    return as_means(column, members, holders, keys.mass(), dtype)


def variance_lost(keys: KeyCounts, recoding: Recoding) -> float:
    """The percentage of the standardised columns' variance by which the release differs."""
    lost, shares = [], keys.rows / keys.rows.sum()
    for (codes, domain), column in zip(keys.qi, recoding.columns, strict=True):
        numbers = domain.values.to_numpy(dtype=float)
        if numbers[0] < numbers[-1]:
            scale = np.abs(numbers).max()
            shown = numbers if column.labels is None else np.asarray(column.labels, dtype=float)
            raw, means = numbers[codes] / scale, shown[column.codes][recoding.class_of_key] / scale
            lost.append(shares @ (raw - means) ** 2 / (shares @ (raw - shares @ raw) ** 2))
    return float(100 * np.mean(lost)) if lost else 0.0


def _merge_failing(problem: RecodingProblem, recoding: Recoding) -> np.ndarray | None:
    """Classes with equal values are one, which may fail by person though each passed.

    Gives the keys' classes once each such has joined its neighbour, or None if none fails.
    """
    keys, kept = problem.keys, recoding.class_of_key >= 0
    if keys.person is None or not problem.guarantee.reads_values:
        return None
    classes, count = recoding.as_read()
    released = keys.take(np.flatnonzero(kept))
    failing = problem.guarantee.failures(released, classes[kept], count, problem.overall)[1]
    if count == 1 or not failing.any():
        return None
    failing[1] |= failing[0]
    failing[0] = False
    return np.where(kept, np.cumsum(~failing)[classes] - 1, -1)


def type_classes(
    problem: RecodingProblem, labelled: Recoding, dtypes: Mapping[Hashable, Any]
) -> Recoding:
    """Give each class of ``labelled`` one value of each column's type, in place of its label."""
    keys, classes = problem.keys, labelled.class_of_key
    while True:
        members, columns = ClassMembers.of(keys, classes), []
        example = members.kept[group_representatives(*group([members.classes]))]
        for column, holders in zip(keys.qi, problem.holders, strict=True):
            codes = column.codes[example]
            if (column.codes[members.kept] == codes[members.classes]).all():
                estimate = partial(np.bincount, codes, minlength=column.domain.size)
                columns.append(RecodedColumn(codes, None, np.zeros(len(codes)), estimate))
            else:
                dtype = dtypes[column.domain.name]
                columns.append(_typed(column, keys, members, holders, dtype))
        typed = replace(labelled, class_of_key=classes, columns=columns)
        if (merged := _merge_failing(problem, typed)) is None:
            break
        classes = merged
    if labelled.variance_lost is None:
        return typed
    return replace(typed, variance_lost=variance_lost(keys, typed))

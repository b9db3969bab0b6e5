"""A number, date or duration for each class: the mean of its members' stand-ins."""

from functools import partial
from typing import Any

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._data._sums import dot
from privnb.table._core._keys import CodedColumn
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._tree import extremes
from privnb.table._kanon._typed._column import ClassMembers, TypedColumn, typed_column
from privnb.table._kanon._typed._debts import choose_members, round_keeping_total
from privnb.table._kanon._typed._line import float_line, line_of
from privnb.table._kanon._typed._stand_ins import StandIns, nearest, stand_ins


def _without_number(
    codes: np.ndarray, members: ClassMembers, holders: ValueHolders, finite: np.ndarray, any_: bool
) -> np.ndarray:
    """By class, the code of missing or of an infinity, or -1 for a number. They are categories."""
    allowed = np.concatenate([[any_], holders.common, [not holders.few_missing]])
    states = np.where(finite[codes], 0, codes + 1)
    chosen = choose_members(members.classes, states, members.mass, allowed)
    # With nothing that may be shown, a class is blank; or has the nearest number if nobody is.
    blank = holders.domain.has_missing or not any_
    return np.where(chosen < 0, len(holders.common) if blank else -1, chosen - 1)


def _means(
    stand: StandIns, codes: np.ndarray, classes: np.ndarray, mass: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """By class, its mean, and the common value that all of its members stand at, or -1."""
    shares = mass / np.bincount(classes, mass, count)[classes]
    means = np.bincount(classes, stand.numbers[codes] * shares, count).astype(float)
    low, high = extremes(classes, count, stand.common[codes])
    shared = np.where(low == high, high, -1)
    return np.where(shared >= 0, stand.numbers[shared], means), shared


def _distances(numbers: np.ndarray, shown: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """As shares of the range that the column has without its outliers, and at most 1."""
    span = np.ptp(ordinary / 2) if len(ordinary) else 0.0
    with np.errstate(all="ignore"):
        apart = np.abs(numbers / 2 - shown / 2) / span
    same = (numbers == shown) | (np.isnan(numbers) & np.isnan(shown))
    return np.where(same, 0.0, np.fmin(apart, 1.0))


def as_means(
    column: CodedColumn,
    members: ClassMembers,
    holders: ValueHolders,
    mass: np.ndarray,
    dtype: Any,
    *,
    fractions: bool = False,
) -> TypedColumn:
    """Average a ranged column. ``mass`` is by key, and includes those that are left out.

    Whole numbers stay whole, unless ``fractions`` are wanted.
    """
    domain, codes = column.domain, column.codes[members.kept]
    line = float_line(domain.values) if fractions else line_of(domain)
    size, numbers = len(domain.values), np.append(line.numbers, np.nan)
    stand = stand_ins(line.numbers, holders, np.bincount(column.codes, mass, size + 1)[:size])
    finite = np.isfinite(numbers)
    exact = _without_number(codes, members, holders, finite, not np.isnan(stand.numbers).all())
    counted = (exact < 0)[members.classes] & (codes < size)
    of_key, classes, weights = codes[counted], members.classes[counted], members.mass[counted]
    means, shared = _means(stand, of_key, classes, weights, len(exact))
    exact = np.where(exact < 0, shared, exact)
    free = exact < 0
    if line.whole:
        ordinary = (finite[:size] & ~stand.outliers)[of_key]
        owed = dot(
            weights[ordinary], line.numbers[of_key[ordinary]] - stand.numbers[of_key[ordinary]]
        )
        class_mass = np.bincount(members.classes, members.mass)
        means[free] = round_keeping_total(means[free], class_mass[free], owed)
    shown = np.where(free, means, numbers[exact])

    of_class, count = group([exact + 1, np.unique(shown, return_inverse=True)[1]])
    example = group_representatives(of_class, count)
    values = np.full(count, None)
    written, copied = free[example], ~free[example] & (exact[example] < size)
    values[written] = line.write(shown[example][written])
    values[copied] = domain.values.take(exact[example][copied]).tolist()
    inside = line.numbers[finite[:size] & ~stand.outliers]
    penalties = members.mean_by_row(_distances(numbers[codes], shown[members.classes], inside))
    if free.any():
        posts = np.flatnonzero(finite)
        exact[free] = posts[nearest(numbers[posts], shown[free])]
    estimate = partial(np.bincount, exact, minlength=domain.size)
    emptied = finite.any() and np.isnan(stand.numbers).all()
    return typed_column(
        of_class,
        values,
        dtype,
        penalties,
        estimate,
        averaged=True,
        lost_outliers=stand.total_moved,
        placeholder="missing" if emptied else None,
    )

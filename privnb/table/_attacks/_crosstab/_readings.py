"""What the marks mean.

Intervals come from a reading that the table gives evidence for, so that they hold the truth.
Narrower readings, which it only allows, are a reader's guesses at the publisher's rule.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.table._attacks._crosstab._bounds import CellBounds, find_bounds
from privnb.table._attacks._crosstab._equations import TableEquations
from privnb.table._attacks._crosstab._parsing._entries import COUNT, Entries, Measure
from privnb.table._attacks._crosstab._parsing._marks import (
    ZERO_WORDS,
    Range,
    may_mean_zero,
    range_of,
)
from privnb.table._attacks._crosstab._propagation import (
    TOLERANCE,
    Contradiction,
    LinearSystem,
    propagate,
)

MOST_HIDDEN = 20_000
ZERO: Range = (0, 0)
_LARGEST_AMOUNT = 2.0**17  # amounts are scaled to this, as the solver's tolerances are absolute


@dataclass(frozen=True)
class Reading:
    """The range of each mark, of an inner cell that is not listed, and of any other unknown."""

    ranges: Mapping[str, Range]
    omitted: Range = ZERO
    floor: float = 0
    rounded: bool = False  # whether the amounts shown may be out by half of their last digit
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Solved:
    """One measure under one reading. Arrays have an item for each cell, in units of ``unit``."""

    reading: Reading
    system: LinearSystem
    bounds: CellBounds
    hidden: np.ndarray
    shown: np.ndarray
    unit: float


def are_counts(measure: Measure) -> bool:
    shown = measure.numbers[~np.isnan(measure.numbers)]
    return bool(((shown >= 0) & (shown == shown.round())).all())


def _rounding_error(amounts: np.ndarray) -> np.ndarray:
    shown = amounts[~np.isnan(amounts)]
    digits = next((n for n in range(7) if np.allclose(shown, shown.round(n), 1e-13, 0)), 7)
    return np.maximum(0.5 * 10.0**-digits, 2e-7 * abs(amounts)) * (amounts != 0)  # or float32's


def _as_system(
    equations: TableEquations, measure: Measure, reading: Reading, *, whole: bool
) -> tuple[LinearSystem, np.ndarray, float]:
    """The system, which of its unknowns are hidden cells, and its unit."""
    count = len(equations.codes)
    error = _rounding_error(measure.numbers) if reading.rounded else 0
    least, most = measure.numbers - error, measure.numbers + error
    for mark, (low, high) in reading.ranges.items():
        least[measure.marks == mark], most[measure.marks == mark] = low, high
    hidden = np.zeros(count, bool)
    hidden[equations.cell_of[measure.hidden & (least < most)]] = True
    lows, highs = np.full(count, -np.inf), np.full(count, np.inf)
    np.fmax.at(lows, equations.cell_of, least)
    np.fmin.at(highs, equations.cell_of, most)
    lows[np.isinf(lows)] = reading.floor
    lows[equations.omitted], highs[equations.omitted] = reading.omitted
    hidden |= equations.omitted & (reading.omitted != ZERO)
    if hidden.sum() > MOST_HIDDEN:
        raise InputError(
            f"The table has {hidden.sum():,} hidden cells, and the attack takes {MOST_HIDDEN:,}. "
            "Attack one part at a time, such as one year."
        )
    largest = np.nanmax(abs(measure.numbers), initial=0)
    unit = 1 if whole or not largest else 2.0 ** math.ceil(math.log2(largest)) / _LARGEST_AMOUNT
    lows, highs = lows / unit, highs / unit
    if (clash := lows > highs + TOLERANCE).any():
        raise _Disagreement(int(clash.argmax()))
    rows = np.arange(len(equations.total_of))
    system = LinearSystem(
        equations.matrix, np.zeros(len(rows)), lows, highs, whole, rows, np.arange(count)
    )
    return system, hidden, unit


def solve(
    equations: TableEquations,
    measure: Measure,
    reading: Reading,
    *,
    whole: bool,
    widths: bool = True,
) -> Solved:
    system, hidden, unit = _as_system(equations, measure, reading, whole=whole)
    shown = ~system.is_open
    shown[equations.cell_of[~np.isnan(measure.numbers)]] = True
    return Solved(reading, system, find_bounds(system, hidden, widths=widths), hidden, shown, unit)


class _Disagreement(Contradiction):
    """Two tables print the same cell differently."""

    def __init__(self, cell: int) -> None:
        self.cell = cell


def _marks_of(measure: Measure) -> list[str]:
    return list(pd.unique(measure.marks[measure.hidden]))


def _zero_marks(
    equations: TableEquations, measure: Measure, stated: Mapping[str, Range], *, whole: bool
) -> list[str]:
    """The dashes, dots and blanks that the totals show to be 0 somewhere."""
    marks = _marks_of(measure)
    unsure = [mark for mark in marks if may_mean_zero(mark) and mark not in stated]
    if not unsure:
        return []
    ranges = {mark: stated.get(mark) or (0, np.inf) for mark in marks}
    system = _as_system(equations, measure, Reading(ranges, rounded=not whole), whole=whole)[0]
    with suppress(Contradiction):
        is_zero = (propagate(system).high < TOLERANCE)[equations.cell_of]
        if len(marks) == 1 and not is_zero[measure.hidden].all():
            return []
        return [m for m in unsure if m in ZERO_WORDS or is_zero[measure.marks == m].any()][:3]
    return []


def _readings(
    measure: Measure,
    stated: Mapping[str, Range],
    zero_marks: list[str],
    *,
    whole: bool,
    may_omit: bool,
    hides_zeros: bool | None,
) -> Iterator[Reading]:
    marks = _marks_of(measure)
    sizes = range(len(zero_marks), -1, -1)
    choices = [choice for n in sizes for choice in itertools.combinations(zero_marks, n)]
    floors = [1, 0] if whole else [-np.inf] if (measure.numbers < 0).any() else [0, -np.inf]
    omissions = [False, True] if may_omit else [False]
    roundings = [False] if whole else [False, True]
    for omits, zeros, floor, rounded in itertools.product(omissions, choices, floors, roundings):
        least = min(floor, 0) if hides_zeros else floor
        ranges: dict[str, Range] = {}
        for mark in marks:
            if printed := range_of(mark):
                low, high = printed if whole else (printed[0] and printed[0] - 1, printed[1] + 1)
                ranges[mark] = low if mark.startswith("0") else max(low, least), high
            elif mark in zeros:
                ranges[mark] = ZERO
            else:
                may_be_nil = may_mean_zero(mark) and len(marks) > 1
                ranges[mark] = min(least, 0) if may_be_nil else least, np.inf
        notices = []
        if zeros:
            notices.append(
                "Dashes, dots or blanks were read as 0, as the totals show that some are. If they "
                'also hide counts, say so, as in `marks={"-": (0, None)}`.'
            )
        if floor != floors[0]:
            notices.append(
                f"The totals show that some hidden cells are {'0' if whole else 'negative'}, so "
                "any may be."
            )
        if omits:
            notices.append(
                "The totals count more than is listed, so the combinations that the table leaves "
                "out were read as hidden cells."
            )
        if rounded:
            notices.append("The amounts add up only if they are rounded, so they were read so.")
        lowest = min(floor, 0)
        ranges |= {mark: stated[mark] for mark in marks if mark in stated}
        omitted = (lowest, np.inf) if omits else ZERO
        yield Reading(ranges, omitted, lowest, rounded, tuple(notices))


def _is_nested(entries: Entries) -> bool:
    """Whether one dimension lies within another, as districts do, so that gaps are not cells."""
    for outer, inner in itertools.permutations(entries.codes.T, 2):
        pairs = np.unique(np.column_stack([outer, inner])[(outer >= 0) & (inner >= 0)], axis=0)
        if 1 < len(set(pairs[:, 0])) < len(pairs) == len(set(pairs[:, 1])):
            return True
    return False


def solve_as_printed(
    entries: Entries,
    equations: TableEquations,
    name: str,
    stated: Mapping[str, Range],
    *,
    hides_zeros: bool | None,
) -> Solved:
    """Solve under the first reading that the totals allow, or say where they do not add up."""
    measure = entries.measures[name]
    whole = name == COUNT and are_counts(measure)
    may_omit = 0 < equations.omitted.sum() <= MOST_HIDDEN and not _is_nested(entries)
    failure, tried = Contradiction(np.empty(0, int)), []
    zeros = _zero_marks(equations, measure, stated, whole=whole)
    for reading in _readings(
        measure, stated, zeros, whole=whole, may_omit=may_omit, hides_zeros=hides_zeros
    ):
        if (same := replace(reading, notices=())) in tried:
            continue
        tried.append(same)
        try:
            solved = solve(equations, measure, reading, whole=whole)
        except Contradiction as contradiction:
            failure = contradiction
            continue
        is_unsaid = whole and not stated and not hides_zeros
        if is_unsaid and solved.hidden.sum() > 1 and not solved.bounds.high[solved.hidden].any():
            raise InputError(
                "Each total is the sum of the cells shown. Either the totals leave out the hidden "
                "cells, and so say nothing of them, or every hidden cell is 0. If they are 0, say "
                'so, as in `marks={"*": 0}`.'
            )
        return solved
    raise InputError(_explain(failure, entries, equations, name))


def _explain(failure: Contradiction, entries: Entries, equations: TableEquations, name: str) -> str:
    several = " Tables attacked together must count the same people, in the same categories."
    if isinstance(failure, _Disagreement):
        first, *others = np.flatnonzero(equations.cell_of == failure.cell).tolist()
        places = " and ".join(entries.where(entry) for entry in [first, *others[-1:]])
        return f"The same cell has different values at {places}.{several}"
    totals = equations.total_of[failure.equations]
    printed = np.flatnonzero(np.isin(equations.cell_of, totals))
    places = "; ".join(entries.where(entry) for entry in printed[:3])
    places += f"; and {len(printed) - 3:,} more" if len(printed) > 3 else ""
    parts = equations.matrix[failure.equations[:1]].indices
    varies = np.ptp(equations.codes[parts], axis=0) > 0
    over = list_names(itertools.compress(entries.categories, varies))
    if not len(printed):
        fault = f"the tables imply different totals over {over}"
    elif failure.together:
        fault = f"no values of the hidden cells fit all of the totals at {places}"
    else:
        fault = f"{count_of(len(printed), 'total')} cannot be the sum of the cells, at {places}"
        fault += f" (counted from 1; one is over {over})"
    return (
        f"The table's {'numbers' if name == COUNT else 'sums'} do not add up: {fault}. Look for a "
        "mistyped number, a missing category, or a subtotal among the categories. Rounded or noisy "
        "counts, percentages, and people who count in several cells cannot be attacked this way."
        + (several if len(entries.tables) > 1 else "")
    )

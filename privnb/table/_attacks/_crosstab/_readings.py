"""What the marks mean: the readings to try in turn, of which the totals allow the first."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.table._attacks._crosstab._bounds import CellBounds, find_bounds
from privnb.table._attacks._crosstab._equations import TableEquations
from privnb.table._attacks._crosstab._parsing._entries import COUNT, Entries, Measure
from privnb.table._attacks._crosstab._parsing._marks import BLANK, Range, may_mean_zero, range_of
from privnb.table._attacks._crosstab._propagation import TOLERANCE, Contradiction, LinearSystem

MOST_HIDDEN = 20_000
_ZERO: Range = (0, 0)
_LARGEST_AMOUNT = 2.0**17  # amounts are scaled to this, as the solver's tolerances are absolute


@dataclass(frozen=True)
class Reading:
    """The range of each mark, of an inner cell that is not listed, and of any other unknown."""

    ranges: Mapping[str, Range]
    omitted: Range = _ZERO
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


def solve(
    equations: TableEquations,
    measure: Measure,
    reading: Reading,
    *,
    whole: bool,
    widths: bool = True,
) -> Solved:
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
    hidden |= equations.omitted & (reading.omitted != _ZERO)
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
    shown = ~system.is_open
    shown[equations.cell_of[~np.isnan(measure.numbers)]] = True
    return Solved(reading, system, find_bounds(system, hidden, widths=widths), hidden, shown, unit)


class _Disagreement(Contradiction):
    """Two tables print the same cell differently."""

    def __init__(self, cell: int) -> None:
        self.cell = cell


def _marks_of(measure: Measure) -> list[str]:
    return list(pd.unique(measure.marks[measure.hidden]))


def _zero_choices(marks: list[str], stated: Mapping[str, Range]) -> list[tuple[str, ...]]:
    """Sets of marks to read as 0, largest first. Reading one so can only narrow the others."""
    unsure = [mark for mark in marks if may_mean_zero(mark) and mark not in stated][:3]
    if marks == [BLANK]:
        unsure = []
    return [c for n in range(len(unsure), -1, -1) for c in itertools.combinations(unsure, n)]


def _readings(
    measure: Measure, stated: Mapping[str, Range], *, whole: bool, may_omit: bool
) -> Iterator[Reading]:
    marks = _marks_of(measure)
    choices = _zero_choices(marks, stated)
    floors = [1, 0] if whole else [-np.inf] if (measure.numbers < 0).any() else [0, -np.inf]
    omissions = [False, True] if may_omit else [False]
    roundings = [False] if whole else [False, True]
    for omits, zeros, floor, rounded in itertools.product(omissions, choices, floors, roundings):
        shows_zero = bool(zeros) or (measure.numbers == 0).any()
        ranges: dict[str, Range] = {}
        for mark in marks:
            if printed := range_of(mark):
                low, high = printed if whole else (printed[0] and printed[0] - 1, printed[1] + 1)
                ranges[mark] = max(low, floor if shows_zero else 0), high
            else:
                ranges[mark] = _ZERO if mark in zeros else (floor, np.inf)
        notices = []
        if zeros:
            notices.append(
                "Dashes, dots or blanks were read as 0, which the totals allow. If they hide "
                'counts, say so, as in `marks={"-": (1, None)}`.'
            )
        if len(zeros) < len(choices[0]):
            notices.append("Dashes, dots or blanks were read as hidden: as 0 they do not add up.")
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
        omitted = (lowest, np.inf) if omits else _ZERO
        yield Reading(ranges, omitted, lowest, rounded, tuple(notices))


def _is_nested(entries: Entries) -> bool:
    """Whether one dimension lies within another, as districts do, so that gaps are not cells."""
    for outer, inner in itertools.permutations(entries.codes.T, 2):
        pairs = np.unique(np.column_stack([outer, inner])[(outer >= 0) & (inner >= 0)], axis=0)
        if 1 < len(set(pairs[:, 0])) < len(pairs) == len(set(pairs[:, 1])):
            return True
    return False


def solve_as_printed(
    entries: Entries, equations: TableEquations, name: str, stated: Mapping[str, Range]
) -> Solved:
    """Solve under the first reading that the totals allow, or say where they do not add up."""
    measure = entries.measures[name]
    whole = name == COUNT and are_counts(measure)
    may_omit = 0 < equations.omitted.sum() <= MOST_HIDDEN and not _is_nested(entries)
    failure, tried = Contradiction(np.empty(0, int)), []
    for reading in _readings(measure, stated, whole=whole, may_omit=may_omit):
        if (same := replace(reading, notices=())) in tried:
            continue
        tried.append(same)
        try:
            solved = solve(equations, measure, reading, whole=whole)
        except Contradiction as contradiction:
            failure = contradiction
            continue
        only_blanks = list(reading.ranges) == [BLANK] and BLANK not in stated
        if whole and only_blanks and not solved.bounds.high[solved.hidden].any():
            empty = Reading({BLANK: _ZERO}, notices=("The totals show that every blank is 0.",))
            return solve(equations, measure, empty, whole=whole)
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


def informed_readings(
    measure: Measure, printed: Reading, stated: Mapping[str, Range], threshold: int | None
) -> Iterator[tuple[Reading, str]]:
    """What a reader who knows the publisher's rule may assume too, with that rule in words."""
    free = {m: r for m, r in printed.ranges.items() if m not in stated and r != _ZERO}
    ranged = {mark: bounds for mark in free if (bounds := range_of(mark))}
    plain_marks = [mark for mark in free if mark not in ranged]
    small = [high for _, high in ranged.values() if high < np.inf]
    rules: list[tuple[dict[str, Range], str]] = [({}, "")]
    if small and plain_marks:
        limit = min(small) + 1
        larger = dict.fromkeys(plain_marks, (limit, np.inf))
        rules.append((larger, f"cells hidden without a range are {limit} or more"))
    elif plain_marks:
        smallest = np.min(measure.numbers[measure.numbers > 0], initial=np.inf)
        usual = [limit for limit in (3, 5, 6, 10, 11) if limit <= smallest]
        for limit in [threshold] if threshold else usual:
            # With several marks, one may be for small cells and the rest for their cover.
            for marks in [plain_marks, *([m] for m in plain_marks if 1 < len(plain_marks) < 4)]:
                which = "hidden cells" if marks is plain_marks else "cells with one of the marks"
                smaller = {mark: (free[mark][0], limit - 1.0) for mark in marks}
                rules.append((smaller, f"all {which} are under {limit}"))
    for changes, rule in rules:
        ranges = {**free, **changes}
        nonzero = {mark: (max(low, 1), high) for mark, (low, high) in ranges.items()}
        if nonzero != ranges:
            words = " and ".join(filter(None, ["no hidden cell is 0", rule]))
            yield replace(printed, ranges={**printed.ranges, **nonzero}), words
        if changes:
            yield replace(printed, ranges={**printed.ranges, **ranges}), rule

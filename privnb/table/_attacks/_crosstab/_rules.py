"""What a reader gets who knows the publisher's rule, where the table allows it but is silent."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from privnb.table._attacks._crosstab._equations import TableEquations
from privnb.table._attacks._crosstab._parsing._entries import Measure
from privnb.table._attacks._crosstab._parsing._marks import Range, may_mean_zero, range_of
from privnb.table._attacks._crosstab._propagation import Contradiction
from privnb.table._attacks._crosstab._readings import ZERO, Reading, Solved, solve

_USUAL_THRESHOLDS = (3, 4, 5, 6, 8, 10, 11, 16, 20)


def informed_readings(
    measure: Measure,
    printed: Reading,
    stated: Mapping[str, Range],
    threshold: int | None,
    *,
    covered: bool,
) -> Iterator[tuple[Reading, str]]:
    """What a reader who knows the publisher's rule may assume too, with that rule in words.

    ``covered`` is for a table which says that it hides large cells too.
    """
    free = {m: r for m, r in printed.ranges.items() if m not in stated and r != ZERO}
    ranged = {mark: bounds for mark in free if (bounds := range_of(mark))}
    plain_marks = [mark for mark in free if mark not in ranged]
    nils = dict.fromkeys(filter(may_mean_zero, plain_marks), ZERO)
    if 0 < len(nils) < len(free):
        as_zero, words = (
            replace(printed, ranges={**printed.ranges, **nils}),
            "dashes or blanks are 0",
        )
        yield as_zero, words
        for reading, rule in informed_readings(
            measure, as_zero, stated, threshold, covered=covered
        ):
            yield reading, f"{words} and {rule}"
    small = [high for _, high in ranged.values() if high < np.inf]
    rules: list[tuple[dict[str, Range], str]] = [({}, "")]
    if small and plain_marks:
        limit = min(small) + 1
        larger = dict.fromkeys(plain_marks, (limit, np.inf))
        rules.append((larger, f"cells hidden without a range are {limit} or more"))
    elif len(plain_marks) > covered:
        smallest = np.min(measure.numbers[measure.numbers > 0], initial=np.inf)
        usual = [limit for limit in _USUAL_THRESHOLDS if limit <= smallest]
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


def recovered_by_rule(
    equations: TableEquations,
    counts: Measure,
    printed: Solved,
    rules: Iterator[tuple[Reading, str]],
) -> tuple[np.ndarray, str]:
    """The first rule that gives more cells away, after those cells' values; the rest are NaN."""
    still_hidden = printed.hidden & ~printed.bounds.pinned
    for reading, rule in rules if still_hidden.any() else ():
        with suppress(Contradiction):
            informed = solve(equations, counts, reading, whole=True, widths=False)
            if (more := still_hidden & informed.hidden & informed.bounds.pinned).any():
                return np.where(more, informed.bounds.low, np.nan), rule
    return np.full(len(still_hidden), np.nan), ""

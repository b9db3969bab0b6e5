"""The attack on a published table: what its totals say of its hidden cells."""

import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._provenance import about
from privnb.errors import InputError
from privnb.table._attacks._crosstab._deductions import (
    BOUNDS,
    CHAIN,
    ELSEWHERE,
    SUBTRACTION,
    fixed_by_totals,
    lone_member_gains,
)
from privnb.table._attacks._crosstab._equations import (
    TableEquations,
    table_equations,
    with_overlaps,
    without_overlaps,
)
from privnb.table._attacks._crosstab._parsing._entries import (
    SUM,
    Entries,
    join_tables,
)
from privnb.table._attacks._crosstab._parsing._marks import (
    Range,
    is_garbled,
    plain,
    range_of,
)
from privnb.table._attacks._crosstab._parsing._notes import read_footnotes
from privnb.table._attacks._crosstab._parsing._sources import (
    is_release,
    read_tables,
)
from privnb.table._attacks._crosstab._readings import (
    Solved,
    solve_as_printed,
)
from privnb.table._attacks._crosstab._report import CrosstabAttack
from privnb.table._attacks._crosstab._rules import informed_readings, recovered_by_rule

_USUAL_THRESHOLD = 5


@about("published")
def crosstab_attack(
    published: Any,
    by: Any = None,
    *,
    threshold: int | None = None,
    marks: Mapping[str, Any] | None = None,
) -> CrosstabAttack:
    """Work out what a table's totals say about its hidden cells.

    Each hidden cell gets the least and the most that it can be in any table of whole numbers
    that fits everything published. Where the two are equal, hiding it was no use.

    Parameters
    ----------
    published : a long or wide DataFrame, the path of a CSV file or workbook, or a `Crosstab`; or
        a list of tables of the same people. A hidden cell is blank or has a mark, such as ``*``
        or ``<5``. It is taken to be at least 1, unless the totals or a footnote say otherwise.
    by : what the table is broken down by: its columns of labels, then what runs across the top.
        For a list of tables, one such list for each. Found if left out.
    threshold : the publisher's rule was to hide counts under this. Found if left out.
    marks : what marks mean, as in ``{"-": 0, "*": (1, 4), "x": (0, None)}``. A blank is ``""``.

    Returns
    -------
    CrosstabAttack : how many cells are ``recovered``, and each hidden cell's ``intervals``.

    Examples
    --------
    >>> cases = pd.DataFrame({"town": ["A", "B", "C", "Total"], "count": [12, "<5", 30, 45]})
    >>> crosstab_attack(cases, "town").intervals[["town", "low", "high", "how"]]
      town  low  high          how
    0    B  3.0   3.0  subtraction
    """
    stated = _check_marks(marks)
    if threshold is not None:
        threshold = check_count(threshold, "threshold", least=2)
    ours = is_release(published)
    entries = join_tables(read_tables(published, by))
    _check_marks_found(entries, stated)
    first = next(iter(entries.measures.values()))
    sizes = [max(len(categories), 1) for categories in entries.categories.values()]
    equations = for_sums = table_equations(entries.codes, sizes, first.numbers == 0)
    notes = read_footnotes(note for table in entries.tables for note in reversed(table.notes))
    if overlap := not published.adds_up if ours else notes.people_overlap:
        equations = with_overlaps(equations, np.ones(len(equations.total_of), bool))
        for_sums = without_overlaps(equations, for_sums)
    hides_zeros = False if ours else notes.hides_zeros
    solved = [
        solve_as_printed(
            entries,
            for_sums if name == SUM else equations,
            name,
            stated if measure is first else {},
            hides_zeros=hides_zeros,
        )
        for name, measure in entries.measures.items()
    ]
    main = solved[0]
    threshold = threshold or getattr(published, "threshold", None) if ours else threshold
    threshold = threshold or _printed_threshold(main) or notes.threshold
    intervals, cells = _intervals(entries, equations, solved)
    how = _how(solved)[cells]
    counted = main.system.whole
    gains = lone_member_gains(main.system, main.bounds, main.hidden & counted)[cells]
    rules = informed_readings(
        first, main.reading, stated, threshold, covered=ours or notes.hides_large_cells
    )
    by_rule, rule = recovered_by_rule(equations, first, main, rules if counted else iter(()))
    smallest = np.min(first.numbers[first.numbers > 0], initial=_USUAL_THRESHOLD)
    threshold = threshold or (int(smallest) if smallest > 2 else _USUAL_THRESHOLD)
    small = main.hidden & (main.bounds.proved[1] < threshold) & counted
    gaps = _gaps(entries, equations, solved)
    if notes.may_not_add_up and not ours:
        gaps.append(
            "A note says that the cells may not add up to the totals. The attack took them to, so "
            "its intervals may be wrong."
        )
    guesses = [notice for each in solved for notice in each.reading.notices]
    if overlap:
        guesses.append(
            "People may be in several cells, so a total was only taken to lie between its largest "
            "cell and the sum of its cells."
        )
    if not ours:
        guesses += [guess for table in entries.tables for guess in table.guesses]
    if hides_zeros is None and counted:
        guesses += _assumptions(main, stated)
    extra = pd.DataFrame({"how": how, "by_rule": by_rule[cells], "lone_member": gains})
    return CrosstabAttack(
        intervals=pd.concat([intervals, extra.drop(columns=intervals, errors="ignore")], axis=1),
        by=tuple(entries.categories),
        cells=len(np.union1d(equations.cell_of, cells)),
        hidden=len(cells),
        recovered=int((how != "").sum()),
        how={way: int((how == way).sum()) for way in (ELSEWHERE, SUBTRACTION, CHAIN, BOUNDS)},
        narrowed=int((small[cells] & (how == "") & np.isnan(by_rule[cells])).sum()),
        threshold=threshold,
        recovered_by_rule=int(np.isfinite(by_rule).sum()),
        rule=rule,
        lone_members=int((gains > 0).sum()),
        exact=not gaps,
        notices=tuple(dict.fromkeys([*gaps, *guesses])),
    )


def _check_marks(marks: Any) -> dict[str, Range]:
    wrong = InputError(
        'marks takes a number or a (least, most) pair for each mark: {"-": 0, "*": (1, 4)}. '
        "Use None for no upper limit."
    )
    if not isinstance(marks, Mapping | None):
        raise wrong
    stated = {}
    for mark, meaning in (marks or {}).items():
        pair = meaning if isinstance(meaning, tuple | list) else (meaning, meaning)
        if len(pair) != 2:
            raise wrong
        low, high = pair[0], np.inf if pair[1] is None else pair[1]
        if not all(isinstance(end, numbers.Real) for end in (low, high)) or not low <= high:
            raise wrong
        stated[plain(mark)] = float(low), float(high)
    return stated


def _check_marks_found(entries: Entries, stated: Mapping[str, Range]) -> None:
    """A number taken for a mark would leave the reader less than they have."""
    for measure in entries.measures.values():
        for mark in pd.unique(measure.marks[measure.hidden]):
            if is_garbled(mark) and mark not in stated:
                raise InputError(
                    f"The cell at {entries.where(int((measure.marks == mark).argmax()))} has "
                    "digits, but is neither a number nor a range such as <5. Mend it, or say what "
                    "it means with `marks=`."
                )


def _printed_threshold(counts: Solved) -> int | None:
    ranges = filter(None, map(range_of, counts.reading.ranges))
    return min((int(high) + 1 for _, high in ranges if high < np.inf), default=None)


def _intervals(
    entries: Entries, equations: TableEquations, solved: list[Solved]
) -> tuple[pd.DataFrame, np.ndarray]:
    """List the hidden cells in the order in which they are printed."""
    hidden = np.any([each.hidden for each in solved], axis=0)
    cells = pd.unique(np.concatenate([equations.cell_of, np.flatnonzero(hidden)]))
    cells = cells[hidden[cells]]
    bounds = {}
    for prefix, each in zip(("", f"{SUM}_"), solved, strict=False):
        low, high = each.bounds.proved[0, cells], each.bounds.proved[1, cells]
        bounds[f"{prefix}low"] = low * each.unit
        bounds[f"{prefix}high"] = np.where(each.bounds.pinned[cells], low, high) * each.unit
    if taken := [name for name in bounds if name in entries.categories]:
        raise InputError(f"The result needs the name {list_names(taken)}. Rename that column.")
    return entries.labels(equations.codes[cells]).assign(**bounds), cells


def _how(solved: list[Solved]) -> np.ndarray:
    how = np.full(len(solved[0].hidden), "", object)
    for each in reversed(solved):
        if (each.hidden & each.bounds.pinned).any() or each.reading.rounded:
            ways = fixed_by_totals(each.system, each.shown)
            ways[(ways == "") & each.bounds.pinned] = BOUNDS
            ways[each.shown] = ELSEWHERE
            how = np.where(each.hidden & (ways != ""), ways, how)
    return how


def _untotalled(entries: Entries) -> list[Hashable]:
    """The dimensions that may have totals under other names, such as regions among districts."""
    return [
        name
        for name, codes in zip(entries.categories, entries.codes.T, strict=True)
        if codes.min() >= 0 and codes.max() >= 2
    ]


def _gaps(entries: Entries, equations: TableEquations, solved: list[Solved]) -> list[str]:
    """Why the attack may have missed something."""
    gaps = [notice for table in entries.tables for notice in table.gaps]
    if not len(equations.total_of):
        gaps.append('No totals were found. If the table has some, label them "Total".')
    elif untotalled := _untotalled(entries):
        gaps.append(
            f"No totals over {list_names(untotalled)} were found. If some of the categories are "
            'totals of others, label them "Total". If totals are published elsewhere, attack both '
            "tables together."
        )
    printed = np.isin(equations.total_of, equations.cell_of)
    in_a_total = abs(equations.matrix).T @ printed > 0
    if printed.any() and (loose := int((solved[0].hidden & ~in_a_total).sum())):
        gaps.append(
            f"No total was found for {count_of(loose, 'hidden cell')}. If the table has several "
            "breakdowns of the same people, pass each as a table of its own, in a list."
        )
    if not equations.complete:
        gaps.append(
            "The tables were linked by their shared totals only, since the joint table beneath "
            "them is too large. A reader who works through it may get narrower intervals."
        )
    if any(each.bounds.fractional for each in solved):
        gaps.append(
            "No table of whole numbers was found in time, so cells could be fractions. The true "
            "intervals may be narrower."
        )
    if unsettled := int(np.any([each.bounds.unsettled for each in solved], axis=0).sum()):
        gaps.append(
            f"The search for whole numbers ran out of time for {count_of(unsettled, 'cell')}, "
            "whose intervals may be too wide."
        )
    return gaps


def _assumptions(main: Solved, stated: Mapping[str, Range]) -> list[str]:
    marks = [m for m, (low, _) in main.reading.ranges.items() if low == 1 and m not in stated]
    if not marks:
        return []
    # Only the range is taken from the table: a mark may be any text.
    printed = range_of(marks[0])
    most = int(printed[1]) + 1 if printed and printed[1] < np.inf else None
    example = f'{{"<{most}": (0, {most - 1})}}' if most else '{"*": (0, None)}'
    return [
        "Hidden cells were taken to be at least 1. If zeros are hidden too, the intervals may be "
        f"too narrow: say so, as in `marks={example}`."
    ]

"""Which cells are primary, what a reader knows, and what must stay in doubt for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from privnb.table._crosstab._counting import Tally
from privnb.table._crosstab._labels import Side
from privnb.table._crosstab._layout import Layout
from privnb.table._crosstab._search._measure import NO_ONE, Measure

P_PERCENT = 10
_MOST_EMPTY_JOINT_CELLS = 3_000
_ALL_SMALL = 4  # totals up to this many thresholds are alike
_LONGEST_TIE_BREAK = 0.004  # of a cell's cost of 1


def _rounded(amounts: Any) -> np.ndarray:
    """Without the last bits, which depend on the order in which a person's rows were added."""
    mantissas, exponents = np.frexp(amounts)
    return np.asarray(np.ldexp(np.round(mantissas * 2**32), exponents - 32))


def _dominated(tally: Tally) -> np.ndarray:
    """The p% rule. Rows with no id hide nobody, as they may all be the largest contributor's."""
    first, second = tally.largest
    # Rounded, or the order in which amounts were added would decide a cell on the line.
    with np.errstate(invalid="ignore"):
        rest = np.round((tally.mass - first - second) / np.maximum(first, tally.blank_mass), 9)
        return np.asarray(100 * rest < P_PERCENT)


def small_cells(tally: Tally, threshold: int) -> np.ndarray:
    return np.asarray((tally.people > 0) & (tally.known < threshold))


def primary_cells(layout: Layout, tally: Tally, threshold: int) -> np.ndarray:
    """Cells with too few people, or too few with an amount, or a sum that is nearly one's own."""
    few_amounts = (tally.contributors > 0) & (tally.known_contributors < threshold)
    few_amounts |= (tally.mass + tally.blank_mass > 0) & (tally.nonzero < threshold)
    primary = small_cells(tally, threshold) | few_amounts | _dominated(tally)
    return np.asarray(primary[: layout.published])


def tariff_column(layout: Layout, tally: Tally, threshold: int) -> int | None:
    """A column most of whose labels each have one amount, as procedures have a fee.

    Totals of sums across it are then more equations for the small counts, and can solve them.
    """
    if small_cells(tally, threshold)[: layout.published].any():
        for column in sorted({c for table in layout.tables if len(table) > 1 for c in table}):
            labels = layout.groupings[column,]
            most, least = tally.extremes[:, labels[tally.contributors[labels] > 1]]
            is_fixed = most == -least
            if len(set(most[is_fixed])) > 1 and is_fixed.mean() > 0.5:
                return column
    return None


def hiding_costs(layout: Layout, people: np.ndarray, threshold: int) -> np.ndarray:
    """1 for each cell, and a little more for a margin, or where the totals suggest many people.

    Only rough sizes count: if the very smallest were hidden, those shown would bound it.
    """
    expected = np.zeros(layout.published)
    for column, codes in enumerate(layout.codes.T):
        totals = np.append(people[layout.groupings[column,]], people[layout.grand_total])
        doublings = np.floor(np.log2(np.maximum(totals, _ALL_SMALL * threshold)))
        expected += doublings[codes] - doublings[-1]
    smallness = expected / min(expected.min(), -1)
    is_margin = np.zeros(layout.published, bool)
    for grid in layout.grids:
        for axis in range(grid.ndim):
            is_margin[np.take(grid, -1, axis)] = True
    return np.asarray(1 + _LONGEST_TIE_BREAK * (1 - smallness + is_margin) / 2)


def _movable(layout: Layout, people: np.ndarray) -> np.ndarray:
    """Cells that hold someone, and empty joint cells that no published zero rules out."""
    movable = people > 0
    if layout.ring:
        lines = layout.lines
        under_zero = (lines.minimum(0) @ ~movable != 0) @ lines.maximum(0) > 0
        if (~under_zero[layout.published :]).sum() <= _MOST_EMPTY_JOINT_CELLS:
            movable[layout.published :] = ~under_zero[layout.published :]
    return np.asarray(movable)


def _with_overlaps(layout: Layout, people: np.ndarray) -> tuple[Any, np.ndarray, int]:
    """The equations where people fall in several cells, and how far their new terms can fall.

    A line's overlap is what its parts exceed its total by. The reader is taken to know that it is
    no larger than it is, that no part exceeds its total, and that no overlap exceeds that of a
    line which includes it. The terms are the overlaps, then the slack of each inequality.
    """
    from scipy.sparse import block_array, eye_array

    lines = layout.lines
    overlap = lines @ people
    loose = np.flatnonzero(overlap)
    if not len(loose):
        return lines, np.zeros(0), 0
    cell = eye_array(len(layout), format="csr")
    term = eye_array(len(overlap), format="csr")[:, loose]
    line, part = (lines[loose] > 0).nonzero()
    line, part = line[people[part] > 0], part[people[part] > 0]
    gaps = -lines[loose].minimum(0)[line] - cell[part]
    narrow, wide = layout.nested_lines().T
    narrow, wide = narrow[overlap[narrow] > 0], wide[overlap[narrow] > 0]
    equations = block_array(
        [
            [lines, -term, None, None],
            [gaps, None, -eye_array(len(part)), None],
            [None, term[wide] - term[narrow], None, -eye_array(len(wide))],
        ]
    )
    room = np.concatenate([overlap[loose], gaps @ people, overlap[wide] - overlap[narrow]])
    return equations, room, len(loose)


def least_counts(layout: Layout, sides: Sequence[Side], threshold: int) -> np.ndarray:
    """A reader knows that a hidden count is not 0, and that a label was too common to pool."""
    least = (np.arange(len(layout)) < layout.published).astype(np.int64)
    for column, side in enumerate(sides):
        least[layout.groupings[column,][side.common]] = threshold
    return least


def count_measure(layout: Layout, tally: Tally, threshold: int, least: np.ndarray) -> Measure:
    """A small count must be able to fall to the least that its zeros allow, and reach threshold."""
    people, movable = tally.people, _movable(layout, tally.people)
    equations, room, overlaps = _with_overlaps(layout, people)
    fall = np.maximum(people - least, 0)
    small = small_cells(tally, threshold)
    above_least = np.clip(people - layout.inner_beneath(people > 0), 0, threshold - 1)
    return Measure(
        equations=equations.tocsc(),
        lines=layout.lines.shape[0],
        fall=np.concatenate([fall, room]).astype(float),
        rise=np.concatenate(
            [
                np.where(movable, np.inf, 0),
                np.zeros(overlaps),
                np.full(len(room) - overlaps, np.inf),
            ]
        ),
        must_fall=(small * above_least)[: layout.published].astype(float),
        must_rise=(small * np.maximum(threshold - people, 1))[: layout.published].astype(float),
        insiders=np.where(people == 1, tally.member, NO_ONE)[: layout.published],
        whole=True,
    )


def sum_measures(layout: Layout, tally: Tally, primary: np.ndarray) -> list[Measure]:
    """A primary's sum must be able to shrink, and to grow, by p% of its largest contribution.

    The reader is taken to know the sign of each inner cell. It must be able to grow even for the
    largest contributors to other cells, who know that those cannot shrink past their own share.
    """
    sums, movable = tally.sums, _movable(layout, tally.people)
    negative, published = sums < 0, slice(layout.published)
    unsigned = np.zeros(len(sums), bool)
    if sums.min() < 0 < sums.max():
        unsigned[layout.lines.minimum(0).nonzero()[1]] = True
    elif negative.any():
        negative[:] = True
    largest = _rounded(np.maximum(tally.largest[0], tally.blank_mass))
    typical = tally.mass[layout.grand_total] / max(tally.contributors[layout.grand_total], 1)
    # That someone's amount is 0 is a secret too.
    doubt = np.where(largest > 0, largest, _rounded(typical))[published] * P_PERCENT / 100
    if (sums == sums.round()).all():
        doubt = np.ceil(doubt)  # or a reader who knows that they are whole could round it away
    doubt *= primary & (tally.contributors[published] > 0)

    def measure(room: np.ndarray, must_shrink: Any, must_grow: Any) -> Measure:
        grow = np.where(movable, np.inf, 0)
        shrink = np.where(unsigned, grow, room)
        return Measure(
            equations=layout.lines.tocsc(),
            lines=layout.lines.shape[0],
            fall=np.where(negative, grow, shrink),
            rise=np.where(negative, shrink, grow),
            must_fall=np.where(negative[published], must_grow, must_shrink),
            must_rise=np.where(negative[published], must_shrink, must_grow),
            insiders=np.where(tally.contributors == 1, tally.contributor, NO_ONE)[published],
            whole=False,
        )

    size = np.abs(sums)
    return [
        measure(size, np.minimum(doubt, size[published]), 0),
        measure(np.maximum(_rounded(size) - _rounded(tally.largest[0]), 0), 0, doubt),
    ]

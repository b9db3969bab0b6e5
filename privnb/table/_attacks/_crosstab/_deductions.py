"""How a cell is worked back, and what the only member of a cell could add."""

from dataclasses import replace

import numpy as np

from privnb._reporting._progress import Progress
from privnb.table._attacks._crosstab._bounds import CellBounds, Relaxation, find_bounds
from privnb.table._attacks._crosstab._propagation import Contradiction, LinearSystem, propagate

SUBTRACTION, CHAIN, BOUNDS, ELSEWHERE = "subtraction", "chain", "bounds", "another table"
_STILL = 1e-7
_IN_STEP = 1e-11
_INSIDE = 1e-5
_MOST_UNKNOWNS, _MOST_WORK = 2_000, 300_000


def _free_moves(system: LinearSystem) -> np.ndarray:
    """Two random changes that keep every total, as columns.

    A cell that the totals fix moves in neither, and cells that fix each other move in proportion.
    """
    from scipy.sparse.linalg import lsqr

    moves = np.random.default_rng(0).normal(size=(2, len(system.low)))
    for move in moves if len(system.target) else ():
        move -= lsqr(
            system.matrix,
            system.matrix @ move,
            atol=1e-14,
            btol=1e-14,
            iter_lim=20 * len(move) + 50,
        )[0]
    return moves.T


def fixed_by_totals(system: LinearSystem, shown: np.ndarray) -> np.ndarray:
    """Say for each unknown whether one total gives it, or several do, or neither ("")."""
    hidden = replace(system, low=np.zeros(len(shown)), high=1.0 - shown).without_known()
    how = np.full(len(system.low), "", object)
    how[hidden.unknowns[abs(_free_moves(hidden)).max(axis=1) < _STILL]] = CHAIN
    alone = np.diff(hidden.matrix.indptr) == 1
    how[hidden.unknowns[hidden.matrix.indices[alone[hidden.term_rows]]]] = SUBTRACTION
    return how


def _tightens_others(system: LinearSystem) -> np.ndarray:
    """Which unknowns, if 1, may leave an equation less room than its widest unknown needs."""
    rows, columns, plus = system.term_rows, system.matrix.indices, system.matrix.data > 0
    if np.isinf(system.high).any():
        return np.ones(len(system.low), bool)
    low, high = system.low[columns], system.high[columns]
    widest = np.maximum.reduceat(high - low, system.matrix.indptr[:-1])[rows]
    above = (np.bincount(rows, np.where(plus, high, -low)) - system.target)[rows]
    below = (system.target - np.bincount(rows, np.where(plus, low, -high)))[rows]
    above -= np.where(plus, high - 1, 1 - low)
    below -= np.where(plus, 1 - low, high - 1)
    return np.bincount(columns, np.minimum(above, below) < widest) > 0


def _pinned_if_one(
    part: LinearSystem, cell: int, wanted: np.ndarray, *, exactly: bool
) -> np.ndarray:
    known = replace(
        part, low=part.low.copy(), high=part.high.copy(), unknowns=np.arange(len(wanted))
    )
    known.low[cell] = known.high[cell] = 1
    return find_bounds(known, wanted, widths=False).pinned if exactly else ~propagate(known).is_open


def lone_member_gains(system: LinearSystem, bounds: CellBounds, hidden: np.ndarray) -> np.ndarray:
    """Count, for each cell that may hold one person, the further cells which that person learns.

    If a table fits with that cell at 1 and no other at a limit, they learn just the cells that
    move in step with theirs. Otherwise the table is attacked again, for as many cells as is cheap.
    """
    gains = np.zeros(len(hidden), int)
    low, high = bounds.proved
    may_be_one = hidden & ~bounds.pinned & (low <= 1) & (high >= 1)
    work = 0
    with Progress("Asking what lone members learn", may_be_one.sum()) as progress:
        for part in replace(system, low=low, high=high).without_known().components():
            if not may_be_one[part.unknowns].any():
                continue
            first, second = _free_moves(part).T
            size, wanted = np.hypot(first, second), hidden[part.unknowns]
            inner = replace(
                part, low=part.low + _INSIDE * wanted, high=part.high - _INSIDE * wanted
            )
            inside = Relaxation(inner) if len(size) <= _MOST_UNKNOWNS else None
            tightens = _tightens_others(part)  # a cheaper test, for a large part
            for cell in np.flatnonzero(may_be_one[part.unknowns]).tolist():
                progress.advance()
                turn = abs(first * second[cell] - second * first[cell])
                learnt = turn < _IN_STEP * size * size[cell]
                reaches_limits = not inside.allows(cell, 1) if inside else tightens[cell]
                if reaches_limits:
                    exactly = work + len(size) ** 2 <= _MOST_WORK
                    work += exactly * len(size) ** 2
                    try:
                        learnt |= _pinned_if_one(part, cell, wanted, exactly=exactly)
                    except Contradiction:
                        continue
                learnt[cell] = False
                gains[part.unknowns[cell]] = (learnt & wanted).sum()
    return gains

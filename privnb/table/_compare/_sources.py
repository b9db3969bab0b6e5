"""Find the raw row that each released row was most likely made from.

A model that has learnt from someone's released row is not tested fairly on their raw row. Releases
are shuffled and say nothing of this, so the rows are matched as an attacker would match them.
Where the match is wrong, it is to a row with the same outcome that is nearer than the true one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from privnb._data._codes import group
from privnb._reporting._progress import Progress

_BLOCK = 600  # rows that are assigned at once, at a cost that grows with its cube
_FAR_NEARER = 25
_BLANK_COST = 0.05
_MISMATCH_COST = 0.25  # as much as numbers that are half the table apart


def _strata(columns: Sequence[np.ndarray], raw: int) -> tuple[np.ndarray, list[int]]:
    """Group the rows by the columns that were released untouched, and list the other columns."""
    codes = [pd.factorize(column)[0] + 1 for column in columns]
    strata, changed = np.zeros(len(codes[0]), np.intp), []
    for at in np.argsort([-each.max() for each in codes], kind="stable"):
        finer, count = group([strata, codes[at]])
        before, after = (np.bincount(part, minlength=count) for part in np.split(finer, [raw]))
        if (after <= before).all():
            strata = finer
        else:
            changed.append(int(at))
    return strata, changed


def _assign(raw: np.ndarray, released: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Give each released row a raw row, one to one as far as they last, at least total distance."""
    from scipy.optimize import linear_sum_assignment

    if len(raw) == 1:
        return np.zeros(len(released), np.intp)
    if max(len(raw), len(released)) > _BLOCK and len(released) > 1:
        return _assign_in_halves(raw, released, nominal)
    costs = np.zeros((len(released), len(raw)), np.float32)
    for before, after, is_nominal in zip(raw.T, released.T, nominal, strict=True):
        gaps = after[:, None] - before
        gaps = np.minimum(gaps * gaps, _MISMATCH_COST if is_nominal else 1)
        if np.isnan(after).any() or np.isnan(before).any():
            gaps[np.isnan(gaps)] = _BLANK_COST
            gaps[np.isnan(after)[:, None] & np.isnan(before)] = 0
        costs += gaps
    copies = -(-len(released) // len(raw))
    assigned = linear_sum_assignment(np.tile(costs, copies))[1] % len(raw)
    # A plain copy goes to its original, however many other copies there are.
    nearest, second = np.partition(costs, 1, axis=1)[:, :2].T
    return np.where(nearest * _FAR_NEARER < second, costs.argmin(axis=1), assigned)


def _assign_in_halves(raw: np.ndarray, released: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Cut both tables in the middle of the column that keeps the most spread in the release."""
    filled = [np.nan_to_num(table, nan=0.5) for table in (raw, released)]
    for table in filled:
        table[:, nominal] = (table[:, nominal] == np.median(filled[0][:, nominal], axis=0)) / 2
    keys = np.argsort(np.minimum(filled[0].var(axis=0), filled[1].var(axis=0)))[-4:]
    halves = (np.array_split(np.lexsort(table[:, keys].T), 2) for table in filled)
    sources = np.empty(len(released), np.intp)
    for before, after in zip(*halves, strict=True):
        sources[after] = before[_assign(raw[before], released[after], nominal)]
    return sources


def find_sources(
    raw: np.ndarray, released: np.ndarray, nominal: np.ndarray, progress: Progress
) -> tuple[np.ndarray, bool]:
    """Each released row's source, and whether untouched columns left no doubt about any.

    Both tables have a column for each feature, and ``nominal`` marks those that hold codes.

    >>> raw, released = np.array([[20.0], [45], [70]]), np.array([[68.0], [23], [41]])
    >>> find_sources(raw, released, np.array([False]), Progress(""))
    (array([2, 0, 1]), False)
    """
    both = np.vstack([raw, released])
    strata, changed = _strata(list(both.T), len(raw))
    nominal = nominal[changed]
    ranks = pd.DataFrame(both[:, changed]).rank(pct=True).to_numpy()
    points = np.where(nominal, both[:, changed], ranks).astype(np.float32)
    parts = np.split(strata, [len(raw)])
    before, after = (np.argsort(part, kind="stable") for part in parts)
    sizes = [np.bincount(part, minlength=strata.max() + 1) for part in parts]
    starts = [np.cumsum(each) - each for each in sizes]
    # Within a stratum, pair rows in order. That is final if they differ in nothing else.
    stratum = parts[1][after]
    within = (np.arange(len(after)) - starts[1][stratum]) % sizes[0][stratum]
    sources = np.empty(len(released), np.intp)
    sources[after] = before[starts[0][stratum] + within]
    doubtful = np.flatnonzero((sizes[0] > 1) & (sizes[1] > 0) & bool(changed))
    for at in doubtful:
        ours = before[starts[0][at] :][: sizes[0][at]]
        theirs = after[starts[1][at] :][: sizes[1][at]]
        sources[theirs] = ours[_assign(points[ours], points[len(raw) + theirs], nominal)]
        progress.advance()
    return sources, not len(doubtful)

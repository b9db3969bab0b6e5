"""More blanks for classes whose sensitive values are too skewed: for t, and l beyond a count.

``shown`` is by quasi-identifier and key: the code that is released, or -1 for a blank.
"""

from collections.abc import Iterator

import numpy as np

from privnb._data._codes import group
from privnb._data._sums import dot
from privnb._reporting._progress import Progress
from privnb.table._kanon._method import RecodingProblem

_GROWTH = 1.25


def failing_keys(problem: RecodingProblem, shown: np.ndarray) -> np.ndarray:
    classes, count = group(shown + 1)
    return problem.guarantee.failures(problem.keys, classes, count, problem.overall)[1][classes]


def _widen(problem: RecodingProblem, shown: np.ndarray, progress: Progress) -> None:
    """Blank one more column of each failing class, until only the wholly blank class may fail."""
    order = np.argsort([-domain.size for _, domain in problem.keys.qi], kind="stable")
    while (shown[:, failing := failing_keys(problem, shown)] >= 0).any():
        for column in order:
            if (shown[column, failing] >= 0).any():
                before = shown[column].copy()
                shown[column, failing] = -1
                failing &= failing_keys(problem, shown)
                shown[column, failing] = before[failing]
                progress.advance()
        for column in order:  # no one blank was enough, so the most detailed column goes
            blanked = failing & (shown[column] >= 0)
            shown[column, blanked] = -1
            failing &= ~blanked


def _surplus(problem: RecodingProblem, rest: np.ndarray) -> np.ndarray:
    """By key, how much its sensitive values would add to what the ``rest`` has too much of."""
    keys = problem.keys
    surplus = np.zeros(len(keys))
    for (codes, domain), whole in zip(keys.sensitive, problem.overall, strict=False):
        rows = np.bincount(codes[rest], keys.rows[rest], domain.size)[: len(whole.shares)]
        excess = rows / max(rows.sum(), 1) - whole.shares
        if whole.ordered and problem.guarantee.t is not None:
            excess = -np.cumsum(np.append(0, np.sign(np.cumsum(excess))[:-1])) / len(excess)
        surplus += np.append(excess - dot(whole.shares, excess), 0)[codes]
    return surplus


def _recruits(
    problem: RecodingProblem, shown: np.ndarray, rest: np.ndarray
) -> Iterator[np.ndarray]:
    """Ever more keys to blank wholly, singly or by class, the most helpful for their cost first."""
    classes, rows = group(shown + 1)[0], problem.keys.rows
    others, kept = np.flatnonzero(~rest), np.maximum((shown >= 0).sum(axis=0), 1)
    by_key = _surplus(problem, rest) / kept
    by_class = (np.bincount(classes, by_key * rows) / np.bincount(classes, rows))[classes]
    scatter = np.random.default_rng(0).permutation(len(rows))  # so that no class gives too many
    orders = [
        others[np.lexsort((ties[others], harm[others]))]
        for harm, ties in ((by_key, scatter), (by_class, classes))
    ]
    count = 0
    while count < len(others):
        count = int(count * _GROWTH) + 1
        yield from (order[:count] for order in orders)


def mend_skewed(problem: RecodingProblem, shown: np.ndarray) -> np.ndarray:
    """Add blanks until every class passes, as the whole table must."""
    shown = shown.copy()
    with Progress("Balancing sensitive values") as progress:
        _widen(problem, shown, progress)
        if not (rest := failing_keys(problem, shown)).any():
            return shown
        classes = group(shown + 1)[0]
        for keys in _recruits(problem, shown, rest):
            trial = shown.copy()
            trial[:, keys] = -1
            broken = np.bincount(classes, failing_keys(problem, trial) & (trial >= 0).any(axis=0))
            trial = np.where(broken[classes] > 0, shown, trial)
            if not failing_keys(problem, trial).any():
                return trial
            progress.advance()
    return np.full_like(shown, -1)

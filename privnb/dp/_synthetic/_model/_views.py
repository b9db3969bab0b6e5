"""Coarser views of a column, so that a link can be measured in as few cells as noise allows."""

import math
from collections.abc import Sequence

import numpy as np

# Some columns, in rising order, each with the level of its view.
Scope = tuple[tuple[int, int], ...]

_VIEW_SIZES = (2, 4, 8, 16, 48)


def _halve_heaviest(running: np.ndarray, starts: list[int], end: int) -> int:
    """Where to cut the heaviest run that can be cut, most evenly."""
    runs = [(a, b) for a, b in zip(starts, [*starts[1:], end], strict=True) if b - a > 1]
    first, last = max(runs, key=lambda run: running[run[1]] - running[run[0]])
    middle = (running[first] + running[last]) / 2
    return first + 1 + int(np.abs(running[first + 1 : last] - middle).argmin())


class Views:
    """Nested partitions of a column's groups into runs of about equal count.

    Level 0 has one cell, and the ``finest`` has one for each group. The last ``apart`` groups,
    such as missing values, have a cell of their own from level 1.

    >>> views = Views(np.array([5, 1, 1, 1, 1, 1, 3]), apart=1)
    >>> views.sizes, views.cells(views.finest, 1).tolist()
    ([1, 3, 5, 7], [0, 1, 1, 1, 1, 1, 2])
    """

    def __init__(self, counts: np.ndarray, apart: int = 0) -> None:
        size, end = len(counts), len(counts) - apart
        running, starts = np.append(0, counts.cumsum()), [0]
        self._starts = [np.array(starts)]
        for wanted in _VIEW_SIZES:
            if wanted <= 0.75 * end:
                while len(starts) < wanted:
                    starts = sorted([*starts, _halve_heaviest(running, starts, end)])
                self._starts.append(np.array([*starts, *range(end, size)]))
        self._starts.append(np.arange(size))
        self.sizes = [len(each) for each in self._starts]
        self.finest = len(self.sizes) - 1

    def cells(self, fine: int, coarse: int) -> np.ndarray:
        """For each cell at the level ``fine``, the cell that holds it at the level ``coarse``."""
        return self._starts[coarse].searchsorted(self._starts[fine], side="right") - 1


def shape_of(scope: Scope, views: Sequence[Views]) -> list[int]:
    return [views[column].sizes[level] for column, level in scope]


def size_of(scope: Scope, views: Sequence[Views]) -> int:
    return math.prod(shape_of(scope, views))


def project_cells(fine: Scope, coarse: Scope, views: Sequence[Views]) -> np.ndarray:
    """For each cell of the flat table ``fine``, the cell of ``coarse`` that holds it."""
    levels, cells = dict(coarse), np.zeros(1, dtype=np.intp)
    for column, level in fine:
        view, kept = views[column], levels.get(column, 0)
        cells = np.add.outer(cells * view.sizes[kept], view.cells(level, kept)).ravel()
    return cells


class CodedRows:
    """Rows, real or drawn, as each column's group. It counts them in any scope."""

    def __init__(self, groups: Sequence[np.ndarray], views: Sequence[Views]) -> None:
        self._views = views
        self._codes = {(at, views[at].finest): each for at, each in enumerate(groups)}

    def _cells(self, column: int, level: int) -> np.ndarray:
        if (column, level) not in self._codes:
            view = self._views[column]
            cells = view.cells(view.finest, level).astype(np.uint8)
            self._codes[column, level] = cells[self._codes[column, view.finest]]
        return self._codes[column, level]

    def count(self, scope: Scope) -> np.ndarray:
        """A flat table in which each row is counted once."""
        shape = shape_of(scope, self._views)
        cells = self._cells(*scope[0]).astype(np.int32)
        for member, size in zip(scope[1:], shape[1:], strict=True):
            cells *= size
            cells += self._cells(*member)
        return np.bincount(cells, minlength=math.prod(shape))

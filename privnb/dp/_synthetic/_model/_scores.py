"""Score candidate marginals for the exponential mechanism, by how wrong the model has them."""

import itertools
from collections.abc import Sequence

import numpy as np

from privnb.dp._synthetic._model._views import CodedRows, Scope, Views, size_of

_PARTS = 64  # expected counts are rounded to this many parts of a row
_MOST_CELLS = {2: 25_000, 3: 2_500}  # in a pair and a triple

# A pair's third column is -1, at level 0.
CANDIDATE = np.dtype([("columns", np.int16, 3), ("levels", np.int8, 3), ("cells", np.int32)])


def scope_of(candidate: np.void) -> Scope:
    members = zip(candidate["columns"].tolist(), candidate["levels"].tolist(), strict=True)
    return tuple((column, level) for column, level in members if level)


class MarginalScorer:
    """Scores every view of a set of columns at once.

    A score is the L1 distance between the real counts and a table made from noisy counts alone. A
    row is in one cell of any view, so it moves the score by at most 1. The sums are of whole
    numbers below 2^53, so floats hold them exactly.
    """

    def __init__(self, real: CodedRows, views: Sequence[Views]) -> None:
        self._real, self._views = real, views
        self._known: dict[tuple[int, ...], tuple[Scope, np.ndarray, np.ndarray]] = {}
        self._matrices: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    def _finest_scope(self, columns: Sequence[int]) -> Scope:
        """The finest views of these columns whose table is not too large."""
        levels = {column: self._views[column].finest for column in columns}
        while size_of(tuple(levels.items()), self._views) > _MOST_CELLS[len(columns)]:
            levels[max(levels, key=lambda at: self._views[at].sizes[levels[at]])] -= 1
        return tuple(levels.items())

    def _list_views(self, finest: Scope) -> np.ndarray:
        columns, padding = [column for column, _ in finest], 3 - len(finest)
        listed = [
            (
                columns + [-1] * padding,
                levels + (0,) * padding,
                size_of(tuple(zip(columns, levels, strict=True)), self._views),
            )
            for levels in itertools.product(*(range(1, level + 1) for _, level in finest))
        ]
        return np.array(listed, dtype=CANDIDATE)

    def _stacked_views(self, column: int, finest: int) -> tuple[np.ndarray, np.ndarray]:
        """Matrices that sum a column's cells into those of every view, and those into one each."""
        if (column, finest) not in self._matrices:
            view, levels = self._views[column], range(1, finest + 1)
            spread = [np.eye(view.sizes[level])[view.cells(finest, level)] for level in levels]
            totals = np.eye(finest).repeat(view.sizes[1 : finest + 1], axis=0)
            self._matrices[column, finest] = np.hstack(spread), totals
        return self._matrices[column, finest]

    def misfits(
        self, columns: tuple[int, ...], drawn: CodedRows, weight: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates, which are public, and their distances in rows, which are not.

        Each of the rows ``drawn`` from the model stands for ``weight`` real ones.
        """
        if columns not in self._known:
            finest = self._finest_scope(columns)
            counts = self._real.count(finest).astype(np.uint32)
            self._known[columns] = finest, self._list_views(finest), counts
        finest, candidates, counts = self._known[columns]
        table = counts * float(_PARTS) - np.rint(drawn.count(finest) * (weight * _PARTS))
        matrices = [self._stacked_views(*member) for member in finest]
        # Each product sums over the first axis and puts the new one last.
        for spread, _ in matrices:
            table = table.reshape(len(spread), -1).T @ spread
        table = np.abs(table)
        for _, totals in matrices:
            table = table.reshape(len(totals), -1).T @ totals
        return candidates, table.ravel().astype(np.int64) // _PARTS

"""Optimal full-domain generalisation: one level for each column, found by branch and bound.

A node of the lattice gives each column a level, and rows in its failing classes are left out. Loss
is not monotone once rows may be left out, so the lowest feasible node need not be the best. The
search therefore bounds whole boxes of nodes. For the problem, see Kohlmayer et al. (2012), "Flash:
efficient, stable and optimal k-anonymity".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from privnb._progress import Progress
from privnb.errors import Infeasible
from privnb.table._cells import Cells
from privnb.table._codes import examples, group, totals
from privnb.table._diversity import Overall
from privnb.table._guarantee import Guarantee
from privnb.table._recoding import Recoding, as_ancestors
from privnb.table._trees import Tree

# Work is counted in values grouped, not in seconds, so that the answer is the same everywhere.
WORK_LIMIT = 1_000_000_000
_WORK_PER_COLUMN = 2_000  # what grouping costs on an empty table
_LEAST_PASSES = 60  # over a table so large that the limit would allow fewer

_Node = tuple[int, ...]


class _Box(NamedTuple):
    """The nodes from ``low`` to ``high``.

    ``cells`` are rolled up to ``low`` unless ``stale``; each holds the codes of one of the raw
    cells in it. ``doomed`` marks those that fail at ``high``, and so throughout, once it is known.
    """

    low: _Node
    high: _Node
    cells: Cells
    stale: bool
    doomed: np.ndarray | None


def _with(node: _Node, column: int, level: int) -> _Node:
    return (*node[:column], level, *node[column + 1 :])


@dataclass
class _Search:
    guarantee: Guarantee
    overall: Sequence[Overall]
    trees: Sequence[Tree]
    loss: str
    ceiling: int
    total: int
    best: _Node | None = None
    score: float = math.inf
    work: int = 0

    def __post_init__(self) -> None:
        self._penalties = [tree.penalties(self.loss) for tree in self.trees]
        self._full_price = self.total if self.loss == "discernibility" else len(self.trees)

    def classes(self, cells: Cells, node: _Node) -> tuple[np.ndarray, int]:
        self.work += (len(cells) + _WORK_PER_COLUMN) * len(node)
        open_columns = [
            tree.nodes[level].take(column.codes) if level else column.codes
            for tree, level, column in zip(self.trees, node, cells.qi, strict=True)
            if level < tree.height
        ]
        return group(open_columns or [np.zeros(len(cells), dtype=np.intp)])

    def _cost(
        self, cells: Cells, node: _Node, out: np.ndarray, classes: tuple[np.ndarray, int] | None
    ) -> float:
        """The loss if the cells ``out`` are left out and the others are released at ``node``."""
        kept = np.where(out, 0.0, cells.rows)
        cost = (self.total - kept.sum()) * self._full_price
        if self.loss == "discernibility":
            of_cell, count = classes or self.classes(cells, node)
            sizes = np.bincount(of_cell, kept, count)
            return float(cost + sizes @ np.maximum(sizes, self.guarantee.k))
        for penalties, level, column in zip(self._penalties, node, cells.qi, strict=True):
            if level:
                cost += penalties[level].take(column.codes) @ kept
        return float(cost)

    def _try(self, cells: Cells, node: _Node) -> np.ndarray:
        """Keep the node if it is the best so far. Returns the cells that fail at all below it."""
        classes, count = self.classes(cells, node)
        too_few, failing = self.guarantee.judge(cells, classes, count, self.overall)
        out = failing[classes]
        if cells.rows @ out <= self.ceiling:
            score = self._cost(cells, node, out, (classes, count))
            if score < self.score:
                self.best, self.score = node, score
        # A skewed class may hold one that passes, which matters only if the rest can be left out.
        return too_few[classes] if self.ceiling else out

    def _rolled_up(self, box: _Box) -> _Box:
        cells = box.cells
        into, count = self.classes(cells, box.low)
        others = [column.codes for column in cells.sensitive]
        if others or cells.person is not None:
            into, count = group([into, *others, *([] if cells.person is None else [cells.person])])
        example = examples(into, count)
        merged = replace(cells.take(example), rows=totals(into, count, cells.rows))
        doomed = None if box.doomed is None else box.doomed[example]
        return _Box(box.low, box.high, merged, False, doomed)

    def halves(self, box: _Box) -> list[_Box]:
        """What is left to search of the box, the more promising half last."""
        if box.stale:
            box = self._rolled_up(box)
        low, high, cells = box.low, box.high, box.cells
        doomed = self._try(cells, high) if box.doomed is None else box.doomed
        if low == high or cells.rows @ doomed > self.ceiling:
            return []
        plain = cells.person is None and not cells.sensitive
        classes = (np.arange(len(cells)), len(cells)) if plain else None
        if self._cost(cells, low, doomed, classes) >= self.score * (1 - 1e-12):
            return []
        column = max(
            (j for j in range(len(low)) if low[j] < high[j]),
            key=lambda j: len(self.trees[j].leaves[low[j]]),
        )
        return [
            _Box(low, _with(high, column, low[column]), cells, False, None),
            _Box(_with(low, column, low[column] + 1), high, cells, True, doomed),
        ]


def lattice(
    cells: Cells,
    guarantee: Guarantee,
    overall: Sequence[Overall],
    trees: Sequence[Tree],
    loss: str,
    ceiling: int,
) -> Recoding:
    """The feasible node of least loss; past the work limit, the best one found."""
    search = _Search(guarantee, overall, trees, loss, ceiling, int(cells.rows.sum()))
    limit = max(WORK_LIMIT, _LEAST_PASSES * len(cells) * len(trees))
    boxes = [_Box((0,) * len(trees), tuple(tree.height for tree in trees), cells, False, None)]
    with Progress("Searching the lattice", total=limit) as progress:
        while boxes and search.work < limit:
            done = search.work
            boxes += search.halves(boxes.pop())
            progress.advance(search.work - done)
    if search.best is None:
        guarantee.refuse_skewed(cells)
        raise Infeasible("No levels meet the request. Raise suppress=, or use method='mondrian'.")

    classes, count = search.classes(cells, search.best)
    passing = ~guarantee.judge(cells, classes, count, overall)[1]
    example = examples(classes, count)[passing]
    columns = [
        as_ancestors(tree, np.full(len(example), level), column.codes[example], loss)
        for tree, level, column in zip(trees, search.best, cells.qi, strict=True)
    ]
    renumbered = np.where(passing, np.cumsum(passing) - 1, -1)
    return Recoding(renumbered[classes], columns, levels=search.best, optimal=not boxes)

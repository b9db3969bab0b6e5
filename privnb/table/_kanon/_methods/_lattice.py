"""Optimal full-domain generalisation: one level for each column, found by branch and bound.

A node of the lattice gives each column a level, and rows in its failing classes are left out. Loss
is not monotone once rows may be left out, so the lowest feasible node need not be the best. The
search therefore bounds whole boxes of nodes. For the problem, see Kohlmayer et al. (2012), "Flash:
efficient, stable and optimal k-anonymity".
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from privnb._data._codes import group, group_representatives, totals
from privnb._data._sums import dot
from privnb._reporting._progress import Progress
from privnb.errors import Infeasible
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._tree import Tree, classes_at
from privnb.table._kanon._method import Method, RecodingProblem
from privnb.table._kanon._recoding import Recoding, as_ancestors

# Work is counted in values grouped, not in seconds, so that the answer is the same everywhere.
WORK_LIMIT = 1_000_000_000
_WORK_PER_COLUMN = 2_000  # what grouping costs on an empty table
_LEAST_PASSES = 100  # over a table so large that the limit would allow fewer
_LARGE = 100_000

_Node = tuple[int, ...]


class _Box(NamedTuple):
    """The nodes from ``low`` to ``high``.

    ``keys`` were last merged at ``merged_at``, at or below ``low``; each has the codes of one of
    the raw keys in it. ``suppressed``, once known, marks those that fail even at ``high``.
    """

    low: _Node
    high: _Node
    keys: KeyCounts
    merged_at: _Node
    suppressed: np.ndarray | None


def _with(node: _Node, column: int, level: int) -> _Node:
    return (*node[:column], level, *node[column + 1 :])


def _entropy(rows: np.ndarray) -> float:
    shares = rows / rows.sum()
    return float(-dot(shares, np.log(shares)))


class _BranchAndBound:
    def __init__(self, problem: RecodingProblem, trees: Sequence[Tree]) -> None:
        keys, loss = problem.keys, problem.loss
        self.best: _Node | None = None
        self.work = 0
        self._score = math.inf
        self._guarantee, self._overall, self._trees = problem.guarantee, problem.overall, trees
        self._ceiling, self._total = problem.most_suppressed, int(keys.rows.sum())
        self._by_size = loss == "discernibility"
        self._full_price = self._total if self._by_size else len(trees)
        self._penalties = [np.ascontiguousarray(tree.penalties(loss).T) for tree in trees]
        rows = [keys.rows_by_value(column) for column in keys.qi]
        self._prices = [
            dot(n, penalties) for penalties, n in zip(self._penalties, rows, strict=True)
        ]
        self._entropies = [
            [_entropy(np.bincount(nodes, n)) for nodes in tree.nodes]
            for tree, n in zip(trees, rows, strict=True)
        ]

    def _classes(self, keys: KeyCounts, node: _Node) -> tuple[np.ndarray, int]:
        self.work += (len(keys) + _WORK_PER_COLUMN) * len(node)
        return classes_at(keys, self._trees, node)

    def _kept_prices(self, keys: KeyCounts, out: np.ndarray) -> list[np.ndarray]:
        """By column and level, what the keys that are not ``out`` cost. Few are, so subtract them.

        It holds only from the levels at which the keys were merged.
        """
        few = np.flatnonzero(out)
        rows = keys.rows[few].astype(float)
        return [
            prices - dot(rows, penalties.take(column.codes[few], axis=0))
            for prices, penalties, column in zip(
                self._prices, self._penalties, keys.qi, strict=True
            )
        ]

    def _cost(
        self, keys: KeyCounts, node: _Node, out: np.ndarray, classes: np.ndarray | None = None
    ) -> tuple[float, list[np.ndarray]]:
        """The loss if the keys ``out`` are left out and the others are released at ``node``.

        Also gives their prices at other levels, unless the loss goes by the size of classes.
        """
        cost = float(keys.rows @ out) * self._full_price
        if self._by_size:
            kept = np.where(out, 0.0, keys.rows)
            sizes = np.bincount(self._classes(keys, node)[0] if classes is None else classes, kept)
            return cost + float(dot(sizes, np.maximum(sizes, self._guarantee.k))), []
        prices = self._kept_prices(keys, out)
        return cost + sum(price[level] for price, level in zip(prices, node, strict=True)), prices

    def _try(self, keys: KeyCounts, node: _Node) -> np.ndarray:
        """Keep the node if it is the best so far. Returns the keys that fail at all below it."""
        classes, count = self._classes(keys, node)
        too_few, failing = self._guarantee.failures(keys, classes, count, self._overall)
        out = failing[classes]
        if keys.rows @ out <= self._ceiling:
            score, _ = self._cost(keys, node, out, classes)
            if score < self._score:
                self.best, self._score = node, score
        # A skewed class may hold one that passes, which matters only if the rest can be left out.
        # Nor need two classes that pass do so together, if they share people.
        return too_few[classes] if self._ceiling or keys.person is not None else out

    def lowest_tie(self, keys: KeyCounts, node: _Node) -> _Node:
        """Of nodes that tie, prefer the lower: a level can blur a column and yet cost nothing."""
        for j, prices in enumerate(self._prices):
            while node[j] and (self._by_size or prices[node[j] - 1] >= prices[node[j]]):
                lower = _with(node, j, node[j] - 1)
                if self._classes(keys, lower)[1] > self._classes(keys, node)[1]:
                    break
                node = lower
        return node

    def _rolled_up(self, box: _Box) -> _Box:
        keys = box.keys
        into, count = self._classes(keys, box.low)
        if others := keys.beside_qi():
            into, count = group([into, *others])
        if count > max(_LARGE, len(keys) * 0.7):  # not worth the memory of another copy
            return box
        example = group_representatives(into, count)
        merged = replace(keys.take(example), rows=totals(into, count, keys.rows))
        suppressed = None if box.suppressed is None else box.suppressed[example]
        return _Box(box.low, box.high, merged, box.low, suppressed)

    def _reach(self, box: _Box, suppressed: np.ndarray) -> _Node | None:
        """The highest levels at which the box may still beat the best node; None if it cannot.

        Suppressed keys cost the full price throughout the box, and others at least what they do at
        its low corner.
        """
        low, keys = box.low, box.keys
        if keys.rows @ suppressed > self._ceiling:
            return None
        are_classes = box.merged_at == low and keys.person is None and not keys.sensitive
        least, prices = self._cost(
            keys, low, suppressed, np.arange(len(keys)) if are_classes else None
        )
        room = self._score * (1 - 1e-12) - least
        if room <= 0 or self._by_size:
            return box.high if room > 0 else None
        reach = list(box.high)
        for j, price in enumerate(prices):
            while price[reach[j]] - price[low[j]] >= room:
                reach[j] -= 1
        return tuple(reach)

    def _divide(self, low: _Node, high: _Node) -> tuple[int, int]:
        """The column that leaves most undecided, and the top level of its lower half."""
        columns = [j for j in range(len(low)) if low[j] < high[j]]
        if self._by_size:
            j = max(columns, key=lambda j: len(self._trees[j].leaves[low[j]]))
            return j, low[j]

        def room_in(j: int) -> float:
            price, entropy = self._prices[j], self._entropies[j]
            return (price[high[j]] - price[low[j]]) * (entropy[low[j]] - entropy[high[j]])

        j = max(columns, key=room_in)
        return j, (low[j] + high[j]) // 2

    def halves(self, box: _Box) -> list[_Box]:
        """What is left to search of the box, the more promising half last."""
        if box.merged_at != box.low and box.suppressed is not None:
            box = self._rolled_up(box)
        low, high = box.low, box.high
        suppressed = self._try(box.keys, high) if box.suppressed is None else box.suppressed
        reach = None if low == high else self._reach(box, suppressed)
        if reach != high:
            return [] if reach is None else [box._replace(high=reach, suppressed=None)]
        column, level = self._divide(low, high)
        return [
            box._replace(high=_with(high, column, level), suppressed=None),
            box._replace(low=_with(low, column, level + 1), suppressed=suppressed),
        ]


def _recode(problem: RecodingProblem) -> Recoding:
    """Find the feasible node of least loss; past the work limit, the best one so far."""
    keys, guarantee, trees = problem.keys, problem.guarantee, problem.trees()
    search = _BranchAndBound(problem, trees)
    limit = max(WORK_LIMIT, _LEAST_PASSES * len(keys) * len(trees))
    raw = (0,) * len(trees)
    boxes = [_Box(raw, tuple(tree.height for tree in trees), keys, raw, None)]
    with Progress("Searching the lattice", total=limit) as progress:
        while boxes and search.work < limit:
            done = search.work
            boxes += search.halves(boxes.pop())
            progress.advance(search.work - done)
    if search.best is None:
        guarantee.refuse_skewed(keys)
        raise Infeasible("No levels meet the request. Raise suppress=, or use method='mondrian'.")

    best = search.lowest_tie(keys, search.best)
    classes, count = classes_at(keys, trees, best)
    passing = ~guarantee.failures(keys, classes, count, problem.overall)[1]
    example = group_representatives(classes, count)[passing]
    columns = [
        as_ancestors(tree, np.full(len(example), level), column.codes[example], problem.loss)
        for tree, level, column in zip(trees, best, keys.qi, strict=True)
    ]
    renumbered = np.where(passing, np.cumsum(passing) - 1, -1)
    return Recoding(renumbered[classes], columns, levels=best, optimal=not boxes)


METHOD = Method("lattice", _recode, "full-domain generalisation", suppresses=True)

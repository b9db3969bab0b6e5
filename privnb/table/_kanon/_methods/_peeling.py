"""Classes formed from the bottom up, which suits hierarchies better than cutting from the top.

Under a hierarchy one odd row lifts its whole class to a high ancestor. So rows that can hide
cheaply are taken out first, and the odd ones are left to share their high labels with each other.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from privnb._data._codes import group
from privnb._reporting._progress import Progress
from privnb.table._cells import Cells
from privnb.table._diversity import Overall
from privnb.table._hierarchy._tree import Tree, classes_at
from privnb.table._kanon._guarantee import Guarantee

_MOST_NODES = 5_000
_MOST_CELLS_GROUPED = 30_000_000


def _cheapest_first(prices: Sequence[np.ndarray]) -> Iterator[tuple[int, ...]]:
    """Every choice of one level for each column, by the rising sum of the levels' prices."""
    heap = [(0.0, (0,) * len(prices), 0)]
    while heap:
        price, node, last_raised = heapq.heappop(heap)
        yield node
        for j in range(last_raised, len(node)):
            if node[j] + 1 < len(prices[j]):
                raised = (*node[:j], node[j] + 1, *node[j + 1 :])
                step = prices[j][node[j] + 1] - prices[j][node[j]]
                heapq.heappush(heap, (price + step, raised, j))


def peel(
    cells: Cells, guarantee: Guarantee, overall: Sequence[Overall], trees: Sequence[Tree], loss: str
) -> np.ndarray:
    """Each cell's part. Every part meets the guarantee, as the whole table must."""
    prices = [
        tree.penalties(loss) @ cells.rows_by_value(column)
        for tree, column in zip(trees, cells.qi, strict=True)
    ]
    parts, left = np.zeros(len(cells), dtype=np.intp), np.arange(len(cells))
    count = grouped = 0
    with Progress("Finding close classes", total=_MOST_NODES) as progress:
        for node in islice(_cheapest_first(prices), _MOST_NODES):
            classes, found = classes_at(cells, trees, node)
            stays = guarantee.judge(cells, classes, found, overall)[1][classes]
            grouped += len(cells)
            progress.advance()
            if not stays.all():
                rest = cells.take(np.flatnonzero(stays))
                as_one = np.zeros(len(rest), dtype=np.intp)
                if len(rest) and guarantee.judge(rest, as_one, 1, overall)[1][0]:
                    continue
                parts[left[~stays]] = count + 1 + classes[~stays]
                cells, left, count = rest, left[stays], count + found
            if cells.rows.sum() < 2 * guarantee.k or grouped > _MOST_CELLS_GROUPED:
                break
    return group([parts])[0]

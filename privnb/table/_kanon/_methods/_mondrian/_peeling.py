"""Classes formed from the bottom up, which suits hierarchies better than cutting from the top.

Under a hierarchy one odd row lifts its whole class to a high ancestor. So rows that can hide
cheaply are taken out first, and the odd ones are left to share their high labels with each other.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from privnb._data._codes import group
from privnb._data._sums import dot
from privnb._reporting._progress import Progress
from privnb.table._hierarchy._tree import classes_at
from privnb.table._kanon._method import RecodingProblem

_MOST_NODES = 5_000
_MOST_KEYS_GROUPED = 30_000_000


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


def peel(problem: RecodingProblem) -> np.ndarray:
    """Give each key a part. Every part meets the guarantee, as the whole table must."""
    keys, guarantee, overall = problem.keys, problem.guarantee, problem.overall
    trees = problem.trees()
    prices = [
        dot(keys.rows_by_value(column), tree.penalties(problem.loss).T)
        for tree, column in zip(trees, keys.qi, strict=True)
    ]
    parts, left = np.zeros(len(keys), dtype=np.intp), np.arange(len(keys))
    count = grouped = 0
    with Progress("Finding close classes", total=_MOST_NODES) as progress:
        for node in islice(_cheapest_first(prices), _MOST_NODES):
            classes, found = classes_at(keys, trees, node)
            stays = guarantee.failures(keys, classes, found, overall)[1][classes]
            grouped += len(keys)
            progress.advance()
            if not stays.all():
                rest = keys.take(np.flatnonzero(stays))
                if len(rest) and guarantee.failures(rest, *rest.one_class(), overall)[1][0]:
                    continue
                parts[left[~stays]] = count + 1 + classes[~stays]
                keys, left, count = rest, left[stays], count + found
            if keys.rows.sum() < 2 * guarantee.k or grouped > _MOST_KEYS_GROUPED:
                break
    return group([parts])[0]

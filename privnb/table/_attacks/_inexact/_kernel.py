"""The nearest classes of each known row, by branch and bound in a k-d tree. Compiled.

scipy's KDTree will not do: a label is any union of ranges, and categories differ by yes or no.
A class is a box. Each column has two sides of it: its covered codes, then its place on the line.
"""

import numpy as np

from privnb._data._slices import slices_by_work
from privnb._jit import kernel, kernel_step

_LEAF = 8
_TIE = 1e-9


Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def build_tree(lows: np.ndarray, highs: np.ndarray, weights: np.ndarray) -> Tree:
    """Return the classes in order, and by node its box and its slice. Node i has 2i and 2i + 1."""
    count, sides = lows.shape
    nodes = 2
    while nodes * _LEAF < 2 * count:
        nodes *= 2
    slices = np.zeros((nodes, 2), np.int64)
    slices[1, 1] = count
    box = np.full((nodes, sides), np.inf)
    tree = np.arange(count), box, -box, slices
    for some in slices_by_work(count / np.arange(1, nodes) * (4 * sides + 50)):
        _split_nodes(tree, lows, highs, weights, some.start + 1, some.stop + 1)
    return tree


@kernel
def _split_nodes(
    tree: Tree, lows: np.ndarray, highs: np.ndarray, weights: np.ndarray, first: int, end: int
) -> None:
    order, node_lows, node_highs, slices = tree
    nodes, sides = node_lows.shape
    for node in range(first, end):
        start, stop = slices[node, 0], slices[node, 1]
        widest, record = 0, -1.0
        for side in range(sides):
            least, most = np.inf, -np.inf
            for at in range(start, stop):
                low = lows[order[at], side]
                node_lows[node, side] = min(node_lows[node, side], low)
                node_highs[node, side] = max(node_highs[node, side], highs[order[at], side])
                if np.isfinite(low):
                    least, most = min(least, low), max(most, low)
            width = 0.0
            if least < most:
                width = np.log1p((most - least) ** 2 / 16) if side % 2 else weights[side // 2]
            if width > record:
                widest, record = side, width
        if 2 * node < nodes:
            part, keys = order[start:stop].copy(), np.empty(stop - start)
            for at in range(stop - start):
                keys[at] = lows[part[at], widest]
            ranked = np.argsort(keys, kind="mergesort")
            for at in range(stop - start):
                order[start + at] = part[ranked[at]]
            middle = (start + stop) // 2
            slices[2 * node, 0], slices[2 * node, 1] = start, middle
            slices[2 * node + 1, 0], slices[2 * node + 1, 1] = middle, stop


@kernel_step
def _least_cost(
    row: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    box: int,
    weights: np.ndarray,
    limit: float,
) -> float:
    """The least that anything in a box can cost; or any cost above ``limit``."""
    cost, product = 0.0, 1.0
    for column in range(len(weights)):
        code, line = 2 * column, 2 * column + 1
        if not lows[box, code] <= row[code] <= highs[box, code]:
            cost += weights[column]
            if cost > limit:
                return cost
        gap = max(lows[box, line] - row[line], row[line] - highs[box, line])
        if gap > 0:  # false of a value that has no place
            product *= 1 + gap * gap
            if product > 1e100:
                cost, product = cost + np.log(product), 1.0
    return cost + np.log(product)


@kernel
def search(
    rows: np.ndarray,
    costs: np.ndarray,
    counts: np.ndarray,
    tree: Tree,
    boxes: tuple[np.ndarray, np.ndarray],
    runs: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: np.ndarray,
    penalties: np.ndarray,
    most_work: int,
) -> np.ndarray:
    """Note each row's least cost and how many classes have it. Return all those classes in turn.

    ``runs`` are by class and column the slice of its runs of codes, then their starts and stops.
    ``penalties`` are by class and column what a value costs that the label does not cover.
    After ``most_work`` it stops, and leaves the other rows' ``counts`` as they were.
    """
    order, node_lows, node_highs, slices = tree
    lows, highs = boxes
    own, starts, stops = runs
    found, used = np.empty(2 * len(order), np.int64), 0
    stack, bounds, free = np.empty(128, np.int64), np.empty(128), np.zeros(len(weights))
    index = work = 0
    while index < len(rows) and work < most_work:
        if len(found) < used + len(order):
            found = np.concatenate((found, found))
        row, first, best, depth = rows[index], used, np.inf, 1
        stack[0], bounds[0] = 1, 0.0
        while depth:
            depth -= 1
            node = stack[depth]
            if bounds[depth] > best + _TIE:
                continue
            work += _LEAF * len(weights)
            if 2 * node < len(slices):
                left = _least_cost(row, node_lows, node_highs, 2 * node, weights, best + _TIE)
                right = _least_cost(row, node_lows, node_highs, 2 * node + 1, weights, best + _TIE)
                stack[depth], bounds[depth] = 2 * node + (left <= right), max(left, right)
                stack[depth + 1], bounds[depth + 1] = 2 * node + (left > right), min(left, right)
                depth += 2
                continue
            for at in range(slices[node, 0], slices[node, 1]):
                each, cost = order[at], 0.0
                for column in range(len(weights)):
                    run, last = own[each, column, 0], own[each, column, 1]
                    while run < last and stops[run] <= row[2 * column]:
                        run += 1
                    work += run - own[each, column, 0]
                    if run == last or starts[run] > row[2 * column]:
                        cost += penalties[each, column]
                if cost <= best + _TIE:
                    cost += _least_cost(row, lows, highs, each, free, np.inf)
                if cost < best - _TIE:
                    best, used = cost, first
                if cost <= best + _TIE:
                    found[used] = each
                    used += 1
        costs[index], counts[index] = best, used - first
        index += 1
    return found[:used]
